package cistore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

type usageRow struct {
	Provider   string        `db:"provider"`
	Concurrent int64         `db:"concurrent"`
	LastHour   int64         `db:"last_hour"`
	Today      pricing.Money `db:"today"`
	Month      pricing.Money `db:"this_month"`
}

type waitingRow struct {
	Provider string        `db:"provider"`
	Since    db.UnixMillis `db:"waiting_since"`
}

// spendSince selects spend from a time onward: by quarters of an hour up to the next UTC midnight, and by days after it.
const spendSince = `
	SELECT provider, spend FROM ci_provider_sums WHERE org_id = ? AND span_ms = ? AND start_at >= ? AND start_at < ?
	UNION ALL SELECT provider, spend FROM ci_provider_sums WHERE org_id = ? AND span_ms = ? AND start_at >= ?`

func (o orgTx) spendSinceArgs(since time.Time) []any {
	midnight := db.UnixMillis(since.Add(day - 1).Truncate(day))
	return []any{o.orgID, quarter.Milliseconds(), db.UnixMillis(since), midnight, o.orgID, day.Milliseconds(), midnight}
}

func (o orgTx) Usage(ctx context.Context, since routing.UsageWindows) (map[string]routing.Usage, error) {
	lastHour := db.UnixMillis(since.LastHour)
	args := slices.Concat(
		[]any{lastHour, o.orgID, db.UnixMillis(since.Concurrent), lastHour},
		o.spendSinceArgs(since.Today),
		o.spendSinceArgs(since.Month),
	)
	rows, err := db.Select[usageRow](ctx, o.tx, "sum CI provider usage", `
		SELECT provider, sum(holds) AS concurrent, sum(last_hour) AS last_hour, sum(today) AS today, sum(this_month) AS this_month FROM (
			SELECT provider, holds, CASE WHEN routed_at > ? THEN moved ELSE 0 END AS last_hour, 0 AS today, 0 AS this_month
			FROM ci_jobs`+o.tx.IndexedBy("ci_jobs_moved")+`WHERE org_id = ? AND routed_at > ? AND (holds > 0 OR routed_at > ?)
			UNION ALL SELECT provider, 0, 0, spend, 0 FROM (`+spendSince+`) AS today
			UNION ALL SELECT provider, 0, 0, 0, spend FROM (`+spendSince+`) AS this_month
		) AS used GROUP BY provider`, args...)

	usage := map[string]routing.Usage{}
	for _, row := range rows {
		usage[row.Provider] = routing.Usage{Concurrent: row.Concurrent, LastHour: row.LastHour, Today: row.Today, Month: row.Month}
	}
	return usage, err
}

func (o orgTx) WaitingSince(ctx context.Context, within domain.Period) (map[string]time.Time, error) {
	rows, err := db.Select[waitingRow](ctx, o.tx, "find waiting CI jobs", `
		SELECT provider, max(waiting_since) AS waiting_since FROM ci_jobs`+o.tx.IndexedBy("ci_jobs_waiting")+`
		WHERE org_id = ? AND waiting_since >= ? AND waiting_since < ? GROUP BY provider`,
		o.orgID, db.UnixMillis(within.From), db.UnixMillis(within.To))

	latest := map[string]time.Time{}
	for _, row := range rows {
		latest[row.Provider] = row.Since.Time()
	}
	return latest, err
}
