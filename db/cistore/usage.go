package cistore

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"autopilot/domain"
	"autopilot/domain/ci"
)

// spendSince selects, for an open-ended period, the quarters up to its first UTC midnight and the days from there on.
const spendSince = `
	SELECT provider, spend FROM ci_provider_sums WHERE org_id = ? AND span_ms = ? AND start_at >= ? AND start_at < ?
	UNION ALL SELECT provider, spend FROM ci_provider_sums WHERE org_id = ? AND span_ms = ? AND start_at >= ?`

func (r reader) spendArgs(since time.Time) []any {
	midnight := moment(since.Add(day - 1).Truncate(day))
	return []any{r.orgID, quarter.Milliseconds(), moment(since), midnight, r.orgID, day.Milliseconds(), midnight}
}

func (r reader) Usage(ctx context.Context, since ci.UsageWindows) (map[string]ci.Usage, error) {
	usage := map[string]ci.Usage{}
	args := slices.Concat([]any{moment(since.LastHour), r.orgID, moment(since.Concurrent), moment(since.LastHour)}, r.spendArgs(since.Today), r.spendArgs(since.Month))
	return usage, r.Each(ctx, func(rows *sqlx.Rows) error {
		var provider string
		var u ci.Usage
		err := rows.Scan(&provider, &u.Concurrent, &u.LastHour, (*int64)(&u.Today), (*int64)(&u.Month))
		usage[provider] = u
		return err
	}, `
		SELECT provider, sum(held), sum(last_hour), sum(today), sum(this_month) FROM (
			SELECT provider, holds AS held, CASE WHEN routed_at > ? THEN moved ELSE 0 END AS last_hour, 0 AS today, 0 AS this_month
			FROM ci_jobs`+r.IndexedBy("ci_jobs_moved")+`WHERE org_id = ? AND routed_at > ? AND (holds > 0 OR routed_at > ?)
			UNION ALL SELECT provider, 0, 0, spend, 0 FROM (`+spendSince+`) AS today
			UNION ALL SELECT provider, 0, 0, 0, spend FROM (`+spendSince+`) AS this_month
		) AS used GROUP BY provider`, args...)
}

func (r reader) WaitingSince(ctx context.Context, within domain.Period) (map[string]time.Time, error) {
	latest := map[string]time.Time{}
	return latest, r.Each(ctx, func(rows *sqlx.Rows) error {
		var provider string
		var queued moment
		err := rows.Scan(&provider, &queued)
		latest[provider] = time.Time(queued)
		return err
	}, `
		SELECT provider, max(waiting_since) FROM ci_jobs`+r.IndexedBy("ci_jobs_waiting")+`
		WHERE org_id = ? AND waiting_since >= ? AND waiting_since < ? GROUP BY provider`, r.orgID, moment(within.From), moment(within.To))
}
