package sandboxstore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const (
	quarterHour = int64(15 * time.Minute / time.Millisecond)
	hour        = 4 * quarterHour
	day         = 24 * hour
	week        = 7 * day

	// carryOver is the width of a rollup row that sums the runs that span an instant.
	carryOver = 0
	// live is the length class of a run that is not in the rollups, so that each report works it out afresh.
	live = 0
)

var (
	// facetWidths are the widths of the buckets, widest first. Quarter hours let every time zone's days be made of buckets.
	facetWidths = []int64{day, hour, quarterHour}

	// lengthClasses are upper bounds on a run's length. They are stored, so changing them takes a migration.
	// A run longer than the last stays live: there are few such runs, and each would need thousands of carry-overs.
	lengthClasses = []int64{quarterHour, hour, 4 * hour, 16 * hour, 64 * hour, 256 * hour}
)

func lengthClass(run sandbox.Run, final sandbox.Charge) int64 {
	i, _ := slices.BinarySearch(lengthClasses, final.RunMS)
	if !run.IsFinal() || i == len(lengthClasses) {
		return live
	}
	return lengthClasses[i]
}

type bucketRow struct {
	OrgID    string `db:"org_id"`
	WidthMS  int64  `db:"width_ms"`
	StartsAt int64  `db:"starts_at"`
}

// facetsRow and sumsRow convert to and from the domain's types.
type facetsRow struct {
	Provider        string        `db:"provider"`
	SizeClass       string        `db:"size_class"`
	State           sandbox.State `db:"state"`
	Routed          bool          `db:"routed"`
	Unpriced        bool          `db:"unpriced"`
	Capped          bool          `db:"capped"`
	DefaultSize     bool          `db:"default_size"`
	CostIsCeiling   bool          `db:"cost_is_ceiling"`
	SavingIsCeiling bool          `db:"saving_is_ceiling"`
}

type sumsRow struct {
	Sandboxes int64         `db:"sandboxes"`
	Runs      int64         `db:"runs"`
	RunMS     int64         `db:"run_ms"`
	Cost      pricing.Money `db:"cost"`
	Saved     pricing.Money `db:"saved"`
}

type facetKey struct {
	bucketRow
	facetsRow
}

type facetRollupRow struct {
	facetKey
	sumsRow
}

var facetRollups = db.NewTable[facetRollupRow]("sandbox_rollups", db.ColumnNames[facetKey]()...)

// rollups gathers what some runs of one organization add to all that reports read in place of runs. Its keys have no OrgID.
type rollups struct {
	facets map[facetKey]sandbox.Sums
	tags   tagSums
	live   liveSums
}

func newRollups() rollups {
	return rollups{facets: map[facetKey]sandbox.Sums{}, tags: tagSums{}, live: liveSums{}}
}

// add adds a run, or with a sign of -1 takes it away.
func (r rollups) add(run sandbox.Run, sign int64) {
	charge := run.FinalCharge()
	if lengthClass(run, charge) == live {
		r.live.add(run, sign)
		return
	}
	r.addFacets(charge, sign)
	r.tags.add(run.Tags, charge, sign)
}

func (r rollups) addFacets(charge sandbox.Charge, sign int64) {
	startedAt := charge.StartedAt.UnixMilli()
	add := func(width, at int64, sums sandbox.Sums) {
		key := facetKey{bucketRow: bucketRow{WidthMS: width, StartsAt: at}, facetsRow: facetsRow(charge.Facets)}
		r.facets[key] = r.facets[key].Add(sums, sign)
	}
	for _, width := range facetWidths {
		add(width, db.FloorTo(startedAt, width), charge.Sums)
	}
	for at := db.FloorTo(startedAt, quarterHour) + quarterHour; at < startedAt+charge.RunMS; at += quarterHour {
		add(carryOver, at, charge.CarriedOver(time.UnixMilli(at)))
	}
}

func (r rollups) save(ctx context.Context, tx db.Tx, orgID string) error {
	var facetRows []facetRollupRow
	for key, sums := range r.facets {
		if sums != (sandbox.Sums{}) {
			key.OrgID = orgID
			facetRows = append(facetRows, facetRollupRow{facetKey: key, sumsRow: sumsRow(sums)})
		}
	}
	if err := facetRollups.Increment(ctx, tx, facetRows...); err != nil {
		return err
	}
	return r.savePacked(ctx, tx, orgID)
}

func (r rollups) savePacked(ctx context.Context, tx db.Tx, orgID string) error {
	if err := appendSegments(ctx, tx, orgID, append(r.tags.changes(), r.live.changes()...)); err != nil {
		return err
	}
	return r.tags.raisePeaks(ctx, tx, orgID)
}
