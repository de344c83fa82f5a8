// Package format writes figures and times the one way that every page shows them.
package format

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// None stands for a figure that is not known.
const None = "—"

var english = message.NewPrinter(language.English)

// Count writes a whole number with thousands separators.
func Count[N int | int64](n N) string {
	return english.Sprint(n)
}

// Plural writes a count with its noun: "1 job", "1,200 jobs".
func Plural[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Count(n) + " " + many
}

// Percent writes a ratio to at most one decimal, and never rounds a fraction to 0% or 100%.
func Percent(ratio float64) string {
	percent := ratio * 100
	switch {
	case percent > 0 && percent < 0.05:
		return "<0.1%"
	case percent >= 99.95 && percent < 100:
		return ">99.9%"
	default:
		return strings.TrimSuffix(english.Sprintf("%.1f", percent), ".0") + "%"
	}
}

// Seconds writes a length of time in its two largest units.
func Seconds(seconds float64) string {
	whole := int64(math.Round(seconds))
	switch {
	case seconds > 0 && seconds < 0.9995:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case seconds < 9.95:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", seconds), ".0") + " s"
	case whole < 60:
		return fmt.Sprintf("%d s", whole)
	case whole < 3600:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", whole/60, whole%60), " 0 s")
	case whole < 100*3600:
		return strings.TrimSuffix(fmt.Sprintf("%d h %d min", whole/3600, whole%3600/60), " 0 min")
	default:
		return Count((whole+1800)/3600) + " h"
	}
}

// Duration is Seconds for a time.Duration.
func Duration(d time.Duration) string {
	return Seconds(d.Seconds())
}

// Time writes a date and time in zone, which the page must name.
func Time(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("Jan 2, 2006, 15:04")
}

// Date writes a day in zone.
func Date(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("Jan 2, 2006")
}

// Sentence gives text a capital first letter and a final period.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	return strings.TrimSuffix(Capital(text), ".") + "."
}

// Capital gives text a capital first letter.
func Capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// Millis is Seconds for a number of milliseconds.
func Millis(ms float64) string {
	return Seconds(ms / 1000)
}

// Optional writes a value that may not be known.
func Optional[T any](value *T, write func(T) string) string {
	if value == nil {
		return None
	}
	return write(*value)
}
