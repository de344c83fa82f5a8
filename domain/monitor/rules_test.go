package monitor

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

func TestWhenARunIsForgotten(t *testing.T) {
	runs := func(count int, length time.Duration) []time.Duration {
		return slices.Repeat([]time.Duration{length}, count)
	}
	for name, c := range map[string]struct {
		peers []time.Duration
		limit time.Duration
	}{
		"too few peers":            {runs(19, time.Minute), 0},
		"short peers":              {runs(20, time.Minute), 2 * time.Hour},
		"long peers":               {runs(20, time.Hour), 10 * time.Hour},
		"a few are always long":    {slices.Concat(runs(5, 8*time.Hour), runs(95, time.Minute)), 16 * time.Hour},
		"one was forgotten before": {slices.Concat(runs(1, 90*time.Hour), runs(30, time.Minute)), 2 * time.Hour},
	} {
		n := normOf(c.peers)
		assert.False(t, n.isExceededBy(c.limit-time.Second), name)
		assert.Equal(t, c.limit > 0, n.isExceededBy(c.limit), name)
	}
}

func TestWhenASourceIsSilent(t *testing.T) {
	always := func(time.Time) bool { return true }
	const never = -1
	for name, c := range map[string]struct {
		reports func(time.Time) bool
		// stopsAt and want are hours after the first Monday's midnight.
		stopsAt, want int
	}{
		"around the clock":             {always, 10 * 24, 10*24 + 3},
		"after three days":             {always, 3 * 24, 3*24 + 3},
		"after one day":                {always, 24, never},
		"before its first weekend":     {always, 5 * 24, 7*24 + 3},
		"office hours, at 11:00":       {isOfficeHour, 9*24 + 11, 9*24 + 14},
		"office hours, on Friday":      {isOfficeHour, 11*24 + 18, 14*24 + 12},
		"office hours, never stopping": {isOfficeHour, 40 * 24, never},
		"Sunday to Thursday, never stopping": {
			func(at time.Time) bool { return at.Weekday() < time.Friday && at.Hour() >= 9 && at.Hour() < 18 }, 42 * 24, never,
		},
		"a nightly job":     {func(at time.Time) bool { return at.Hour() == 3 }, 14 * 24, 16*24 + 4},
		"a nightly UTC job": {func(at time.Time) bool { return at.UTC().Hour() == 3 }, 42 * 24, never},
		"now and then":      {func(at time.Time) bool { return at.Unix()/3600%7 == 0 }, 20 * 24, never},
	} {
		berlin := zone(t, "Europe/Berlin")
		var r rhythm
		got := never
		// Counting hours on the wall clock keeps the table readable across the clock change.
		start := time.Date(2026, 10, firstMonday.Day(), 0, 0, 0, 0, berlin)
		for now := start; got == never && now.Before(start.AddDate(0, 0, 42)); now = now.Add(time.Hour) {
			n := (now.YearDay()-start.YearDay())*24 + now.Hour()
			if r.isSilent(now, berlin) {
				got = n
			}
			if n < c.stopsAt && c.reports(now) {
				r = slices.Insert(r, 0, now.UTC())
			}
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestWhenASourceIsRefused(t *testing.T) {
	ago := func(minutes int) time.Time { return firstMonday.Add(-time.Duration(minutes) * time.Minute) }
	for name, c := range map[string]struct {
		refusals []int
		accepted int
		want     bool
	}{
		"three minutes":           {[]int{0, 1, 2}, 3, true},
		"two minutes":             {[]int{0, 1}, 3, false},
		"one accepted in between": {[]int{0, 1, 5}, 3, false},
		"strays through a night":  {[]int{0, 100, 200}, 300, false},
		"since last evening":      {[]int{700, 710, 720}, 800, true},
		"given up days ago":       {[]int{3000, 3001, 3002}, 4000, false},
	} {
		assert.Equal(t, c.want, isRefused(domain.Map(c.refusals, ago), ago(c.accepted), firstMonday), name)
	}
}

func TestWhenAProviderIsFailing(t *testing.T) {
	for _, c := range []struct {
		started, failed int
		want            bool
	}{{0, 4, false}, {0, 5, true}, {5, 5, true}, {6, 5, false}, {1000, 50, false}} {
		attempts := sandbox.Attempts{Started: c.started, Failed: map[sandbox.FailureClass]int{"quota": c.failed - 1, "other": 1}}
		assert.Equal(t, c.want, isFailing(attempts), "%+v", c)
	}
}

func TestWhenACIProviderIsAtALimit(t *testing.T) {
	used := routing.Usage{Concurrent: 4, LastHour: 10, Today: pricing.USD(9.6), Month: pricing.USD(80)}
	for name, c := range map[string]struct {
		limits settings.Limits
		want   []routing.Verdict
	}{
		"no limits":  {},
		"turned off": {limits: settings.Limits{MaxConcurrent: new(int64(0))}},
		"room left":  {limits: settings.Limits{MaxConcurrent: new(int64(5)), MaxPerHour: new(int64(11)), MonthlyCap: new(pricing.USD(100))}},
		"full": {
			settings.Limits{MaxConcurrent: new(int64(4)), MaxPerHour: new(int64(10)), DailyCap: new(pricing.USD(10)), MonthlyCap: new(pricing.USD(80))},
			[]routing.Verdict{routing.AtMaxConcurrent, routing.AtMaxPerHour, routing.AtDailyCap, routing.AtMonthlyCap},
		},
	} {
		assert.Equal(t, c.want, ciProblems(routing.ProviderLoad{Limits: c.limits, Usage: used}), name)
	}
}

func TestWhenAnEpisodeIsNew(t *testing.T) {
	for name, c := range map[string]struct {
		age, unseen time.Duration
		hourly      float64
		want        bool
	}{
		"all night":             {10 * time.Hour, time.Minute, 3, false},
		"after a lull":          {10 * time.Hour, time.Hour, 2, false},
		"after it ended":        {10 * time.Hour, 61 * time.Minute, 2, true},
		"doubled":               {time.Hour, time.Minute, 4, true},
		"doubled straight away": {10 * time.Minute, time.Minute, 40, false},
	} {
		now := firstMonday
		last := Episode{StartedAt: now.Add(-c.age), SeenAt: now.Add(-c.unseen), Hourly: 2 * pricing.Dollar}
		episode := condition{gap: time.Hour, hourly: pricing.USD(c.hourly)}.after(last, now)
		assert.Equal(t, c.want, episode.StartedAt.Equal(now), name)
	}
}
