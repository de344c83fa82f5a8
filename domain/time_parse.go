package domain

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "Jan 2, 2006", "January 2, 2006",
	}
	// Go reads a fraction after the seconds, with a point or a comma, though a layout does not show one.
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}

	// Every printed time is a date, a clock and a zone, in that order, except that some put the year after the clock.
	dateClockZone = regexp.MustCompile(`^(.+?),?[T ](\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M\b)?)(.*)$`)
	yearAfterZone = regexp.MustCompile(`^( \S+)? (\d{4})( \S+)?$`)
	fourDigits    = regexp.MustCompile(`\d{4}`)
	isoBasic      = regexp.MustCompile(`^(\d{4})-?(\d\d)-?(\d\d)T(\d\d)(\d\d)(\d\d)`)
	weekday       = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? `)
	yearLast      = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})[-/.](\d{2,4})\b`)

	// zoneRemark is what may follow a zone: Go's monotonic reading, JavaScript's long name or Java's region.
	zoneRemark = regexp.MustCompile(`\b ?(?:M=\S+|\(.*\)|\[.*\])$`)
	// An offset may have a name before or after it, as in "GMT+0100", "CET +01:00" and "+0100 CET".
	utcOffset    = regexp.MustCompile(`^(?:GMT|UTC|[A-Z]+ )?([+-])(1[0-8]|0?\d)(?::?([0-5]\d))?(?::00)?(?: [A-Z]+| [+-]\d+)?$`)
	abbreviation = regexp.MustCompile(`^[A-Z]{2,5}$`)
	// An unescaped "+" in a query string arrives as a space.
	lostPlus = regexp.MustCompile(`^(GMT|UTC)? ?(\d\d)`)

	errNoOffset  = errors.New("has no UTC offset; end it with Z or one such as +02:00")
	errAmbiguous = errors.New("could be day first or month first; write it year first, as in 2026-03-31")
	errNotATime  = errors.New("must be an RFC 3339 time, such as 2026-03-31T09:00:00Z, or a Unix time, such as 1774947600")
	errNotADate  = errors.New("must be a date such as 2026-03-31, or an RFC 3339 time such as 2026-03-31T09:00:00Z")
)

// hoursByAbbreviation holds common zone abbreviations that mean the same offset everywhere. It leaves out those that do not,
// such as CST, IST, BST and PST (also Manila's), and their summer names, so that a sender does not work for half of the year.
var hoursByAbbreviation = map[string]int{
	"Z": 0, "UT": 0, "UTC": 0, "GMT": 0,
	"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "SAST": 2, "MSK": 3,
	"HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
	"EST": -5, "EDT": -4, "MST": -7, "MDT": -6,
}

// ParseTime reads an instant as programs print one: a Unix time, or a date and a time of day that state their offset.
// It never guesses a zone. Its error reads well after a field's name.
func ParseTime(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}

	text = normalizeTime(text)
	if decimalNumber.MatchString(text) {
		return parseUnixTime(text)
	}
	parts, ok := splitTime(text)
	if !ok {
		return time.Time{}, errNotATime
	}
	return parts.parse(nil)
}

// ParseTimeIn reads what ParseTime does, and also a date or a time with no offset, which it takes to be in zone.
// A date gives the start of that day, and isDate.
func ParseTimeIn(text string, zone *time.Location) (t time.Time, isDate bool, err error) {
	text = normalizeTime(text)
	if day, ok := parseAny(dateLayouts, text); ok {
		return StartOfDay(day.Year(), day.Month(), day.Day(), zone), true, nil
	}

	parts, hasClock := splitTime(text)
	switch {
	case yearLast.MatchString(text) && parts.zone == "":
		err = errAmbiguous
	case hasClock:
		parts.zone = lostPlus.ReplaceAllString(parts.zone, "$1+$2")
		t, err = parts.parse(zone)
	default:
		t, err = ParseTime(text)
	}
	if errors.Is(err, errNotATime) || errors.Is(err, errNotAUnixTime) {
		err = errNotADate
	}
	return t, false, err
}

// normalizeTime gives upper case, single spaces, no day of the week, and ISO 8601's extended format for its basic one.
func normalizeTime(text string) string {
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	text = weekday.ReplaceAllString(text, "")
	return isoBasic.ReplaceAllString(text, "$1-$2-${3}T$4:$5:$6")
}

// timeParts is a printed time, cut up but not yet read.
type timeParts struct {
	date, clock, zone string
}

func splitTime(text string) (timeParts, bool) {
	match := dateClockZone.FindStringSubmatch(text)
	if match == nil {
		return timeParts{}, false
	}
	parts := timeParts{date: match[1], clock: strings.ReplaceAll(match[2], " ", ""), zone: match[3]}

	late := yearAfterZone.FindStringSubmatch(parts.zone)
	if late != nil && !fourDigits.MatchString(parts.date) {
		parts.date += " " + late[2]
		parts.zone = late[1] + late[3]
	}
	parts.zone = zoneRemark.ReplaceAllString(strings.TrimSpace(parts.zone), "")
	return parts, true
}

// parse reads a time that states no zone in fallback, or refuses it if fallback is nil.
func (p timeParts) parse(fallback *time.Location) (time.Time, error) {
	day, err := parseDate(p.date)
	if err != nil {
		return time.Time{}, err
	}
	clock, ok := parseAny(clockLayouts, p.clock)
	if !ok {
		return time.Time{}, errNotATime
	}

	zone := fallback
	if p.zone != "" || fallback == nil {
		zone, err = parseOffset(p.zone)
		if err != nil {
			return time.Time{}, err
		}
	}
	return time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), zone), nil
}

// parseDate accepts the year last, as .NET prints it, only where the day and the month cannot be mistaken for each other.
func parseDate(text string) (time.Time, error) {
	if day, ok := parseAny(dateLayouts, text); ok {
		return day, nil
	}

	text = yearLast.ReplaceAllString(text, "$1/$2/$3")
	monthFirst, canBeMonthFirst := parseAny([]string{"1/2/2006"}, text)
	dayFirst, canBeDayFirst := parseAny([]string{"2/1/2006"}, text)
	switch {
	case !canBeMonthFirst && !canBeDayFirst:
		return time.Time{}, errNotATime
	case !canBeMonthFirst:
		return dayFirst, nil
	case !canBeDayFirst, monthFirst.Equal(dayFirst):
		return monthFirst, nil
	default:
		return time.Time{}, errAmbiguous
	}
}

// parseOffset does not use time.Parse, which reads an abbreviation by the host's zone, and one that it does not know as UTC.
func parseOffset(text string) (*time.Location, error) {
	if hours, ok := hoursByAbbreviation[text]; ok {
		return fixedZone(hours * 60), nil
	}

	match := utcOffset.FindStringSubmatch(text)
	switch {
	case text == "":
		return nil, errNoOffset
	case abbreviation.MatchString(text):
		return nil, fmt.Errorf("has the zone abbreviation %s, which can be ambiguous; write Z or an offset such as +02:00 instead", text)
	case match == nil:
		return nil, errNotATime
	}

	// The pattern matched only digits, and minutes that are absent are zero.
	hours, _ := strconv.Atoi(match[1] + match[2])
	minutes, _ := strconv.Atoi(match[1] + match[3])
	return fixedZone(hours*60 + minutes), nil
}

func fixedZone(minutesEast int) *time.Location {
	if minutesEast == 0 {
		return time.UTC
	}
	return time.FixedZone("", minutesEast*60)
}

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
