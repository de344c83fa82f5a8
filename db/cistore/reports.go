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

// fromSpan returns the FROM and WHERE clauses, and their arguments, for the jobs in part of a period that match a filter.
// Whole days come from the rollup, and the rest from the jobs.
func (o orgTx) fromSpan(span db.Span, filter reports.Filter) (clauses string, args []any) {
	clauses = ` FROM ci_jobs` + o.tx.IndexedBy("ci_jobs_by_time") + `WHERE org_id = ? AND counted_at >= ? AND counted_at < ? `
	if span.Width > 0 {
		clauses = ` FROM ci_job_sums WHERE org_id = ? AND start_at >= ? AND start_at < ? `
	}
	args = []any{o.orgID, span.From, span.To}

	if filter.Level.Repository != "" {
		clauses += `AND repository = ? `
		args = append(args, filter.Level.Repository)
	}
	if filter.Level.WorkflowPath != "" {
		clauses += `AND workflow_path = ? `
		args = append(args, filter.Level.WorkflowPath)
	}
	return clauses, args
}

func (o orgTx) Rows(ctx context.Context, period domain.Period, filter reports.Filter) ([]reports.Row, error) {
	var rows []reportRow
	for _, span := range db.SpanOf(period).Cover(day.Milliseconds()) {
		workflowName := `workflow_name`
		if span.Width == 0 {
			// This does for the jobs what reports.GroupOf has already done for the rollup.
			workflowName = `CASE WHEN workflow_path = '' THEN workflow_name ELSE '' END`
		}

		from, args := o.fromSpan(span, filter)
		more, err := db.Select[reportRow](ctx, o.tx, "sum CI jobs by group", `
			SELECT provider, repository, workflow_path, `+workflowName+` AS workflow_name, job_key, `+sumTotals+from+`
			GROUP BY provider, repository, workflow_path, `+workflowName+`, job_key`, args...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return domain.Map(rows, reportRow.toRow), nil
}

func (o orgTx) Totals(ctx context.Context, period domain.Period, filter reports.Filter) (routing.Totals, error) {
	var totals routing.Totals
	for _, span := range db.SpanOf(period).Cover(day.Milliseconds()) {
		from, args := o.fromSpan(span, filter)
		// HAVING leaves an empty span with no row, instead of a row of NULLs.
		sum, _, err := db.Find[totalsColumns](ctx, o.tx, "sum CI jobs", `SELECT `+sumTotals+from+`HAVING count(*) > 0`, args...)
		if err != nil {
			return routing.Totals{}, err
		}
		totals = totals.Plus(routing.Totals(sum), 1)
	}
	return totals, nil
}

func (o orgTx) EachCost(
	ctx context.Context,
	period domain.Period,
	filter reports.Filter,
	visit func(time.Time, string, pricing.Money),
) error {
	visitRow := func(row costRow) error {
		visit(row.At.Time(), row.Provider, row.Cost)
		return nil
	}

	for _, span := range costSpans(period, filter) {
		query, args := o.costQuery(span, filter)
		if err := db.Each(ctx, o.tx, "list CI costs over time", visitRow, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// costSpans cuts a period into the spans from which its series is read. The rollup by quarter of an hour knows only
// providers, so a filtered series takes the UTC days that fit in each bucket, and reads what is left from the jobs.
func costSpans(period domain.Period, filter reports.Filter) []db.Span {
	if filter == (reports.Filter{}) {
		return db.SpanOf(period).Cover(quarter.Milliseconds())
	}

	var spans []db.Span
	for _, bucket := range period.Buckets() {
		spans = append(spans, db.SpanOf(bucket).Cover(day.Milliseconds())...)
	}
	return spans
}

// costQuery returns the query for one of costSpans.
func (o orgTx) costQuery(span db.Span, filter reports.Filter) (query string, args []any) {
	if span.Width == quarter.Milliseconds() {
		query = `SELECT start_at AS at, provider, cost FROM ci_provider_sums
			WHERE org_id = ? AND start_at >= ? AND start_at < ? AND span_ms = ? AND cost <> 0`
		return query, []any{o.orgID, span.From, span.To, span.Width}
	}

	from, args := o.fromSpan(span, filter)
	if span.Width > 0 {
		// A span of days lies within one bucket, so it can be summed whole.
		return `SELECT min(start_at) AS at, provider, sum(cost) AS cost` + from + `AND cost <> 0 GROUP BY provider`, args
	}
	return `SELECT counted_at AS at, provider, cost` + from + `AND cost <> 0`, args
}

func (o orgTx) FirstJobAt(ctx context.Context) (time.Time, error) {
	first, err := db.Get[db.UnixMillis](ctx, o.tx, "find the first CI job",
		`SELECT MIN(counted_at) FROM ci_jobs`+o.tx.IndexedBy("ci_jobs_by_time")+`WHERE org_id = ?`, o.orgID)
	return first.Time(), err
}
