package domain_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain"
)

var eleven = time.Date(2026, time.November, 20, 11, 0, 0, 0, time.UTC)

// printedTimes are all 11:00 UTC on 20 November 2026, and some milliseconds.
var printedTimes = []struct {
	source, text string
	millis       int64
}{
	{"RFC 3339", "2026-11-20T16:30:00.123+05:30", 123},
	{"RFC 3339 in lower case", " 2026-11-20t11:00:00z\n", 0},
	{"Unix seconds", "1795172400", 0},
	{"Unix milliseconds", "1795172400123", 123},
	{"Unix microseconds", "1795172400123999", 123},
	{"Unix nanoseconds", "1795172400123999999", 123},
	{"Python time.time", "1795172400.001", 1},
	{"a float printed with 17 digits", "1795172400.1229999", 123},
	{"milliseconds with a fraction", "1795172400123.75", 123},
	{"Java double", "1.795172400123E9", 123},
	{"Go float", "1.795172400123e+12", 123},
	{"Bash EPOCHREALTIME in German", "1795172400,123456", 123},
	{"Go", "2026-11-20 11:00:00.123456789 +0000 UTC", 123},
	{"Go with a monotonic reading", "2026-11-20 05:00:00.123 -0600 CST m=+0.000012345", 123},
	{"Go in a zone with no name", "2026-11-20 08:00:00 -0300 -03 m=-1.5", 0},
	{"Python", "2026-11-20 11:00:00.123456+00:00", 123},
	{"Python strftime", "2026-11-20T07:30:00-0330", 0},
	{"JavaScript", "Fri Nov 20 2026 12:00:00 GMT+0100 (Central European Standard Time)", 0},
	{"JavaScript in Japanese", "Fri Nov 20 2026 20:00:00 GMT+0900 (日本標準時)", 0},
	{"Ruby", "2026-11-20 03:00:00 -0800", 0},
	{"Ruby in UTC", "2026-11-20 11:00:00 UTC", 0},
	{"Rails", "Fri, 20 Nov 2026 16:30:00.123000000 IST +05:30", 123},
	{"Java ZonedDateTime", "2026-11-20T12:00+01:00[Europe/Paris]", 0},
	{"Java ZonedDateTime in UTC", "2026-11-20T11:00:00.123Z[Etc/UTC]", 123},
	{"Java Date", "Fri Nov 20 12:00:00 CET 2026", 0},
	{"Java Date with an offset", "Fri Nov 20 13:00:00 GMT+02:00 2026", 0},
	{"Rust chrono", "2026-11-20 11:00:00.123456789 UTC", 123},
	{"Rust time", "2026-11-20 6:00:00.0 -05:00:00", 0},
	{"PHP DATE_COOKIE", "Friday, 20-Nov-2026 11:00:00 UTC", 0},
	{".NET round trip", "2026-11-20T11:00:00.1230000+00:00", 123},
	{".NET universal", "2026-11-20 11:00:00Z", 0},
	{".NET in the United States", "11/20/2026 1:00:00\u202fPM +02:00", 0},
	{".NET in Germany", "20.11.2026 12:00:00 +01:00", 0},
	{"PostgreSQL", "2026-11-20 11:00:00.123456+00", 123},
	{"date", "Fri Nov 20 11:00:00 UTC 2026", 0},
	{"date in the United States", "Fri Nov 20 06:00:00 AM EST 2026", 0},
	{"date with the day first", "Fri 20 Nov 2026 08:00:00 PM JST", 0},
	{"date in Britain", "Fri 20 Nov 11:00:00 GMT 2026", 0},
	{"date in Brazil", "Fri Nov 20 08:00:00 -03 2026", 0},
	{"date -Ins", "2026-11-20T11:00:00,123456789+00:00", 123},
	{"git", "Fri Nov 20 12:00:00 2026 +0100", 0},
	{"RFC 1123", "Fri, 20 Nov 2026 11:00:00 GMT", 0},
	{"RFC 2822", "Sat, 21 Nov 2026 00:45:00 +1345", 0},
	{"RFC 2822 with a comment", "20 Nov 2026 03:00 -0800 (PST)", 0},
	{"ISO 8601 basic", "20261120T110000Z", 0},
	{"ISO 8601 basic with an offset", "20261120T103000,123-0030", 123},
}

func TestTimesAreReadAsProgramsPrintThem(t *testing.T) {
	tokyo, err := domain.LoadZone("Asia/Tokyo")
	require.NoError(t, err)

	for _, c := range printedTimes {
		t.Run(c.source, func(t *testing.T) {
			got, err := domain.ParseTime(c.text)
			require.NoError(t, err)
			assert.Equal(t, eleven.UnixMilli()+c.millis, got.UnixMilli())

			inZone, isDate, err := domain.ParseTimeIn(c.text, tokyo)
			require.NoError(t, err)
			assert.False(t, isDate)
			assert.Equal(t, got.UTC(), inZone.UTC())
		})
	}
}

func TestATimeIsNeverGuessed(t *testing.T) {
	for cause, texts := range map[string][]string{
		"has no UTC offset": {
			"2026-11-20T11:00:00", "2026-11-20 11:00:00.123456", "20261120T110000", "Fri Nov 20 11:00:00 2026", "11/20/2026 11:00:00 AM",
		},
		"abbreviation CST":         {"Fri Nov 20 05:00:00 CST 2026"},
		"abbreviation IST":         {"2026-11-20 16:30:00 IST"},
		"abbreviation AMT":         {"2026-11-20 07:00:00 AMT"},
		"day first or month first": {"11/12/2026 11:00:00 AM +00:00"},
		"not a Unix time": {
			"0", "300", "300000", "86400000", "20261120", "202611201100", "20261120110000", "20261120110000123",
			"-1795172400", "639307692000000000", "1e999",
		},
		"must be an RFC 3339 time": {
			"", "soon", "true", "NaN", "0x6B0028B0", "2026-11-20", "11:00:00Z", "2026-02-30T11:00:00Z", "2026-11-20T25:00:00Z",
			"2026-11-20 11:00:00 +25:00", "2026-11-20 11:00:00 EST+5", "2026-11-20T11:00:00 01:00", "2026-11-20T12:00[Europe/Paris]",
			"Nov 20 11:00:00 UTC", strings.Repeat("9", 1000),
		},
	} {
		for _, text := range texts {
			_, err := domain.ParseTime(text)
			assert.ErrorContains(t, err, cause, text)
		}
	}
}

func TestATypedTimeIsInTheGivenZoneUnlessItStatesOne(t *testing.T) {
	tokyo, err := domain.LoadZone("Asia/Tokyo")
	require.NoError(t, err)

	for _, text := range []string{
		"2026-11-20T20:00", "2026-11-20 8:00 pm", "Fri Nov 20 20:00:00 2026",
		// In these a query string has turned the plus into a space.
		"2026-11-20T16:30:00 05:30", "2026-11-20 12:00:00  0100 CET", "Fri Nov 20 2026 12:00:00 GMT 0100 (CET)",
	} {
		got, _, err := domain.ParseTimeIn(text, tokyo)
		require.NoError(t, err, text)
		assert.Equal(t, eleven, got.UTC(), text)
	}

	for text, cause := range map[string]string{
		"2026-11-20 11:00 CST":           "abbreviation CST",
		"2026-11-20T12:00[Europe/Paris]": "must be a date",
		"20261120":                       "must be a date",
		"11/20/2026 11:00":               "year first",
	} {
		_, _, err := domain.ParseTimeIn(text, tokyo)
		assert.ErrorContains(t, err, cause, text)
	}
}
