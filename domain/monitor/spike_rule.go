package monitor

import (
	"maps"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const (
	spikeFactor = 3
	// Until a whole week has shown its rhythm, an hour must stand far above every other.
	youngSpikeFactor = 5
	minSpikeExcess   = 20 * pricing.Dollar

	minHistory      = 48 * time.Hour
	minWeekdayHours = 24
	historyWeeks    = 4
	// A cost that recurs on this many of the last 7 days, or in this many of the last historyWeeks, is a rhythm.
	recurringDays  = 3
	recurringWeeks = 2
)

// hourOf returns the start of t's hour on the wall clock, since some zones are a fraction of an hour from UTC.
func hourOf(t time.Time) time.Time {
	return t.Truncate(time.Minute).Add(-time.Duration(t.Minute()) * time.Minute)
}

func hourFrom(start time.Time) domain.Period {
	return domain.Period{From: start, To: start.Add(time.Hour)}
}

func isWeekend(t time.Time) bool {
	return t.Weekday() == time.Saturday || t.Weekday() == time.Sunday
}

// hourlyCosts holds the costs of hours, by the Unix time at which they start.
type hourlyCosts map[int64]pricing.Money

// spikeRule judges the hour that starts at hour, for a product that was first used at first.
type spikeRule struct {
	hour, first time.Time
}

// baseline is what an hour usually costs, and the cost from which it is a spike.
type baseline struct {
	usual, threshold pricing.Money
}

// canJudge reports whether there is enough history. A weekend alone says nothing about a Monday.
func (r spikeRule) canJudge() bool {
	if r.first.IsZero() || r.hour.Sub(r.first) < minHistory {
		return false
	}
	weekdayHours := 0
	for at := r.hour.Add(-time.Hour); !at.Before(r.first) && weekdayHours < minWeekdayHours; at = at.Add(-time.Hour) {
		if !isWeekend(at) {
			weekdayHours++
		}
	}
	return weekdayHours == minWeekdayHours
}

func (r spikeRule) isYoung() bool {
	return r.daysAgo(7).Before(r.first)
}

func (r spikeRule) daysAgo(days int) time.Time {
	return r.hour.AddDate(0, 0, -days)
}

// earlier returns the same hour at steps of so many days into the past, as far as the history goes.
func (r spikeRule) earlier(stepDays, steps int) (hours []time.Time) {
	for step := 1; step <= steps; step++ {
		if at := r.daysAgo(step * stepDays); at.Add(time.Hour).After(r.first) {
			hours = append(hours, at)
		}
	}
	return hours
}

// around returns an hour and its neighbors. Work that runs a little late, or by a clock that has changed, is still in them.
func around(hour time.Time) []time.Time {
	return []time.Time{hour.Add(-time.Hour), hour, hour.Add(time.Hour)}
}

// history returns, in order, the hours whose costs baseline needs. None is later than this time yesterday and the hour
// after, so a runaway does not raise its own threshold.
func (r spikeRule) history() []domain.Period {
	var hours []time.Time
	if r.isYoung() {
		for at := r.daysAgo(1).Add(time.Hour); at.Add(time.Hour).After(r.first); at = at.Add(-time.Hour) {
			hours = append(hours, at)
		}
	} else {
		for _, at := range slices.Concat(r.earlier(1, 7), r.earlier(7, historyWeeks)) {
			hours = append(hours, around(at)...)
		}
	}
	slices.SortFunc(hours, time.Time.Compare)
	return domain.Map(slices.CompactFunc(hours, time.Time.Equal), hourFrom)
}

// baseline needs canJudge, and the costs of history.
func (r spikeRule) baseline(costs hourlyCosts) baseline {
	usual := pricing.Money(domain.Median(domain.Map(r.earlier(1, 7), func(at time.Time) int64 { return int64(costs[at.Unix()]) })))
	if r.isYoung() {
		return newBaseline(usual, slices.Max(slices.Collect(maps.Values(costs))), youngSpikeFactor)
	}

	daily := costs.recurring(r.earlier(1, 7), recurringDays)
	weeks := r.earlier(7, historyWeeks)
	times := recurringWeeks
	if len(weeks) <= recurringWeeks {
		times = 1 // a weekly rhythm has hardly had the time to recur
	}
	return newBaseline(usual, max(daily, costs.recurring(weeks, times)), spikeFactor)
}

func newBaseline(usual, level, factor pricing.Money) baseline {
	return baseline{usual: usual, threshold: max(factor*level, level+minSpikeExcess)}
}

// recurring returns the highest cost that was reached around so many of the hours.
func (c hourlyCosts) recurring(hours []time.Time, times int) pricing.Money {
	peaks := domain.Map(hours, func(hour time.Time) pricing.Money {
		return slices.Max(domain.Map(around(hour), func(at time.Time) pricing.Money { return c[at.Unix()] }))
	})
	slices.Sort(peaks)
	return peaks[len(peaks)-times]
}
