package budgetstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/budget"
)

type refusalRow struct {
	OrgID    string        `db:"org_id"`
	StartsAt db.UnixMillis `db:"starts_at"`
	Key      string        `db:"name_key"`
	Refused  int64         `db:"refused"`
}

var refusalsTable = db.NewTable[refusalRow]("budget_refusals", "org_id", "starts_at", "name_key")

func (s *Store) AddRefusals(ctx context.Context, counts map[budget.Refusal]int64) error {
	var rows []refusalRow
	for refusal, count := range counts {
		rows = append(rows, refusalRow{OrgID: refusal.OrgID, StartsAt: db.UnixMillis(refusal.StartsAt), Key: refusal.BudgetKey, Refused: count})
	}
	return s.db.Write(ctx, func(tx db.Tx) error { return refusalsTable.Increment(ctx, tx, rows...) })
}

func (s *Store) Refusals(ctx context.Context, orgID string, period domain.Period) (map[string]int64, error) {
	span := db.SpanOf(period)
	rows, err := db.Select[refusalRow](ctx, s.db, "count refusals", `
		SELECT name_key, CAST(SUM(refused) AS BIGINT) AS refused FROM budget_refusals
		WHERE org_id = ? AND starts_at >= ? AND starts_at < ? GROUP BY name_key`, orgID, span.From, span.To)

	counts := make(map[string]int64, len(rows))
	for _, row := range rows {
		counts[row.Key] = row.Refused
	}
	return counts, err
}

func (s *Store) DeleteRefusalsBefore(ctx context.Context, before time.Time) error {
	return db.Exec(ctx, s.db, "delete old refusals", `DELETE FROM budget_refusals WHERE starts_at < ?`, db.UnixMillis(before))
}
