package format

import "time"

// Day writes a day that is stored as text, such as 2026-11-27, the way that Date does. Other text is returned as it is.
func Day(text string) string {
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return text
	}
	return Date(day, time.UTC)
}
