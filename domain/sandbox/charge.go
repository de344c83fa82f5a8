package sandbox

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// Basis says which period a run's cost belongs to.
type Basis string

const (
	// BasisStarted puts a run, whole, in the period in which it started.
	BasisStarted Basis = "started"
	// BasisAccrued spreads a run evenly over the time that it ran.
	BasisAccrued Basis = "accrued"
)

// Bases lists every basis.
var Bases = []Basis{BasisStarted, BasisAccrued}

// Facets are what reports count and filter runs by. They have few distinct values, so rollups are kept for each combination.
type Facets struct {
	Provider    string
	SizeClass   string
	State       State
	Routed      bool
	Unpriced    bool
	Capped      bool
	DefaultSize bool
	// CostIsCeiling and SavingIsCeiling mean that the figure assumes a CPU that was busy throughout.
	CostIsCeiling   bool
	SavingIsCeiling bool
}

// IsRunning reports whether the runs still accrue cost. One that has expired or reached its cap does not.
func (f Facets) IsRunning() bool {
	return f.State == Running && !f.Capped
}

// Sums are the figures of runs with the same Facets.
type Sums struct {
	Sandboxes int64 // counts first runs
	Runs      int64
	RunMS     int64
	Cost      pricing.Money
	Saved     pricing.Money
}

// Add returns s plus sign times other. It is for differences, which must stay exact, and it does not check for overflow.
func (s Sums) Add(other Sums, sign int64) Sums {
	return Sums{
		Sandboxes: s.Sandboxes + sign*other.Sandboxes,
		Runs:      s.Runs + sign*other.Runs,
		RunMS:     s.RunMS + sign*other.RunMS,
		Cost:      s.Cost + pricing.Money(sign)*other.Cost,
		Saved:     s.Saved + pricing.Money(sign)*other.Saved,
	}
}

// Plus returns the sum. Its money stops at pricing.MaxSum, where a report finds it.
func (s Sums) Plus(other Sums) Sums {
	sum := s.Add(other, 1)
	sum.Cost, sum.Saved = s.Cost.Plus(other.Cost), s.Saved.Plus(other.Saved)
	return sum
}

// Charge is as much of one run as reports need.
type Charge struct {
	Facets
	Sums
	StartedAt time.Time
}

// ChargeAt returns the run's charge as of now.
func (r Run) ChargeAt(now time.Time) Charge {
	estimate := r.EstimateAt(now)
	charge := Charge{
		StartedAt: r.StartedAt,
		Facets: Facets{
			Provider:        r.Provider,
			SizeClass:       r.Size.Class,
			State:           estimate.State,
			Routed:          r.RoutedFrom != "",
			Unpriced:        estimate.Cost == nil,
			Capped:          estimate.Capped,
			DefaultSize:     r.DefaultSize(),
			CostIsCeiling:   r.CostIsCeiling(),
			SavingIsCeiling: estimate.BaselineCost != nil && r.BaselineIsCeiling(),
		},
		Sums: Sums{Sandboxes: countIf(r.Number == 1, 1), Runs: 1, RunMS: estimate.Length.Milliseconds(), Cost: domain.OrZero(estimate.Cost)},
	}
	if estimate.BaselineCost != nil {
		charge.Saved = *estimate.BaselineCost - charge.Cost
	}
	return charge
}

// FinalCharge returns the charge that the run reaches if no further event arrives. It does not depend on the clock.
func (r Run) FinalCharge() Charge {
	return r.ChargeAt(r.FinalAt())
}

// EndsAt returns when the charge stops accruing.
func (c Charge) EndsAt() time.Time {
	return c.StartedAt.Add(time.Duration(c.RunMS) * time.Millisecond)
}

// CarriedOver returns the part of the charge that accrues from t on, or zero unless the run spans t.
//
// This is what turns one basis into the other. The cost that accrues in a period is the cost of the runs that started in it,
// plus what is carried over its start, less what is carried over its end. Adjacent periods therefore add up exactly.
func (c Charge) CarriedOver(t time.Time) Sums {
	elapsed := domain.CeilMillis(t) - c.StartedAt.UnixMilli()
	if elapsed <= 0 || elapsed >= c.RunMS {
		return Sums{}
	}
	return Sums{
		Runs:  1,
		RunMS: c.RunMS - elapsed,
		Cost:  c.Cost - c.Cost.Share(elapsed, c.RunMS),
		Saved: c.Saved - c.Saved.Share(elapsed, c.RunMS),
	}
}

// TotalsIn returns what the charge adds to the report of a period.
func (c Charge) TotalsIn(period domain.Period, basis Basis) Totals {
	var totals Totals
	if period.Contains(c.StartedAt) {
		totals = c.StartedTotals(c.Sums)
	}
	// Most runs lie wholly inside the period, and carry nothing over either end.
	if basis == BasisAccrued && (c.StartedAt.Before(period.From) || c.EndsAt().After(period.To)) {
		totals = totals.Add(c.CarriedInTotals(c.CarriedOver(period.From)))
		totals = totals.Add(CarriedOutTotals(c.CarriedOver(period.To)))
	}
	return totals
}

// StartedTotals returns what runs add to the period in which they started.
func (f Facets) StartedTotals(s Sums) Totals {
	totals := f.presentTotals(s)
	totals.Usage = f.StartedUsage(s)
	totals.Routed = countIf(f.Routed, s.Runs)
	totals.Expired = countIf(f.State == Expired, s.Runs)
	return totals
}

// StartedUsage is the Usage of StartedTotals.
func (f Facets) StartedUsage(s Sums) Usage {
	return Usage{Sandboxes: s.Sandboxes, Runs: s.Runs, Unpriced: countIf(f.Unpriced, s.Runs), RunMS: s.RunMS, Cost: s.Cost}
}

// CarriedInTotals returns what runs add to a period whose start they are carried over.
func (f Facets) CarriedInTotals(s Sums) Totals {
	totals := f.presentTotals(s)
	totals.CarriedIn = s.Runs
	totals.CarriedInUnpriced = countIf(f.Unpriced, s.Runs)
	return totals
}

// presentTotals holds the figures that count a run in every period in which it ran.
func (f Facets) presentTotals(s Sums) Totals {
	return Totals{
		Usage:          Usage{RunMS: s.RunMS, Cost: s.Cost},
		Saved:          s.Saved,
		Running:        countIf(f.State == Running, s.Runs),
		Capped:         countIf(f.Capped, s.Runs),
		DefaultSize:    countIf(f.DefaultSize, s.Runs),
		CostCeilings:   countIf(f.CostIsCeiling, s.Runs),
		SavingCeilings: countIf(f.SavingIsCeiling, s.Runs),
	}
}

// CarriedOutTotals returns what runs take from a period whose end they are carried over. It is negative.
func CarriedOutTotals(s Sums) Totals {
	return Totals{Usage: Usage{RunMS: -s.RunMS, Cost: -s.Cost}, Saved: -s.Saved}
}

func countIf(condition bool, count int64) int64 {
	if condition {
		return count
	}
	return 0
}
