package billfile

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing"
)

// dateOrder is how a file writes a date with the year last.
type dateOrder int

const (
	unknownOrder dateOrder = iota
	dayFirst
	monthFirst
)

const firstYear, lastYear = 2000, 2999

var (
	errNotADate      = errors.New("is not a date; write it, or format its column, like 2026-11-30")
	errNotAMonth     = errors.New("is not a month; write it like 2026-11")
	errAmbiguousDate = errors.New("could be day first or month first, and no other row says which; write it year first, like 2026-11-30")
	errYearFirst     = errors.New("may have its year first, going by the dates above it; write the whole year, like 2026-11-30")
	errMixedOrders   = errors.New("has its day and month in a different order from the dates above it")

	// The time of day and its offset are dropped: a charge belongs to the date that the bill gives.
	timeOfDay = regexp.MustCompile(`(?i),?[T ]\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)? ?(?:Z|UTC|GMT)? ?(?:[+-]\d\d(?::?\d\d)?)?$`)
	// A year of two digits is not taken after a dash, since 26-11-30 is as likely to have it first.
	yearLast = regexp.MustCompile(`^(\d\d?)[-/.] ?(\d\d?)(?:[-/.] ?(\d{4})|[/.](\d\d))$`)

	dayLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 Jan 06", "2 January 2006",
		"Jan 2, 2006", "Jan 2 2006", "January 2, 2006", "January 2 2006", "Monday, January 2, 2006", "Monday, 2 January 2006",
	}
)

func withoutTime(text string) string {
	return timeOfDay.ReplaceAllString(strings.Join(strings.Fields(text), " "), "")
}

// shortYears watches dates with a year of two digits, such as 26/11/03, for a sign that the year is their first number.
type shortYears struct {
	first []string // the three numbers of the first such date
	// areLast is true once the first number has changed, as a day or a month does.
	areLast bool
}

// check refuses a date that would be the first one's day in another year, with no other day between them.
func (s *shortYears) check(text string) error {
	parts := yearLast.FindStringSubmatch(withoutTime(text))
	switch {
	case s.areLast, parts == nil, parts[4] == "":
	case s.first == nil:
		s.first = []string{parts[1], parts[2], parts[4]}
		s.areLast = len(parts[1]) < 2 || parts[1] < "20" // no bill is from before 2020
	case parts[1] != s.first[0]:
		s.areLast = true
	case parts[4] != s.first[2] && parts[2] == s.first[1]:
		return errYearFirst
	}
	return nil
}

// readings returns the days that text can mean, by the order that each takes.
func readings(text string) map[dateOrder]time.Time {
	text = withoutTime(text)
	days := map[dateOrder]time.Time{}
	try := func(order dateOrder, layout, text string) {
		if day, err := time.Parse(layout, text); err == nil && day.Year() >= firstYear && day.Year() <= lastYear {
			days[order] = day
		}
	}

	parts := yearLast.FindStringSubmatch(text)
	if parts == nil {
		for i := 0; i < len(dayLayouts) && len(days) == 0; i++ {
			try(unknownOrder, dayLayouts[i], text)
		}
		return days
	}

	year := parts[3]
	if year == "" {
		year = "20" + parts[4]
	}
	text = parts[1] + " " + parts[2] + " " + year
	if strings.TrimLeft(parts[1], "0") == strings.TrimLeft(parts[2], "0") {
		try(unknownOrder, "2 1 2006", text)
		return days
	}
	try(dayFirst, "2 1 2006", text)
	try(monthFirst, "1 2 2006", text)
	return days
}

// parseDay returns a midnight in UTC, and learns the file's order if the text can be read in only one.
func (n *notation) parseDay(text string) (time.Time, error) {
	days := readings(text)
	if len(days) == 0 {
		return time.Time{}, errNotADate
	}
	if err := n.shortYears.check(text); err != nil {
		return time.Time{}, err
	}
	if day, found := days[unknownOrder]; found {
		return day, nil
	}

	if n.order == unknownOrder {
		if len(days) > 1 {
			return time.Time{}, errAmbiguousDate
		}
		for order := range days {
			n.order = order
		}
	}
	day, found := days[n.order]
	if !found {
		return time.Time{}, errMixedOrders
	}
	return day, nil
}

// parseMonth reads a month that is written with its whole year and no day.
func parseMonth(text string) (time.Time, bool) {
	var problems domain.FieldErrors
	month := billing.ParseMonth("", text, &problems)
	if len(problems) > 0 {
		return time.Time{}, false
	}
	first := month.Start(time.UTC)
	return first, first.Year() >= firstYear
}

// parseMonthCell also reads what a spreadsheet makes of 2026-11: Nov-26, or a date on the first of the month.
func parseMonthCell(text string) (time.Time, error) {
	if first, ok := parseMonth(text); ok {
		return first, nil
	}
	if first, err := time.Parse("Jan-06", text); err == nil && first.Year() >= firstYear {
		return first, nil
	}
	for _, day := range readings(text) {
		if day.Day() == 1 {
			return day, nil
		}
	}
	return time.Time{}, errNotAMonth
}
