package sandbox

import (
	"cmp"
	"slices"

	"autopilot/domain/pricing"
)

// Figures are the three that every row of a report has.
type Figures struct {
	Sandboxes int64
	RunMS     int64
	Cost      pricing.Money
}

// Plus returns the sum.
func (f Figures) Plus(other Figures) Figures {
	return Figures{Sandboxes: f.Sandboxes + other.Sandboxes, RunMS: f.RunMS + other.RunMS, Cost: f.Cost + other.Cost}
}

// Negated returns what cancels f.
func (f Figures) Negated() Figures {
	return Figures{Sandboxes: -f.Sandboxes, RunMS: -f.RunMS, Cost: -f.Cost}
}

// RunSeconds returns the run time.
func (f Figures) RunSeconds() float64 {
	return float64(f.RunMS) / 1000
}

// Totals are everything that is summed over sandboxes.
type Totals struct {
	Figures
	Saved    pricing.Money
	Routed   int64
	Running  int64
	Unpriced int64
	Expired  int64
}

// Plus returns the sum.
func (t Totals) Plus(other Totals) Totals {
	return Totals{
		Figures: t.Figures.Plus(other.Figures), Saved: t.Saved + other.Saved,
		Routed: t.Routed + other.Routed, Running: t.Running + other.Running, Unpriced: t.Unpriced + other.Unpriced, Expired: t.Expired + other.Expired,
	}
}

// Negated returns what cancels t.
func (t Totals) Negated() Totals {
	return Totals{
		Figures:  t.Figures.Negated(),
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
	Figures
}

// Compare puts the dearer row first, and breaks a tie by tag.
func (r TagRow) Compare(other TagRow) int {
	if order := cmp.Compare(other.Cost, r.Cost); order != 0 {
		return order
	}
	return r.Tag.Compare(other.Tag)
}

// Ranking keeps the dearest of any number of rows.
type Ranking struct {
	Key   string // if not empty, only this key's rows are ranked
	Limit int
	Rows  []TagRow
	Total Figures // of every row that it takes, kept or not; whoever offers them adds it up
}

// Takes reports whether rows with a key are ranked.
func (r *Ranking) Takes(key string) bool {
	return r.Key == "" || r.Key == key
}

// HasRoomFor reports whether row, whatever its key, would be among the dearest so far.
func (r *Ranking) HasRoomFor(row TagRow) bool {
	return len(r.Rows) < r.Limit || row.Compare(r.Rows[r.Limit-1]) < 0
}

// Offer keeps row if it is among the dearest so far. No tag may be offered twice.
func (r *Ranking) Offer(row TagRow) {
	if !r.Takes(row.Key) || !r.HasRoomFor(row) {
		return
	}
	at, _ := slices.BinarySearchFunc(r.Rows, row, TagRow.Compare)
	r.Rows = slices.Insert(r.Rows, at, row)
	r.Rows = r.Rows[:min(len(r.Rows), r.Limit)]
}

// Floor returns the least that a row must cost to have a chance of being kept.
func (r *Ranking) Floor() pricing.Money {
	if len(r.Rows) < r.Limit {
		return 0
	}
	return r.Rows[r.Limit-1].Cost
}
