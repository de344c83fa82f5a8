package sandboxstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// report is a sandbox.ReportReader. Each figure is the sum of up to three parts:
//
//   - the rolled-up runs that started in the period, from the rollups where whole buckets fit, and else from their rows;
//   - under BasisAccrued, what rolled-up runs carry over the period's start, less what they carry over its end;
//   - the live runs, each worked out as of now.
type report struct {
	runQuery
	// The reports of one snapshot share these.
	live    *liveRuns
	horizon *horizonOnce

	// These are read when first needed.
	parts    map[db.Span][]facetRollupRow
	spanning map[int64][]spanningRow // by instant
	ragged   lazy[[]taggedUsage]
	carried  lazy[[]taggedUsage]
	tagged   map[string]sandbox.Usage // by key
}

func newReport(q db.Querier, query sandbox.ReportQuery, live *liveRuns, horizon *horizonOnce) *report {
	return &report{
		runQuery: runQuery{Querier: q, ReportQuery: query},
		live:     live,
		horizon:  horizon,
		parts:    map[db.Span][]facetRollupRow{},
		spanning: map[int64][]spanningRow{},
		tagged:   map[string]sandbox.Usage{},
	}
}

// lazy holds a value once it has been read without an error.
type lazy[T any] struct {
	value  T
	isRead bool
}

func (l *lazy[T]) get(read func() (T, error)) (_ T, err error) {
	if !l.isRead {
		l.value, err = read()
		l.isRead = err == nil
	}
	return l.value, err
}

func (s *Store) Report(ctx context.Context, query sandbox.ReportQuery, read func(sandbox.ReportReader) error) error {
	if err := s.reports.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.reports.Release(1)
	return s.db.ReadReport(ctx, func(tx db.Tx) error {
		return read(newReport(tx, query, &liveRuns{}, &horizonOnce{}))
	})
}

var (
	allFacets     = columnsOf[facetsRow]()
	sumsOfRollups = sumsOf(db.ColumnNames[sumsRow]()...)
)

func (r *report) Totals(ctx context.Context) (map[string]sandbox.Totals, error) {
	totals, err := r.totalsByBucket(ctx, []domain.Period{r.Period}, allFacets)
	if err != nil {
		return nil, err
	}
	return totals[0], nil
}

func (r *report) Costs(ctx context.Context, buckets []domain.Period) ([]map[string]pricing.Money, error) {
	totals, err := r.totalsByBucket(ctx, buckets, "r.provider")
	return domain.Map(totals, func(byProvider map[string]sandbox.Totals) map[string]pricing.Money {
		costs := map[string]pricing.Money{}
		for provider, t := range byProvider {
			costs[provider] = t.Cost
		}
		return costs
	}), err
}

// bucketTotals holds the totals of each bucket by provider.
type bucketTotals []map[string]sandbox.Totals

// add ignores a bucket on either side of the period.
func (b bucketTotals) add(bucket int, provider string, totals sandbox.Totals) {
	if bucket >= 0 && bucket < len(b) && totals != (sandbox.Totals{}) {
		b[bucket][provider] = b[bucket][provider].Add(totals)
	}
}

// totalsByBucket reads only the given facets, so counts that rest on the others are wrong.
func (r *report) totalsByBucket(ctx context.Context, buckets []domain.Period, facets string) (bucketTotals, error) {
	totals := bucketTotals(domain.Map(buckets, func(domain.Period) map[string]sandbox.Totals { return map[string]sandbox.Totals{} }))
	for i, bucket := range buckets {
		rows, err := r.started(ctx, db.SpanOf(bucket), facets)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			totals.add(i, row.Provider, sandbox.Facets(row.facetsRow).StartedTotals(sandbox.Sums(row.sumsRow)))
		}
	}

	if r.Basis == sandbox.BasisAccrued {
		boundaries := append(domain.Map(buckets, func(bucket domain.Period) time.Time { return bucket.From }), r.Period.To)
		for i, at := range boundaries {
			rows, err := r.carriedOver(ctx, at, facets)
			if err != nil {
				return nil, err
			}
			for _, row := range rows {
				totals.add(i-1, row.Provider, sandbox.CarriedOutTotals(sandbox.Sums(row.sumsRow)))
				totals.add(i, row.Provider, sandbox.Facets(row.facetsRow).CarriedInTotals(sandbox.Sums(row.sumsRow)))
			}
		}
	}
	return totals, r.addLive(ctx, totals, buckets)
}

