package domain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain"
)

var now = time.Date(2026, 6, 15, 10, 30, 0, 0, time.UTC)

func resolve(t *testing.T, from, to, zone string) domain.Period {
	t.Helper()
	period, err := domain.PeriodQuery{From: from, To: to, Zone: zone}.Resolve(time.UTC, now)
	require.NoError(t, err)
	return period
}

func span(p domain.Period) string {
	return p.From.Format(time.RFC3339) + " " + p.To.Format(time.RFC3339)
}

func TestPeriodsAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct{ from, to, zone, want string }{
		{"", "", "", "2026-05-17T00:00:00Z 2026-06-16T00:00:00Z"},
		{"2026-03-01", "2026-03-01", "", "2026-03-01T00:00:00Z 2026-03-02T00:00:00Z"},
		{" 2026/3/1 ", "mar 31, 2026", "europe/berlin", "2026-03-01T00:00:00+01:00 2026-04-01T00:00:00+02:00"},
		{"2026-03-01t08:00:00z", "2026-03-01 12:00:00+02:00", "", "2026-03-01T08:00:00Z 2026-03-01T10:00:00Z"},
		{"2026-03-01T08:00:00 02:00", "2026-03-01T20:00", "Asia/Tokyo", "2026-03-01T15:00:00+09:00 2026-03-01T20:00:00+09:00"},
		{"2026-09-06", "2026-09-06", "America/Santiago", "2026-09-06T01:00:00-03:00 2026-09-07T00:00:00-03:00"},
		{"2021-01-01", "2025-12-31", "utc", "2021-01-01T00:00:00Z 2026-01-01T00:00:00Z"},
	} {
		require.Equal(t, test.want, span(resolve(t, test.from, test.to, test.zone)))
	}
}

func TestABadPeriodNamesItsCause(t *testing.T) {
	for want, query := range map[string]domain.PeriodQuery{
		"from: could be day first": {From: "01/02/2026"},
		"to: must be a date":       {To: "2026-02-30"},
		"from: must come before":   {From: "2026-03-02", To: "2026-03-01"},
		"at most 5 years":          {From: "2020-01-01", To: "2026-01-01"},
		"tz: must be an IANA":      {Zone: "Local"},
	} {
		_, err := query.Resolve(time.UTC, now)
		require.ErrorContains(t, err, want)
		require.Equal(t, domain.CodeInvalid, domain.CodeOf(err))
	}
}

func TestBucketsFollowTheClock(t *testing.T) {
	for _, test := range []struct {
		from, to, zone string
		count          int
	}{
		{"2026-03-29", "2026-03-29", "Europe/Berlin", 23},
		{"2026-10-25", "2026-10-25", "Europe/Berlin", 25},
		{"2026-04-05", "2026-04-05", "Australia/Lord_Howe", 25},
		{"2026-06-01T00:00:00Z", "2026-06-01T02:00:00Z", "Asia/Kathmandu", 3},
		{"2026-09-01", "2026-09-30", "America/Santiago", 30},
		{"2026-10-20", "2026-11-05", "America/Havana", 17},
		{"2025-01-31", "2026-01-15", "America/New_York", 13},
	} {
		period := resolve(t, test.from, test.to, test.zone)
		buckets := period.Buckets()
		require.Len(t, buckets, test.count, test)
		at := period.From
		for _, bucket := range buckets {
			require.True(t, bucket.From.Equal(at) && bucket.To.After(at), test)
			at = bucket.To
		}
		require.True(t, at.Equal(period.To), test)
	}
}

func TestThePreviousPeriodIsOfTheSameKind(t *testing.T) {
	require.Equal(t, "2026-02-01T00:00:00Z 2026-03-01T00:00:00Z", span(resolve(t, "2026-03-01", "2026-03-31", "").Previous()))
	require.Equal(t, "2026-03-23T00:00:00+01:00 2026-03-30T00:00:00+02:00", span(resolve(t, "2026-03-30", "2026-04-05", "Europe/Berlin").Previous()))
	require.Equal(t, "2026-03-01T06:00:00Z 2026-03-01T08:00:00Z", span(resolve(t, "2026-03-01T08:00:00Z", "2026-03-01T10:00:00Z", "").Previous()))
}
