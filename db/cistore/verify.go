package cistore

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// Figures is what the CI of all organizations adds up to, in each place that keeps a sum of it. Two copies of a database have
// the same Figures. One's own need not agree with each other, since totals can outlast their jobs.
type Figures struct {
	Stored    routing.Totals // of the jobs that are kept one by one
	Reported  routing.Totals // as a report of all time gives them
	Charted   pricing.Money  // the cost in the providers' rollups
	Decisions int64
}

// Verify reads every job and every packed charge. It fails if a job is not among the charges as it is stored, since reports
// would then be wrong. Totals with no job behind them are no fault: it may have been purged.
func Verify(ctx context.Context, database *db.DB) (all Figures, err error) {
	err = database.Read(ctx, func(tx db.Tx) error {
		orgIDs, err := db.Select[string](ctx, tx, "list organizations", `SELECT id FROM organizations ORDER BY id`)
		if err != nil {
			return err
		}
		for _, orgID := range orgIDs {
			if err := (orgTx{tx: tx, orgID: orgID}).verify(ctx, &all); err != nil {
				return fmt.Errorf("the CI jobs of organization %s: %w", orgID, err)
			}
		}

		all.Charted, err = db.Get[pricing.Money](ctx, tx, "add up CI rollups", `SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) FROM ci_provider_sums`)
		if err != nil {
			return err
		}
		all.Decisions, err = db.Get[int64](ctx, tx, "count CI decisions", `SELECT COUNT(*) FROM ci_decisions`)
		return err
	})
	return all, err
}

func (o orgTx) verify(ctx context.Context, all *Figures) error {
	allTime := domain.Period{From: time.Unix(0, 0), To: time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)}
	reported, err := o.Totals(ctx, allTime, reports.Filter{})
	if err != nil {
		return err
	}
	all.Reported = all.Reported.Plus(reported, 1)

	index := o.newFacetsIndex()
	for span := (db.Span{To: math.MinInt64}); ; {
		first, found, err := db.Find[int64](ctx, o.tx, "find the next CI job", `SELECT counted_at FROM ci_jobs`+o.tx.IndexedBy("ci_jobs_by_time")+
			`WHERE org_id = ? AND counted_at >= ? ORDER BY counted_at LIMIT 1`, o.orgID, span.To)
		if !found {
			return err
		}
		span.From = db.FloorTo(first, quarter.Milliseconds())
		span.To = span.From + time.Hour.Milliseconds()
		if err := o.verifySpan(ctx, index, span, all); err != nil {
			return err
		}
	}
}

func (o orgTx) verifySpan(ctx context.Context, index facetsIndex, span db.Span, all *Figures) error {
	type placedRecord struct {
		startAt int64
		record  string
	}
	unmatched := map[placedRecord]int{}
	if err := o.eachRecord(ctx, span, func(startAt int64, r record) { unmatched[placedRecord{startAt, string(r)}]++ }); err != nil {
		return err
	}
	jobs, err := o.selectJobs(ctx, "list CI jobs to verify",
		o.tx.IndexedBy("ci_jobs_by_time")+`WHERE org_id = ? AND counted_at >= ? AND counted_at < ?`, o.orgID, span.From, span.To)
	if err != nil {
		return err
	}
	if err := index.load(ctx, domain.Map(jobs, reports.FacetsOf)); err != nil {
		return err
	}

	for _, job := range jobs {
		all.Stored = all.Stored.Plus(job.Totals, 1)
		charge, hasCharge := reports.ChargeOf(job)
		if !hasCharge {
			continue
		}
		rows, err := index.rowsOf(ctx, reports.FacetsOf(job))
		if err != nil {
			return err
		}
		under := func(row facetsRow) placedRecord {
			return placedRecord{bucketOf(charge), string(packCharge(row.ID, charge))}
		}
		i := slices.IndexFunc(rows, func(row facetsRow) bool { return unmatched[under(row)] > 0 })
		if i < 0 {
			return fmt.Errorf("reports differ from job %s of run %s in %s", job.ID, job.Run.ID, job.Run.Repository)
		}
		unmatched[under(rows[i])]--
	}
	return nil
}

// eachRecord visits every record of the quarter hours that start in a span, whatever its facets.
func (o orgTx) eachRecord(ctx context.Context, span db.Span, visit func(startAt int64, r record)) error {
	return db.Each(ctx, o.tx, "read CI charges", func(chunk chunkRow) (err error) {
		for rest := chunk.Charges; len(rest) > 0; {
			var r record
			if r, rest, err = cutRecord(rest); err != nil {
				return err
			}
			visit(chunk.StartAt, r)
		}
		return nil
	}, `SELECT start_at, charges FROM ci_charges WHERE org_id = ? AND start_at >= ? AND start_at < ?`, o.orgID, span.From, span.To)
}
