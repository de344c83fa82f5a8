package sandboxstore

import (
	"context"
	"sort"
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
	shared  *liveRuns // nil unless the report is one of a snapshot's
	horizon *horizonOnce

	// These are read once, when first needed.
	live        []liveRun
	liveIsRead  bool
	adjustments map[string]map[string]sandbox.Usage
}

type liveRun struct {
	sandbox.Charge
	tags tagReader
}

// tagReader puts off decoding a run's tags, which most reports never look at.
type tagReader func() (sandbox.Tags, error)

func (s *Store) Report(ctx context.Context, query sandbox.ReportQuery, read func(sandbox.ReportReader) error) error {
	if err := s.reports.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.reports.Release(1)
	return s.db.Read(ctx, func(tx db.Tx) error {
		return read(&report{runQuery: runQuery{Querier: tx, ReportQuery: query}, horizon: &horizonOnce{}})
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

func (r *report) addLive(ctx context.Context, totals bucketTotals, buckets []domain.Period) error {
	runs, err := r.readLive(ctx)
	for _, run := range runs {
		first := sort.Search(len(buckets), func(i int) bool { return buckets[i].To.After(run.StartedAt) })
		for i := first; i < len(buckets) && !buckets[i].From.After(run.EndsAt()); i++ {
			totals.add(i, run.Provider, run.TotalsIn(buckets[i], r.Basis))
		}
	}
	return err
}

func (r *report) readLive(ctx context.Context) (_ []liveRun, err error) {
	if r.liveIsRead {
		return r.live, nil
	}
	r.liveIsRead = true
	if r.shared.canServe(r.Filter) {
		r.live, err = r.shared.matching(ctx, r.runQuery)
		return r.live, err
	}

	query := r.liveRuns().selecting(runColumns)
	err = db.Each(ctx, r, "list live runs", func(row storedRun) error {
		r.live = append(r.live, liveRun{Charge: row.untagged().ChargeAt(r.Now), tags: row.Tags.decode})
		return nil
	}, query.text, query.args...)
	return r.live, err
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
		query := r.sumRollups(part, facets)
		if part.Width == 0 {
			if err := r.requireRunsForTotals(ctx, time.UnixMilli(part.From)); err != nil {
				return nil, err
			}
			query = r.startedIn(part).selecting(facets + ", " + sumsOfRuns + sumsOf("cost", "saved")).then("AND r.length_class > 0 GROUP BY " + facets)
		}
		rows, err := db.Select[facetRollupRow](ctx, r, "sum runs", query.text, query.args...)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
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
	err := r.eachSpanning(ctx, at, facets, func(row spanningRow, carried sandbox.Sums) error {
		byFacets[row.facetsRow] = byFacets[row.facetsRow].Add(carried, 1)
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

// eachSpanning visits the rolled-up runs that span an instant, with the given columns and what each carries over it.
func (r *report) eachSpanning(ctx context.Context, at time.Time, columns string, visit func(spanningRow, sandbox.Sums) error) error {
	query := selectingFromAll(r.rolledUpSpanning(domain.CeilMillis(at)), columns+", r.started_at, r.ended_at - r.started_at AS run_ms, r.cost, r.saved")
	return db.Each(ctx, r, "list runs that span an instant", func(row spanningRow) error {
		charge := sandbox.Charge{StartedAt: row.StartedAt.Time(), Sums: sandbox.Sums(row.sumsRow)}
		return visit(row, charge.CarriedOver(at))
	}, query.text, query.args...)
}
