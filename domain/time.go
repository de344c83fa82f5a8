package domain

import (
	"errors"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // zones must not depend on the host
)

// Clock tells the time. Services take one so that tests and the demo can set it.
type Clock func() time.Time

var (
	offsetLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00"}
	localLayouts  = []string{"2006-01-02T15:04:05", "2006-01-02T15:04"}
	dateLayouts   = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"}

	yearLast = regexp.MustCompile(`^\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}\b`)

	errNoOffset  = errors.New("has no UTC offset; end it with Z or one such as +02:00")
	errAmbiguous = errors.New("could be day first or month first; write it year first, as in 2026-03-31")
	errNotATime  = errors.New("must be an RFC 3339 time, such as 2026-03-31T09:00:00Z")
	errNotADate  = errors.New("must be a date such as 2026-03-31, or an RFC 3339 time such as 2026-03-31T09:00:00Z")
)

// ParseTime reads a time that states its offset. Its error reads well after a field's name.
func ParseTime(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	text = normalizeTime(text)
	if t, ok := parseAny(offsetLayouts, text, time.UTC); ok {
		return t, nil
	}
	if _, ok := parseAny(localLayouts, text, time.UTC); ok {
		return time.Time{}, errNoOffset
	}
	return time.Time{}, errNotATime
}

// ParseTimeIn reads a time or a date as people type one, in zone unless it states an offset.
// A date gives the start of that day, and isDate.
func ParseTimeIn(text string, zone *time.Location) (t time.Time, isDate bool, err error) {
	text = strings.TrimSpace(text)
	if day, ok := parseAny(dateLayouts, text, time.UTC); ok {
		return StartOfDay(day.Year(), day.Month(), day.Day(), zone), true, nil
	}
	// An unescaped "+" in a query string arrives as a space.
	normalized := strings.Replace(normalizeTime(text), " ", "+", 1)
	if t, ok := parseAny(offsetLayouts, normalized, time.UTC); ok {
		return t, false, nil
	}
	if t, ok := parseAny(localLayouts, normalized, zone); ok {
		return t, false, nil
	}
	if yearLast.MatchString(text) {
		return time.Time{}, false, errAmbiguous
	}
	return time.Time{}, false, errNotADate
}

// normalizeTime rewrites the spellings that RFC 3339 allows and Go does not: lower case, and a space for the T.
func normalizeTime(text string) string {
	text = strings.ToUpper(strings.TrimSpace(text))
	const at = len(time.DateOnly)
	if len(text) > at && text[at] == ' ' {
		return text[:at] + "T" + text[at+1:]
	}
	return text
}

func parseAny(layouts []string, text string, zone *time.Location) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// CeilMillis returns the first Unix millisecond that is not before t. Times are stored to the millisecond, so that is where a period begins or ends.
func CeilMillis(t time.Time) int64 {
	return t.Add(time.Millisecond - 1).UnixMilli()
}

// StartOfDay returns the first instant of a day, which may overflow its month as in time.Date.
// That is not always time.Date's midnight: some zones skip or repeat it when the clocks change.
func StartOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	want := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Day()
	t := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if t.Day() != want {
		_, change := t.ZoneBounds()
		return change
	}
	earlier := t.Add(-time.Hour)
	if earlier.Day() == want {
		return earlier
	}
	return t
}

// DayOffset returns the start of the day that is days after t's, in t's zone.
func DayOffset(t time.Time, days int) time.Time {
	return StartOfDay(t.Year(), t.Month(), t.Day()+days, t.Location())
}

// MonthOffset returns the start of the month that is months after t's, in t's zone.
func MonthOffset(t time.Time, months int) time.Time {
	return StartOfDay(t.Year(), t.Month()+time.Month(months), 1, t.Location())
}
