package cistore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

type usageRow struct {
	Provider   string        `db:"provider"`
	Concurrent int64         `db:"concurrent"`
	LastHour   int64         `db:"last_hour"`
	Today      pricing.Money `db:"today"`
	Month      pricing.Money `db:"this_month"`
}

// spendSince selects spend from a time onward: by quarters of an hour up to the next UTC midnight, and by days after it.
const spendSince = `
	SELECT provider, spend FROM ci_provider_sums WHERE org_id = ? AND span_ms = ? AND start_at >= ? AND start_at < ?
	UNION ALL SELECT provider, spend FROM ci_provider_sums WHERE org_id = ? AND span_ms = ? AND start_at >= ?`

func (o orgTx) spendSinceArgs(since time.Time) []any {
	midnight := db.UnixMillis(since.Add(day - 1).Truncate(day))
	return []any{o.orgID, quarter.Milliseconds(), db.UnixMillis(since), midnight, o.orgID, day.Milliseconds(), midnight}
}

// movedAfter selects the jobs that were moved after a time: single jobs up to the next whole minute, and by minutes after it.
func (o orgTx) movedAfter(since time.Time) (query string, args []any) {
	nextMinute := db.UnixMillis(since.Truncate(minute).Add(minute))
	query = `
		SELECT provider, moved, holds FROM ci_jobs` + o.tx.IndexedBy("ci_jobs_moved") + `WHERE org_id = ? AND routed_at > ? AND routed_at < ?
		UNION ALL SELECT provider, moved, holds FROM ci_provider_sums WHERE org_id = ? AND span_ms = ? AND start_at >= ?`
	return query, []any{o.orgID, db.UnixMillis(since), nextMinute, o.orgID, minute.Milliseconds(), nextMinute}
}

func (o orgTx) Usage(ctx context.Context, since routing.UsageWindows) (map[string]routing.Usage, error) {
	concurrent, concurrentArgs := o.movedAfter(since.Concurrent)
	lastHour, lastHourArgs := o.movedAfter(since.LastHour)
	args := slices.Concat(concurrentArgs, lastHourArgs, o.spendSinceArgs(since.Today), o.spendSinceArgs(since.Month))
	rows, err := db.Select[usageRow](ctx, o.tx, "sum CI provider usage", `
		SELECT provider, sum(holds) AS concurrent, sum(last_hour) AS last_hour, sum(today) AS today, sum(this_month) AS this_month FROM (
			SELECT provider, holds, 0 AS last_hour, 0 AS today, 0 AS this_month FROM (`+concurrent+`) AS unfinished WHERE holds <> 0
			UNION ALL SELECT provider, 0, moved, 0, 0 FROM (`+lastHour+`) AS last_hour
			UNION ALL SELECT provider, 0, 0, spend, 0 FROM (`+spendSince+`) AS today
			UNION ALL SELECT provider, 0, 0, 0, spend FROM (`+spendSince+`) AS this_month
		) AS used GROUP BY provider`, args...)

	usage := map[string]routing.Usage{}
	for _, row := range rows {
		usage[row.Provider] = routing.Usage{Concurrent: row.Concurrent, LastHour: row.LastHour, Today: row.Today, Month: row.Month}
	}
	return usage, err
}

type trialRow struct {
	OrgID string `db:"org_id"`
	levelColumns
	Key      string        `db:"job_key"`
	Provider string        `db:"provider"`
	TriedAt  db.UnixMillis `db:"tried_at"`
}

var trialTable = db.NewTable[trialRow]("ci_trials", "org_id", "repository", "workflow_path", "job_key", "provider")

func (o orgTx) Trials(ctx context.Context, level settings.Level) (map[routing.Trial]time.Time, error) {
	rows, err := db.Select[trialRow](ctx, o.tx, "list CI trials",
		`SELECT job_key, provider, tried_at FROM ci_trials`+whereLevel, o.orgID, level.Repository, level.WorkflowPath)

	trials := map[routing.Trial]time.Time{}
	for _, row := range rows {
		trials[routing.Trial{Key: row.Key, Provider: row.Provider}] = row.TriedAt.Time()
	}
	return trials, err
}

func (o orgTx) saveTrials(ctx context.Context, d routing.Decision) error {
	var rows []trialRow
	for _, p := range d.AllPlacements() {
		if p.Trial {
			rows = append(rows, trialRow{
				OrgID:        o.orgID,
				levelColumns: levelColumns(d.Level),
				Key:          p.Name,
				Provider:     p.Provider,
				TriedAt:      db.UnixMillis(d.At),
			})
		}
	}
	return trialTable.Upsert(ctx, o.tx, rows...)
}
