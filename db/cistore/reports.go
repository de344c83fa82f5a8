package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

const sumTotals = `sum(jobs) AS jobs, sum(routed) AS routed, sum(unpriced) AS unpriced, sum(estimated) AS estimated,
	sum(run_ms) AS run_ms, sum(cost) AS cost, sum(saved) AS saved, sum(overhead) AS overhead`

type reportRow struct {
	groupColumns
	totalsColumns
}

func (row reportRow) toRow() reports.Row {
	return reports.Row{Group: row.toGroup(), Totals: routing.Totals(row.totalsColumns)}
}

type costRow struct {
	At       db.UnixMillis `db:"at"`
	Provider string        `db:"provider"`
	Cost     pricing.Money `db:"cost"`
}

// fromSpan returns the FROM and WHERE clauses for part of a period. Whole days come from the rollup, and the rest from the jobs.
func (o orgTx) fromSpan(span db.Span) string {
	if span.Width > 0 {
		return ` FROM ci_job_sums WHERE org_id = ? AND start_at >= ? AND start_at < ? `
	}
	return ` FROM ci_jobs` + o.tx.IndexedBy("ci_jobs_by_time") + `WHERE org_id = ? AND counted_at >= ? AND counted_at < ? `
}

func (o orgTx) Rows(ctx context.Context, period domain.Period) ([]reports.Row, error) {
	var rows []reportRow
	for _, span := range db.SpanOf(period).Cover(day.Milliseconds()) {
		workflowName := `workflow_name`
		if span.Width == 0 {
			// This does for the jobs what reports.GroupOf has already done for the rollup.
			workflowName = `CASE WHEN workflow_path = '' THEN workflow_name ELSE '' END`
		}

		more, err := db.Select[reportRow](ctx, o.tx, "sum CI jobs by group", `
			SELECT provider, repository, workflow_path, `+workflowName+` AS workflow_name, job_key, `+sumTotals+o.fromSpan(span)+`
			GROUP BY provider, repository, workflow_path, `+workflowName+`, job_key`, o.orgID, span.From, span.To)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return domain.Map(rows, reportRow.toRow), nil
}

func (o orgTx) Totals(ctx context.Context, period domain.Period) (routing.Totals, error) {
	var totals routing.Totals
	for _, span := range db.SpanOf(period).Cover(day.Milliseconds()) {
		// HAVING leaves an empty span with no row, instead of a row of NULLs.
		sum, _, err := db.Find[totalsColumns](ctx, o.tx, "sum CI jobs",
			`SELECT `+sumTotals+o.fromSpan(span)+`HAVING count(*) > 0`, o.orgID, span.From, span.To)
		if err != nil {
			return routing.Totals{}, err
		}
		totals = totals.Plus(routing.Totals(sum), 1)
	}
	return totals, nil
}

func (o orgTx) EachCost(ctx context.Context, period domain.Period, visit func(time.Time, string, pricing.Money)) error {
	visitRow := func(row costRow) error {
		visit(row.At.Time(), row.Provider, row.Cost)
		return nil
	}

	for _, span := range db.SpanOf(period).Cover(quarter.Milliseconds()) {
		query := `SELECT counted_at AS at, provider, cost` + o.fromSpan(span)
		args := []any{o.orgID, span.From, span.To}
		if span.Width > 0 {
			query = `SELECT start_at AS at, provider, cost FROM ci_provider_sums
				WHERE org_id = ? AND start_at >= ? AND start_at < ? AND span_ms = ? `
			args = append(args, span.Width)
		}
		if err := db.Each(ctx, o.tx, "list CI costs over time", visitRow, query+`AND cost <> 0`, args...); err != nil {
			return err
		}
	}
	return nil
}
