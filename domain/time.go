package domain

import "time"

// Clock tells the time. Services take one so that tests and the demo can set it.
type Clock func() time.Time

// CeilMillis returns the first Unix millisecond that is not before t.
// Times are stored to the millisecond, so that is where a period begins or ends.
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

// Earlier is min for times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later is max for times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
