package domain

import (
	"strings"
	"time"
)

const (
	defaultPeriodDays = 30
	// MaxPeriodYears is the most that a report can cover.
	MaxPeriodYears = 5
	// A period that ends within these years can be written as JSON, which needs four digits.
	firstYear = 1970
	lastYear  = 2999
)

// Period is the span of a report: From is included and To is not. Both are in the zone it is read in.
type Period struct {
	From time.Time
	To   time.Time
}

// PeriodQuery is a period as a caller writes it. Any field may be empty.
type PeriodQuery struct {
	From string `json:"from" query:"from"`
	To   string `json:"to"   query:"to"`
	Zone string `json:"tz"   query:"tz"`
}

// Resolve reads the query in its own zone, or else in zone. Dates are included at both ends.
// Without an end the period runs through today, and without a start it covers 30 days.
func (q PeriodQuery) Resolve(zone *time.Location, now time.Time) (Period, error) {
	if strings.TrimSpace(q.Zone) != "" {
		named, err := LoadZone(q.Zone)
		if err != nil {
			return Period{}, Invalid("tz", "%v", err)
		}
		zone = named
	}

	var problems FieldErrors
	period := Period{To: DayOffset(now.In(zone), 1)}
	if strings.TrimSpace(q.To) != "" {
		to, isDate, err := ParseTimeIn(q.To, zone)
		if err != nil {
			problems.Add("to", "%v", err)
		}
		period.To = to.In(zone)
		if isDate {
			period.To = DayOffset(period.To, 1)
		}
		if err == nil && (to.Year() < firstYear || to.Year() > lastYear) {
			problems.Add("to", "must be in the years %d to %d", firstYear, lastYear)
		}
	}
	period.From = period.To.AddDate(0, 0, -defaultPeriodDays)
	if strings.TrimSpace(q.From) != "" {
		from, _, err := ParseTimeIn(q.From, zone)
		if err != nil {
			problems.Add("from", "%v", err)
		}
		period.From = from.In(zone)
	}

	switch {
	case len(problems) > 0:
		return Period{}, problems.Err()
	case !period.From.Before(period.To):
		return Period{}, Invalid("from", "must come before the end of the period")
	case period.To.After(period.From.AddDate(MaxPeriodYears, 0, 1)):
		return Period{}, Invalid("from", "a period covers at most %d years; choose a later start", MaxPeriodYears)
	}
	return period, nil
}

// Contains reports whether t is in the period.
func (p Period) Contains(t time.Time) bool {
	return !t.Before(p.From) && t.Before(p.To)
}

// Previous returns the period that p is compared with: as many whole months or days just before it,
// or else the same length of time.
func (p Period) Previous() Period {
	previous := Period{From: p.From.Add(-p.To.Sub(p.From)), To: p.From}
	switch {
	case p.From.Equal(MonthOffset(p.From, 0)) && p.To.Equal(MonthOffset(p.To, 0)):
		months := (p.To.Year()-p.From.Year())*12 + int(p.To.Month()-p.From.Month())
		previous.From = MonthOffset(p.From, -months)
	case p.From.Equal(DayOffset(p.From, 0)) && p.To.Equal(DayOffset(p.To, 0)):
		const day = 24 * time.Hour
		previous.From = DayOffset(p.From, -int(p.To.Sub(p.From).Round(day)/day))
	}
	return previous
}

// ComparedWith is Previous, shortened to the time that has elapsed in p, so that a morning is not compared with a whole day.
func (p Period) ComparedWith(now time.Time) Period {
	previous := p.Previous()
	end := previous.From.Add(now.Sub(p.From) + time.Millisecond)
	if p.Contains(now) && end.Before(previous.To) {
		previous.To = end
	}
	return previous
}

// Step is the width of a series' buckets.
type Step string

// The steps of a series.
const (
	StepHour  Step = "hour"
	StepDay   Step = "day"
	StepMonth Step = "month"
)

// Step returns the bucket width that suits the period.
func (p Period) Step() Step {
	// Each bound has an hour to spare for a clock change.
	hours := p.To.Sub(p.From).Hours()
	switch {
	case hours <= 2*24+1:
		return StepHour
	case hours <= 92*24+1:
		return StepDay
	default:
		return StepMonth
	}
}

// Buckets cuts the period at its zone's hours, days or months, with no gap or overlap.
// The first and last are partial if the period starts or ends inside one.
func (p Period) Buckets() []Period {
	var buckets []Period
	step := p.Step()
	for from := p.From; from.Before(p.To); {
		to := step.next(from)
		if to.After(p.To) {
			to = p.To
		}
		buckets = append(buckets, Period{From: from, To: to})
		from = to
	}
	return buckets
}

func (s Step) next(t time.Time) time.Time {
	switch s {
	case StepHour:
		// Hours follow the wall clock, because some zones are a fraction of an hour from UTC.
		return t.Truncate(time.Minute).Add(time.Duration(60-t.Minute()) * time.Minute)
	case StepDay:
		return DayOffset(t, 1)
	default:
		return MonthOffset(t, 1)
	}
}
