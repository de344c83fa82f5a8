package monitor

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// firstMonday is three weeks before New York's clocks go back, and two before Berlin's.
var firstMonday = time.Date(2026, 10, 12, 0, 0, 0, 0, time.UTC)

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	loaded, err := time.LoadLocation(name)
	require.NoError(t, err)
	return loaded
}

func when(holds bool, dollars float64) float64 {
	if holds {
		return dollars
	}
	return 0
}

func isOfficeHour(at time.Time) bool {
	return !isWeekend(at) && at.Hour() >= 9 && at.Hour() < 18
}

// spikesIn judges each hour of five noisy weeks, and returns the numbers of those that are spikes.
func spikesIn(t *testing.T, first time.Time, dollars func(at time.Time, n int) float64) []int {
	t.Helper()
	noise := rand.New(rand.NewPCG(1, 2))
	all := hourlyCosts{}
	var spikes []int
	for n := range 35 * 24 {
		hour := first.Add(time.Duration(n) * time.Hour)
		require.True(t, hourOf(hour.Add(59*time.Minute)).Equal(hour))
		all[hour.Unix()] = pricing.USD(dollars(hour, n) * (0.7 + 0.6*noise.Float64()))

		rule := spikeRule{hour: hour, first: first}
		if !rule.canJudge() {
			continue
		}
		read := hourlyCosts{}
		for _, period := range rule.history() {
			read[period.From.Unix()] = all[period.From.Unix()]
		}
		if all[hour.Unix()] >= rule.baseline(read).threshold {
			spikes = append(spikes, n)
		}
	}
	return spikes
}

func TestWhichHoursAreSpikes(t *testing.T) {
	office := func(at time.Time, _ int) float64 { return 2 + when(isOfficeHour(at), 80) }
	for name, c := range map[string]struct {
		startDay int // after firstMonday
		// dollars is given the hour, and how many hours came before it.
		dollars func(at time.Time, n int) float64
		want    []int
	}{
		"office hours":                    {dollars: office},
		"office hours, begun on Saturday": {startDay: 5, dollars: office},
		"a nightly batch":                 {dollars: func(at time.Time, _ int) float64 { return 5 + when(at.Hour() == 3, 400) }},
		"a batch that ignores the clock change": {
			dollars: func(at time.Time, _ int) float64 { return 5 + when(at.UTC().Hour() == 7, 400) },
		},
		"a batch that is an hour late on some nights": {
			dollars: func(at time.Time, _ int) float64 { return 5 + when(at.Hour() == 3+at.YearDay()%5/4, 400) },
		},
		"a batch every other night": {dollars: func(at time.Time, n int) float64 { return 5 + when(at.Hour() == 4 && n/24%2 == 0, 400) }},
		"Monday morning": {
			dollars: func(at time.Time, n int) float64 {
				return office(at, n) + when(at.Weekday() == time.Monday && at.Hour() == 9, 900)
			},
		},
		"steady growth":            {dollars: func(_ time.Time, n int) float64 { return 20 + float64(n)/4 }},
		"tiny amounts":             {dollars: func(_ time.Time, n int) float64 { return 0.02 + when(n == 500, 12) }},
		"a wild first day":         {dollars: func(_ time.Time, n int) float64 { return 1 + when(n == 20, 900) }},
		"a runaway on day four":    {dollars: func(at time.Time, n int) float64 { return office(at, n) + when(n == 75 || n == 76, 900) }, want: []int{75, 76}},
		"a runaway at night":       {dollars: func(at time.Time, n int) float64 { return office(at, n) + when(n == 386, 60) }, want: []int{386}},
		"a runaway from nothing":   {dollars: func(_ time.Time, n int) float64 { return when(n == 0, 1) + when(n == 400, 50) }, want: []int{400}},
		"two nights in a row":      {dollars: func(_ time.Time, n int) float64 { return 10 + when(n == 602 || n == 626, 300) }, want: []int{602, 626}},
		"the same night next week": {dollars: func(_ time.Time, n int) float64 { return 10 + when(n == 602 || n == 770, 300) }, want: []int{602, 770}},
	} {
		for _, zoneName := range []string{"UTC", "America/New_York", "Asia/Kathmandu"} {
			t.Run(name+" in "+zoneName, func(t *testing.T) {
				first := time.Date(2026, 10, firstMonday.Day()+c.startDay, 0, 0, 0, 0, zone(t, zoneName))
				assert.Equal(t, c.want, spikesIn(t, first, c.dollars))
			})
		}
	}
}

func TestTheCauseOfASpike(t *testing.T) {
	tag := func(key string, cost, before float64) suspect {
		return suspect{Cause: Cause{Tag: sandbox.Tag{Key: key, Value: "x"}, Cost: pricing.USD(cost)}, before: pricing.USD(before)}
	}
	for name, c := range map[string]struct {
		suspects []suspect
		want     string
	}{
		"a customer before a run id":          {[]suspect{tag("Run-ID", 100, 0), tag("customer_id", 130, 30)}, "customer_id"},
		"a customer before a like tag":        {[]suspect{tag("branch", 100, 0), tag("customer", 104, 5)}, "customer"},
		"not a tag that everything has":       {[]suspect{tag("team", 140, 40), tag("pipeline", 100, 0)}, "pipeline"},
		"not a big spender that did not rise": {[]suspect{tag("customer", 90, 85), tag("agent", 70, 0)}, "agent"},
		"a run id if there is nothing else":   {[]suspect{tag("run", 100, 0)}, "run"},
		"nothing if the rise is spread":       {[]suspect{tag("customer", 30, 0), tag("agent", 45, 0)}, ""},
	} {
		assert.Equal(t, c.want, chooseCause(c.suspects, 100*pricing.Dollar).Tag.Key, name)
	}
}
