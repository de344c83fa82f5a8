package sandbox

import (
	"cmp"

	"autopilot/domain/pricing"
)

// Usage is the counts, run time and cost that every row of a report has.
type Usage struct {
	// Sandboxes, Runs and Unpriced count what started in the period. A sandbox starts with its first run.
	Sandboxes int64
	Runs      int64
	Unpriced  int64
	// CarriedIn and CarriedInUnpriced count runs that began earlier and ran into the period. They are zero under BasisStarted.
	CarriedIn         int64
	CarriedInUnpriced int64

	RunMS int64
	Cost  pricing.Money
}

// Add returns the sum.
func (u Usage) Add(other Usage) Usage {
	return u.add(other, 1)
}

// Sub returns the difference.
func (u Usage) Sub(other Usage) Usage {
	return u.add(other, -1)
}

func (u Usage) add(other Usage, sign int64) Usage {
	return Usage{
		Sandboxes:         u.Sandboxes + sign*other.Sandboxes,
		Runs:              u.Runs + sign*other.Runs,
		Unpriced:          u.Unpriced + sign*other.Unpriced,
		CarriedIn:         u.CarriedIn + sign*other.CarriedIn,
		CarriedInUnpriced: u.CarriedInUnpriced + sign*other.CarriedInUnpriced,
		RunMS:             u.RunMS + sign*other.RunMS,
		Cost:              u.Cost.Plus(pricing.Money(sign) * other.Cost),
	}
}

// AllRuns counts the runs behind the figures, whenever they started.
func (u Usage) AllRuns() int64 {
	return u.Runs + u.CarriedIn
}

// AllUnpriced counts those of AllRuns whose cost is missing from Cost.
func (u Usage) AllUnpriced() int64 {
	return u.Unpriced + u.CarriedInUnpriced
}

// RunSeconds returns the run time.
func (u Usage) RunSeconds() float64 {
	return float64(u.RunMS) / 1000
}

// Totals are everything that is summed over runs.
type Totals struct {
	Usage
	Saved pricing.Money

	// These count runs that started in the period.
	Routed  int64
	Expired int64

	// These count carried-in runs too.
	Running     int64
	Capped      int64
	DefaultSize int64
	// CostCeilings and SavingCeilings count runs whose cost or saving assumes a CPU that was busy throughout.
	CostCeilings   int64
	SavingCeilings int64
}

// Add returns the sum.
func (t Totals) Add(other Totals) Totals {
	return Totals{
		Usage:          t.Usage.Add(other.Usage),
		Saved:          t.Saved.Plus(other.Saved),
		Routed:         t.Routed + other.Routed,
		Expired:        t.Expired + other.Expired,
		Running:        t.Running + other.Running,
		Capped:         t.Capped + other.Capped,
		DefaultSize:    t.DefaultSize + other.DefaultSize,
		CostCeilings:   t.CostCeilings + other.CostCeilings,
		SavingCeilings: t.SavingCeilings + other.SavingCeilings,
	}
}

// TagRow is the runs that carry one tag.
type TagRow struct {
	Tag
	Usage
}

// Compare puts the more expensive row first, and breaks a tie by tag.
func (r TagRow) Compare(other TagRow) int {
	return cmp.Or(cmp.Compare(other.Cost, r.Cost), r.Tag.Compare(other.Tag))
}
