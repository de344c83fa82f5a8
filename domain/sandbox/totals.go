package sandbox

import (
	"cmp"
	"slices"

	"autopilot/domain/pricing"
)

// Usage is a count, a run time and a cost.
type Usage struct {
	Sandboxes int64
	RunMS     int64
	Cost      pricing.Money
}

// Add returns the sum.
func (f Usage) Add(other Usage) Usage {
	return Usage{Sandboxes: f.Sandboxes + other.Sandboxes, RunMS: f.RunMS + other.RunMS, Cost: f.Cost + other.Cost}
}

// Neg returns the negative, for subtracting.
func (f Usage) Neg() Usage {
	return Usage{Sandboxes: -f.Sandboxes, RunMS: -f.RunMS, Cost: -f.Cost}
}

// RunSeconds returns the run time.
func (f Usage) RunSeconds() float64 {
	return float64(f.RunMS) / 1000
}

// Totals are everything that is summed over sandboxes.
type Totals struct {
	Usage
	Saved    pricing.Money
	Routed   int64
	Running  int64
	Unpriced int64
	Expired  int64
}

// Add returns the sum.
func (t Totals) Add(other Totals) Totals {
	return Totals{
		Usage: t.Usage.Add(other.Usage), Saved: t.Saved + other.Saved,
		Routed: t.Routed + other.Routed, Running: t.Running + other.Running, Unpriced: t.Unpriced + other.Unpriced, Expired: t.Expired + other.Expired,
	}
}

// Neg returns the negative, for subtracting.
func (t Totals) Neg() Totals {
	return Totals{
		Usage:    t.Usage.Neg(),
		Saved:    -t.Saved,
		Routed:   -t.Routed,
		Running:  -t.Running,
		Unpriced: -t.Unpriced,
		Expired:  -t.Expired,
	}
}

// TagRow is the sandboxes that carry one tag.
type TagRow struct {
	Tag
	Usage
}

// Compare puts the more expensive row first, and breaks a tie by tag.
func (r TagRow) Compare(other TagRow) int {
	if order := cmp.Compare(other.Cost, r.Cost); order != 0 {
		return order
	}
	return r.Tag.Compare(other.Tag)
}

// Ranking keeps the most expensive of any number of rows.
type Ranking struct {
	Key   string // if not empty, only this key's rows are ranked
	Limit int
	Rows  []TagRow
	Total Usage // of every row that it takes, kept or not; whoever offers them adds it up
}

// Includes reports whether rows with a key are ranked.
func (r *Ranking) Includes(key string) bool {
	return r.Key == "" || r.Key == key
}

// WouldKeep reports whether row, whatever its key, would be among the most expensive so far.
func (r *Ranking) WouldKeep(row TagRow) bool {
	return len(r.Rows) < r.Limit || row.Compare(r.Rows[r.Limit-1]) < 0
}

// Consider keeps row if it is among the most expensive so far. No tag may be offered twice.
func (r *Ranking) Consider(row TagRow) {
	if !r.Includes(row.Key) || !r.WouldKeep(row) {
		return
	}
	at, _ := slices.BinarySearchFunc(r.Rows, row, TagRow.Compare)
	r.Rows = slices.Insert(r.Rows, at, row)
	r.Rows = r.Rows[:min(len(r.Rows), r.Limit)]
}

// MinCost returns the least that a row must cost to have a chance of being kept.
func (r *Ranking) MinCost() pricing.Money {
	if len(r.Rows) < r.Limit {
		return 0
	}
	return r.Rows[r.Limit-1].Cost
}
