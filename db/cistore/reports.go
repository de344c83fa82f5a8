package cistore

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci"
	"autopilot/domain/pricing"
)

// roundUp returns the first start of a span that is not before t.
func roundUp(t time.Time, span time.Duration) time.Time {
	return t.Add(span - 1).Truncate(span)
}

// split cuts a period into whole spans, which the sums cover, and the edges before and after them. Any may be empty.
func split(period domain.Period, span time.Duration) (whole [2]int64, edges [2][2]int64) {
	from, to := db.Bound(period.From), db.Bound(period.To)
	first := min(roundUp(period.From, span).UnixMilli(), to)
	last := max(period.To.Truncate(span).UnixMilli(), first)
	return [2]int64{first, last}, [2][2]int64{{from, first}, {last, to}}
}

func (r reader) Rows(ctx context.Context, period domain.Period) ([]ci.Row, error) {
	whole, edges := split(period, day)
	rows, err := collect(ctx, r.Querier, rowFields, `
		SELECT `+groupColumns+`, `+sumFigures+` FROM ci_job_sums
		WHERE org_id = ? AND start_at >= ? AND start_at < ? GROUP BY `+groupColumns, r.orgID, whole[0], whole[1])
	if err != nil {
		return nil, err
	}
	const jobGroup = `provider, repository, workflow_path, CASE WHEN workflow_path = '' THEN workflow_name ELSE '' END, job_key`
	for _, edge := range edges {
		more, err := collect(ctx, r.Querier, rowFields, `
			SELECT `+jobGroup+`, `+sumFigures+` FROM ci_jobs`+r.IndexedBy("ci_jobs_by_time")+`
			WHERE org_id = ? AND counted_at >= ? AND counted_at < ? GROUP BY `+jobGroup, r.orgID, edge[0], edge[1])
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

func (r reader) Totals(ctx context.Context, period domain.Period) (ci.Figures, error) {
	whole, edges := split(period, day)
	edge := ` UNION ALL SELECT ` + figureColumns + ` FROM ci_jobs` + r.IndexedBy("ci_jobs_by_time") + `WHERE org_id = ? AND counted_at >= ? AND counted_at < ?`
	totals, err := collect(ctx, r.Querier, figureFields, `
		SELECT `+sumFigures+` FROM (SELECT `+figureColumns+` FROM ci_job_sums WHERE org_id = ? AND start_at >= ? AND start_at < ?`+edge+edge+`) AS parts
		HAVING count(*) > 0`, r.orgID, whole[0], whole[1], r.orgID, edges[0][0], edges[0][1], r.orgID, edges[1][0], edges[1][1])
	if len(totals) == 0 {
		return ci.Figures{}, err
	}
	return totals[0], err
}

func (r reader) EachCost(ctx context.Context, period domain.Period, visit func(time.Time, string, pricing.Money)) error {
	whole, edges := split(period, quarter)
	edge := ` UNION ALL SELECT counted_at, provider, cost FROM ci_jobs` + r.IndexedBy("ci_jobs_by_time") + `WHERE org_id = ? AND counted_at >= ? AND counted_at < ? AND cost <> 0`
	return r.Each(ctx, func(rows *sqlx.Rows) error {
		var at moment
		var provider string
		var cost int64
		err := rows.Scan(&at, &provider, &cost)
		if err == nil {
			visit(time.Time(at), provider, pricing.Money(cost))
		}
		return err
	}, `SELECT start_at, provider, cost FROM ci_provider_sums WHERE org_id = ? AND span_ms = ? AND start_at >= ? AND start_at < ? AND cost <> 0`+edge+edge,
		r.orgID, quarter.Milliseconds(), whole[0], whole[1], r.orgID, edges[0][0], edges[0][1], r.orgID, edges[1][0], edges[1][1])
}
