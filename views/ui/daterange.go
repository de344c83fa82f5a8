package ui

import (
	"cmp"
	"net/url"
	"time"

	"autopilot/domain"
)

// RangeParams are the query parameters that hold a date range.
var RangeParams = []string{"range", "from", "to"}

const defaultPreset = "30d"

type preset struct {
	name  string
	label string
	start func(now time.Time) time.Time
	end   func(now time.Time) time.Time
}

func days(n int) func(time.Time) time.Time {
	return func(now time.Time) time.Time { return domain.DayOffset(now, n) }
}

func months(n int) func(time.Time) time.Time {
	return func(now time.Time) time.Time { return domain.MonthOffset(now, n) }
}

var presets = []preset{
	{name: "today", label: "Today", start: days(0), end: days(1)},
	{name: "7d", label: "7 days", start: days(-6), end: days(1)},
	{name: defaultPreset, label: "30 days", start: days(-29), end: days(1)},
	{name: "90d", label: "90 days", start: days(-89), end: days(1)},
	{name: "this-month", label: "This month", start: months(0), end: months(1)},
	{name: "last-month", label: "Last month", start: months(-1), end: months(0)},
}

// Range is the period that a page shows.
type Range struct {
	Period domain.Period
	Form   Form   // the two date fields
	preset string // empty for custom dates
}

// ReadRange reads a preset or two dates in now's zone. Bad dates are marked in the Form, and the default period is shown.
func ReadRange(query url.Values, now time.Time) Range {
	from := query.Get("from")
	to := query.Get("to")
	if from == "" && to == "" {
		return presetRange(domain.Normalize(cmp.Or(query.Get("range"), defaultPreset)), now)
	}
	period, err := domain.PeriodQuery{From: from, To: to}.Resolve(now.Location(), now)
	form := NewForm("from", from, "to", to)
	if form.Reject(err) {
		return Range{Period: presetRange(defaultPreset, now).Period, Form: form}
	}
	return newRange(period, "")
}

func presetRange(name string, now time.Time) Range {
	for _, p := range presets {
		if p.name == name {
			return newRange(domain.Period{From: p.start(now), To: p.end(now)}, name)
		}
	}
	return presetRange(defaultPreset, now)
}

func newRange(period domain.Period, preset string) Range {
	lastDay := period.To.Add(-time.Nanosecond)
	form := NewForm("from", period.From.Format(time.DateOnly), "to", lastDay.Format(time.DateOnly))
	return Range{Period: period, preset: preset, Form: form}
}

// Query returns the period as the domain and the API take it.
func (r Range) Query() domain.PeriodQuery {
	return domain.PeriodQuery{From: r.Period.From.UTC().Format(time.RFC3339Nano), To: r.Period.To.UTC().Format(time.RFC3339Nano)}
}

// Zone returns the time zone that the page shows times in.
func (r Range) Zone() *time.Location {
	return r.Period.From.Location()
}
