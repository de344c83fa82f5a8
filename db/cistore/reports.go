package cistore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/db/purge"
	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

func (o orgTx) Charges(ctx context.Context, period domain.Period, filter reports.Filter) (reports.Charges, error) {
	if err := o.requireJobs(ctx, period); err != nil {
		return reports.Charges{}, err
	}
	return o.storedCharges(ctx, period, filter)
}

// storedCharges leaves out the jobs that have been purged.
func (o orgTx) storedCharges(ctx context.Context, period domain.Period, filter reports.Filter) (reports.Charges, error) {
	facets, ids, err := o.facetsIn(ctx, period, filter)
	if err != nil || len(ids) == 0 {
		return reports.Charges{Each: func(func(int, *reports.Charge)) error { return nil }}, err
	}

	// An organization's ids count up from 1, so a slice can map them. It holds each index plus 1, and 0 for the ids to pass over.
	positions := make([]int32, slices.Max(ids)+1)
	for i, id := range ids {
		positions[id] = int32(i + 1)
	}
	isWanted := func(id int64) bool { return id < int64(len(positions)) && positions[id] > 0 }
	each := func(visit func(int, *reports.Charge)) error {
		return o.eachCharge(ctx, period, isWanted, func(id int64, c *reports.Charge) { visit(int(positions[id]-1), c) })
	}
	return reports.Charges{Facets: facets, Each: each}, nil
}

// eachCharge visits the charges of a period that have the wanted facets. It fails if they add up to too much,
// so that its callers can add them up in any way.
func (o orgTx) eachCharge(ctx context.Context, period domain.Period, isWanted func(id int64) bool, visit func(id int64, c *reports.Charge)) error {
	span := db.SpanOf(period)
	var c reports.Charge
	var cost, saved pricing.Money
	type borrowedChunk struct {
		StartAt int64        `db:"start_at"`
		Charges sql.RawBytes `db:"charges"`
	}
	return db.Each(withoutRowChecks(ctx), o.tx, "read CI charges", func(chunk borrowedChunk) (err error) {
		for rest := []byte(chunk.Charges); len(rest) > 0; {
			var r record
			if r, rest, err = cutRecord(rest); err != nil {
				return err
			}
			if isWanted(r.facets()) {
				r.unpack(chunk.StartAt, &c)
				if c.AtMS >= span.From && c.AtMS < span.To {
					cost, saved = cost.Plus(c.Cost), saved.Plus(c.Saved.Abs())
					visit(r.facets(), &c)
				}
			}
		}
		return max(cost, saved).Check()
	}, `SELECT start_at, charges FROM ci_charges WHERE org_id = ? AND start_at >= ? AND start_at < ? ORDER BY start_at`,
		o.orgID, db.FloorTo(span.From, quarter.Milliseconds()), span.To)
}

// withoutRowChecks spares SQLite's driver the work that it does for each row under a cancelable context. It suits a query whose
// every row comes quickly, which is still canceled with its transaction.
func withoutRowChecks(ctx context.Context) context.Context {
	return context.WithoutCancel(ctx)
}

func anyFacets(int64) bool { return true }

func (o orgTx) Rows(ctx context.Context, period domain.Period) ([]reports.Row, error) {
	var purged []reports.Row
	kept, err := o.EachPurgedSum(ctx, period, reports.Filter{}, func(_ time.Time, sum reports.Row) {
		purged = reports.AddToProvider(purged, reports.Row{Group: sum.Group, Totals: sum.Totals})
	})
	if err != nil {
		return nil, err
	}
	charges, err := o.storedCharges(ctx, kept, reports.Filter{})
	if err != nil {
		return nil, err
	}
	rows := domain.Map(charges.Facets, func(f reports.Facets) reports.Row { return reports.Row{Group: f.Group} })
	err = charges.Each(func(facets int, c *reports.Charge) { rows[facets].Totals = rows[facets].Plus(c.Totals, 1) })
	return slices.DeleteFunc(append(rows, purged...), func(row reports.Row) bool { return row.Totals == routing.Totals{} }), err
}

func (o orgTx) Totals(ctx context.Context, period domain.Period, filter reports.Filter) (totals routing.Totals, err error) {
	period, err = o.EachPurgedSum(ctx, period, filter, func(_ time.Time, sum reports.Row) { totals = totals.Plus(sum.Totals, 1) })
	if err != nil {
		return totals, err
	}

	if filter == (reports.Filter{}) {
		err = o.eachCharge(ctx, period, anyFacets, func(_ int64, c *reports.Charge) { totals = totals.Plus(c.Totals, 1) })
		return totals, err
	}

	charges, err := o.storedCharges(ctx, period, filter)
	if err == nil {
		err = charges.Each(func(_ int, c *reports.Charge) { totals = totals.Plus(c.Totals, 1) })
	}
	return totals, err
}

type costRow struct {
	At       db.UnixMillis `db:"at"`
	Provider string        `db:"provider"`
	Cost     pricing.Money `db:"cost"`
}

func (o orgTx) EachCost(ctx context.Context, period domain.Period, visit func(time.Time, string, pricing.Money)) error {
	if _, _, err := o.splitAtHorizon(ctx, period); err != nil {
		return err
	}

	var all pricing.Money
	visitRow := func(row costRow) error {
		all = all.Plus(row.Cost)
		visit(row.At.Time(), row.Provider, row.Cost)
		return all.Check()
	}

	for _, span := range db.SpanOf(period).Cover(quarter.Milliseconds()) {
		query := `SELECT counted_at AS at, provider, cost FROM ci_jobs` + o.tx.IndexedBy("ci_jobs_by_time") +
			`WHERE org_id = ? AND counted_at >= ? AND counted_at < ? AND cost <> 0`
		args := []any{o.orgID, span.From, span.To}
		if span.Width > 0 {
			query = `SELECT start_at AS at, provider, cost FROM ci_provider_sums
				WHERE org_id = ? AND start_at >= ? AND start_at < ? AND span_ms = ? AND cost <> 0`
			args = append(args, span.Width)
		}
		if err := db.Each(ctx, o.tx, "list CI costs over time", visitRow, query, args...); err != nil {
			return err
		}
	}
	return nil
}

func (o orgTx) FirstJobAt(ctx context.Context) (time.Time, error) {
	first, err := purge.FirstAt(ctx, o.tx, o.orgID, spend.CI, o.selectFirstJob())
	return first.Time(), err
}

func (o orgTx) selectFirstJob() string {
	return `SELECT MIN(counted_at) FROM ci_jobs` + o.tx.IndexedBy("ci_jobs_by_time") + `WHERE org_id = ?`
}
