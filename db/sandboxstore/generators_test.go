package sandboxstore_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"time"

	"pgregory.net/rapid"

	"autopilot/domain"
	"autopilot/domain/sandbox"
)

// life is what really happened to one sandbox.
type life struct {
	provider, id              string
	size                      string // empty for none
	started, stopped, expires time.Time
	tags                      map[string]string
	decided                   bool // it names the decision that moved md from vercel to daytona
}

var (
	providers = []string{"daytona", "daytona", "vercel", "modal", "northflank", "own-cluster"}
	sizes     = []string{"md", "md", "xs", "lg", "3xl", ""}
	// Few run times, so that costs tie.
	runs   = []time.Duration{-time.Second, 0, 1500 * time.Millisecond, time.Minute, time.Minute, 3 * time.Hour, 24 * time.Hour, 50 * time.Hour}
	values = []string{"acme", "Acme", "", "é", `"quoted\"`, "<b>", "=1+1", "a,b\n"}
	zones  = []string{"UTC", "Europe/Berlin", "America/Santiago", "Asia/Kolkata", "Asia/Kathmandu", "Australia/Lord_Howe"}

	// Each comes soon after the clocks change in some of zones.
	presents = []time.Time{
		time.Date(2026, time.April, 5, 9, 7, 3, 0, time.UTC),
		time.Date(2026, time.September, 7, 0, 0, 0, 0, time.UTC),
		time.Date(2026, time.October, 25, 22, 40, 0, 0, time.UTC),
	}
)

func oneOf[T any](random *rand.Rand, options ...T) T {
	return options[random.IntN(len(options))]
}

// drawRandom is for bulk data, which rapid's own generators would make too small and too alike.
func drawRandom(t *rapid.T) *rand.Rand {
	return rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
}

// someTimeBefore often falls on the edge of a bucket, or a millisecond from it.
func someTimeBefore(random *rand.Rand, now time.Time) time.Time {
	const day = 24 * time.Hour
	at := now.Add(-time.Duration(random.Int64N(int64(oneOf(random, time.Hour, day, 3*day, 120*day)))))
	return at.Truncate(oneOf(random, time.Millisecond, 15*time.Minute, time.Hour, day)).Add(oneOf(random, 0, 0, -time.Millisecond))
}

func drawLives(t *rapid.T, now time.Time) []life {
	return randomLives(drawRandom(t), now, oneOf(drawRandom(t), 3, 30, 90, 300))
}

func randomLives(random *rand.Rand, now time.Time, count int) []life {
	lives := make([]life, count)
	for i := range lives {
		l := life{provider: oneOf(random, providers...), id: fmt.Sprint("sb-", i), size: oneOf(random, sizes...), decided: random.IntN(2) == 0}
		if i%10 == 1 && lives[i-1].provider != l.provider {
			l.id = lives[i-1].id
		}
		l.started = someTimeBefore(random, now.Add(10*time.Minute))
		if stop := l.started.Add(oneOf(random, runs...)); random.IntN(3) > 0 && stop.Before(now) {
			l.stopped = stop
		}
		if random.IntN(3) == 0 {
			l.expires = l.started.Add(oneOf(random, runs[1:]...))
		}
		// A run is always unique, a customer mostly shared, and a job either.
		l.tags = map[string]string{"run": fmt.Sprint(i), "customer": oneOf(random, values...), "job": fmt.Sprint(random.IntN(count))}
		for _, key := range tagKeys {
			if random.IntN(5) == 0 {
				delete(l.tags, key)
			}
		}
		lives[i] = l
	}
	return lives
}

var tagKeys = []string{"customer", "job", "run"}

func eventsOf(lives []life, decisionID string) (events []object) {
	for _, l := range lives {
		start := object{"type": "started", "provider": l.provider, "sandbox_id": l.id, "at": l.started, "size_class": l.size, "metadata": l.tags}
		if !l.expires.IsZero() {
			start["expires_at"] = l.expires
		}
		if l.decided {
			start["decision_id"] = decisionID
		}
		events = append(events, start)
		if !l.stopped.IsZero() {
			events = append(events, object{"type": "stopped", "provider": l.provider, "sandbox_id": l.id, "at": l.stopped})
		}
	}
	return events
}

// live records lives in order.
func (m *team) live(lives []life) {
	m.record(eventsOf(lives, m.decide())...)
}

// decide returns the id of the decision that lives name.
func (m *team) decide() string {
	m.turnOn(sandbox.Cheapest)
	decision := m.route("md", "vercel", "daytona")
	m.must.Equal("daytona", decision.Candidates[0].Provider)
	return decision.ID
}

// everything asks for every life that could have been drawn.
func everything() sandbox.ReportRequest {
	return sandbox.ReportRequest{Period: domain.PeriodQuery{From: "2025-10-01", To: "2026-12-31"}, Params: url.Values{"group_by": {"job"}}}
}

// randomQuery has a ragged period or whole days, in any zone, and up to two filters.
func randomQuery(random *rand.Rand, now time.Time, lives []life) sandbox.ReportRequest {
	ends := []time.Time{someTimeBefore(random, now), oneOf(random, someTimeBefore(random, now), oneOf(random, lives...).started, now.Add(time.Hour))}
	slices.SortFunc(ends, time.Time.Compare)
	if ends[0].Equal(ends[1]) {
		ends[1] = ends[1].Add(time.Millisecond)
	}
	layout := oneOf(random, time.RFC3339Nano, time.DateOnly)
	query := sandbox.ReportRequest{
		Period: domain.PeriodQuery{From: ends[0].Format(layout), To: ends[1].Format(layout), Zone: oneOf(random, zones...)},
		Params: url.Values{"group_by": {oneOf(random, tagKeys...)}, "limit": {oneOf(random, "2", "7", "1000")}},
	}
	for range oneOf(random, 0, 0, 1, 1, 2) {
		l := oneOf(random, lives...)
		key := oneOf(random, tagKeys...)
		tag := url.Values{"tag_key": {key}, "tag_value": {l.tags[key]}}
		maps.Copy(query.Params, oneOf(random, tag, tag,
			url.Values{"provider": {l.provider}}, url.Values{"size_class": {l.size}}, url.Values{"sandbox_id": {l.id}},
			url.Values{"state": {string(oneOf(random, sandbox.States...))}}, url.Values{"routed": {oneOf(random, "true", "false")}},
		))
	}
	return query
}
