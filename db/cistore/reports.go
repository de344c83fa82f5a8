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

// source returns the FROM and WHERE clauses for a part of a period: the daily sums for whole days, and else the jobs.
func (r reader) source(part db.Span) string {
	if part.Width > 0 {
		return ` FROM ci_job_sums WHERE org_id = ? AND start_at >= ? AND start_at < ? `
	}
	return ` FROM ci_jobs` + r.IndexedBy("ci_jobs_by_time") + `WHERE org_id = ? AND counted_at >= ? AND counted_at < ? `
}

func (r reader) Rows(ctx context.Context, period domain.Period) (rows []ci.Row, err error) {
	for _, part := range db.SpanOf(period).Cover(day.Milliseconds()) {
		group := groupColumns
		if part.Width == 0 {
			group = `provider, repository, workflow_path, CASE WHEN workflow_path = '' THEN workflow_name ELSE '' END, job_key`
		}
		more, err := collect(ctx, r.Conn, rowFields, `SELECT `+group+`, `+sumFigures+r.source(part)+`GROUP BY `+group, r.orgID, part.From, part.To)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

func (r reader) Totals(ctx context.Context, period domain.Period) (totals ci.Figures, err error) {
	for _, part := range db.SpanOf(period).Cover(day.Milliseconds()) {
		sums, err := collect(ctx, r.Conn, figureFields, `SELECT `+sumFigures+r.source(part)+`HAVING count(*) > 0`, r.orgID, part.From, part.To)
		if err != nil {
			return ci.Figures{}, err
		}
		for _, sum := range sums {
			totals = totals.Plus(sum, 1)
		}
	}
	return totals, nil
}

func (r reader) EachCost(ctx context.Context, period domain.Period, visit func(time.Time, string, pricing.Money)) error {
	scan := func(rows *sqlx.Rows) error {
		var at moment
		var provider string
		var cost int64
		err := rows.Scan(&at, &provider, &cost)
		if err == nil {
			visit(time.Time(at), provider, pricing.Money(cost))
		}
		return err
	}
	for _, part := range db.SpanOf(period).Cover(quarter.Milliseconds()) {
		query := `SELECT counted_at, provider, cost` + r.source(part)
		args := []any{r.orgID, part.From, part.To}
		if part.Width > 0 {
			query = `SELECT start_at, provider, cost FROM ci_provider_sums WHERE org_id = ? AND start_at >= ? AND start_at < ? AND span_ms = ? `
			args = append(args, part.Width)
		}
		if err := r.Each(ctx, scan, query+`AND cost <> 0`, args...); err != nil {
			return err
		}
	}
	return nil
}