const sumsOfRuns = `COUNT(*) FILTER (WHERE r.run_number = 1) AS sandboxes, COUNT(*) AS runs, CAST(SUM(r.ended_at - r.started_at) AS BIGINT) AS run_ms, `

// started sums, by facets, the rolled-up runs that started in a span.
func (r *report) started(ctx context.Context, span db.Span, facets string) ([]facetRollupRow, error) {
	var widths []int64
	if r.hasFacetFilterOnly() {
		widths = facetWidths
	}
	var all []facetRollupRow
	for _, part := range span.Cover(widths...) {
		rows, err := r.startedInPart(ctx, part, facets)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// startedInPart remembers its answers, since a chart begins and ends with the same parts as the totals before it.
func (r *report) startedInPart(ctx context.Context, part db.Span, facets string) ([]facetRollupRow, error) {
	if rows, isRead := r.parts[part]; isRead {
		return rows, nil
	}

	query := r.sumRollups(part, facets)
	if part.Width == 0 {
		if err := r.requireRunsForTotals(ctx, time.UnixMilli(part.From)); err != nil {
			return nil, err
		}
		query = r.startedIn(part).selecting(facets + ", " + sumsOfRuns + sumsOf("cost", "saved")).then("AND r.length_class > 0 GROUP BY " + facets)
	}
	rows, err := db.Select[facetRollupRow](ctx, r, "sum runs", query.text, query.args...)
	if err == nil && facets == allFacets {
		r.parts[part] = rows
	}
	return rows, err
}

func (r *report) sumRollups(span db.Span, facets string) fragment {
	return sql("SELECT "+facets+", "+sumsOfRollups+" FROM sandbox_rollups r").
		then("WHERE r.width_ms = ? AND r.starts_at >= ? AND r.starts_at < ?", span.Width, span.From, span.To).
		plus(r.rollupFilter()).
		then("GROUP BY " + facets)
}

// carriedOver sums, by facets, what the rolled-up runs carry over an instant.
func (r *report) carriedOver(ctx context.Context, at time.Time, facets string) ([]facetRollupRow, error) {
	if millis := domain.CeilMillis(at); millis%quarterHour == 0 && r.hasFacetFilterOnly() {
		query := r.sumRollups(db.Span{From: millis, To: millis + 1, Width: carryOver}, facets)
		return db.Select[facetRollupRow](ctx, r, "sum carry-overs", query.text, query.args...)
	}

	if err := r.requireRunsForTotals(ctx, at); err != nil {
		return nil, err
	}

	byFacets := map[facetsRow]sandbox.Sums{}
	err := r.eachSpanning(ctx, at, func(row spanningRow, carried sandbox.Sums) error {
		byFacets[row.facetsRow] = byFacets[row.facetsRow].Plus(carried)
		return nil
	})
	var rows []facetRollupRow
	for facets, sums := range byFacets {
		rows = append(rows, facetRollupRow{facetKey: facetKey{facetsRow: facets}, sumsRow: sumsRow(sums)})
	}
	return rows, err
}

type spanningRow struct {
	facetsRow
	sumsRow
	StartedAt db.UnixMillis `db:"started_at"`
	Tags      tagsJSON      `db:"tags"`
}

// eachSpanning visits the rolled-up runs that span an instant, with what each carries over it.
func (r *report) eachSpanning(ctx context.Context, at time.Time, visit func(spanningRow, sandbox.Sums) error) (err error) {
	millis := domain.CeilMillis(at)
	rows, isRead := r.spanning[millis]
	if !isRead {
		query := selectingFromAll(r.rolledUpSpanning(millis), allFacets+", r.tags, r.started_at, r.ended_at - r.started_at AS run_ms, r.cost, r.saved")
		if rows, err = db.Select[spanningRow](ctx, r, "list runs that span an instant", query.text, query.args...); err != nil {
			return err
		}
	}
	// Totals, charts and tags all need the period's ends.
	if at.Equal(r.Period.From) || at.Equal(r.Period.To) {
		r.spanning[millis] = rows
	}

	for _, row := range rows {
		charge := sandbox.Charge{StartedAt: row.StartedAt.Time(), Sums: sandbox.Sums(row.sumsRow)}
		if err := visit(row, charge.CarriedOver(at)); err != nil {
			return err
		}
	}
	return nil
}
