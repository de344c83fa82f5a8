// Package billing is month end. It holds what its packages share:
//
//   - statements closes a month, and bills what has changed in earlier ones.
//   - bills keeps what providers charged.
//   - reconcile explains how those bills differ from AutoPilot's estimates.
//   - focus exports cost with the columns of the FinOps Foundation's format.
//
// All cost here is accrued.
package billing

import (
	"strings"
	"time"

	"autopilot/domain"
)

const (
	monthLayout = "2006-01"
	firstYear   = 1970
	lastYear    = 2999
)

// monthSpellings each have a year of four digits, so none is ambiguous.
var monthSpellings = []string{"2006-1", "2006/1", "2006.1", "1/2006", "1-2006", "1.2006", "January 2006", "Jan 2006", "Jan-2006"}

// Month is a month of the calendar, in no particular zone, written as 2026-11. Months sort as text.
type Month string

// MonthOf returns the month that a time is in, in its own zone.
func MonthOf(t time.Time) Month {
	return Month(t.Format(monthLayout))
}

// ParseMonth reads a month as people write one. If it cannot, it adds a problem with field.
func ParseMonth(field, text string, problems *domain.FieldErrors) Month {
	text = strings.Join(strings.Fields(text), " ")
	for _, layout := range monthSpellings {
		if t, err := time.Parse(layout, text); err == nil && t.Year() >= firstYear && t.Year() <= lastYear {
			return MonthOf(t)
		}
	}
	problems.Add(field, "must be a year and a month, such as 2026-11")
	return ""
}

// Start returns the month's first instant in a zone.
func (m Month) Start(zone *time.Location) time.Time {
	t, _ := time.Parse(monthLayout, string(m)) // every Month is made by this package
	return domain.StartOfDay(t.Year(), t.Month(), 1, zone)
}

// Period returns the month in a zone.
func (m Month) Period(zone *time.Location) domain.Period {
	return domain.Period{From: m.Start(zone), To: m.Add(1).Start(zone)}
}

// Add returns the month that is some months later.
func (m Month) Add(months int) Month {
	return MonthOf(m.Start(time.UTC).AddDate(0, months, 0))
}

// Name returns the month in words, such as "November 2026".
func (m Month) Name() string {
	return m.Start(time.UTC).Format("January 2006")
}
