package sandboxstore_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// life is what really happened in one run of a sandbox.
type life struct {
	provider, id string
	earlierRuns  int
	size         string // empty for none
	gpu          pricing.GPU
	tags         map[string]string
	decided      bool // it names the decision that moved md from vercel to daytona

	started, extended, stopped, expires time.Time
	followedAt                          time.Time // when the next run starts
	paused                              bool
	activeCPU                           time.Duration // zero if it was not reported
	// clientLag is how far the client's reports trail those of the feed, or zero if there is no feed.
	clientLag time.Duration
}

var (
	providers = []string{"daytona", "daytona", "vercel", "modal", "northflank", "own-cluster"}
	sizes     = []string{"md", "md", "xs", "lg", "3xl", ""}
	// Few run times, so that costs tie.
	runs   = []time.Duration{-time.Second, 0, 1500 * time.Millisecond, time.Minute, time.Minute, 20 * time.Minute, 3 * time.Hour, 24 * time.Hour, 50 * time.Hour, 300 * time.Hour}
	gpus   = []pricing.GPU{{}, {}, {}, {}, {Type: "H100", Count: 2}, {Count: 1}}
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
	return randomLives(drawRandom(t), now, oneOf(drawRandom(t), 3, 30, 60, 100))
}

// randomLives returns the runs of count sandboxes.
func randomLives(random *rand.Rand, now time.Time, count int) (lives []life) {
	for i := range count {
		l := life{
			provider:  oneOf(random, providers...),
			id:        fmt.Sprint("sb-", i),
			size:      oneOf(random, sizes...),
			gpu:       oneOf(random, gpus...),
			decided:   random.IntN(2) == 0,
			started:   someTimeBefore(random, now.Add(10*time.Minute)),
			clientLag: oneOf(random, 0, 0, time.Millisecond, 50*time.Second),
		}
		if i%10 == 1 && lives[len(lives)-1].provider != l.provider {
			l.id = lives[len(lives)-1].id
		}
		// A run id belongs to one sandbox, a customer to many, and a job to a few.
		l.tags = map[string]string{"run": fmt.Sprint(i), "customer": oneOf(random, values...), "job": fmt.Sprint(random.IntN(count))}
		for _, key := range tagKeys {
			if random.IntN(5) == 0 {
				delete(l.tags, key)
			}
		}
		lives = append(lives, randomRuns(random, now, l)...)
	}
	return lives
}

// randomRuns gives a sandbox's first run its end, and often further runs.
func randomRuns(random *rand.Rand, now time.Time, first life) (lives []life) {
	for next := first; ; next.earlierRuns++ {
		l := next
		length := oneOf(random, runs[1:]...)
		if length == 0 && l.earlierRuns > 0 && lives[len(lives)-1].stopped.IsZero() {
			length = time.Second // at one instant, its stop would be taken for the missing one of the run before
		}
		if random.IntN(4) == 0 && length > 0 && l.started.Add(length/2).Before(now) {
			l.extended = l.started.Add(length / 2)
		}
		if random.IntN(3) == 0 {
			l.expires = l.aliveAt().Add(oneOf(random, runs[1:]...))
		}
		if stop := l.started.Add(length); random.IntN(3) > 0 && stop.Before(now) {
			l.stopped = stop
			l.paused = random.IntN(3) == 0
			l.activeCPU = oneOf(random, 0, length/4)
		}
		if l.earlierRuns == 0 && l.clientLag == 0 && l.extended.IsZero() && random.IntN(12) == 0 {
			l.stopped = l.started.Add(runs[0]) // the client's clocks disagree
			l.paused = false
			l.activeCPU = 0
			return []life{l}
		}
		lives = append(lives, l)

		// With no stop, only an expiry or a day of silence shows that the run is over.
		over := cmp.Or(l.stopped, l.expires, l.aliveAt().Add(24*time.Hour))
		next.started = over.Add(oneOf(random, 3*time.Minute, 4*time.Hour, 30*time.Hour))
		if random.IntN(2) == 0 || next.started.After(now) {
			return lives
		}
		lives[len(lives)-1].followedAt = next.started
	}
}

func (l life) aliveAt() time.Time {
	return cmp.Or(l.extended, l.started)
}

var tagKeys = []string{"customer", "job", "run"}

// eventsOf returns what the client reports. Only a first run says what the sandbox is, and the others inherit that.
func eventsOf(lives []life, decisionID string) (events []object) {
	for _, l := range lives {
		event := func(eventType string, at time.Time) object {
			events = append(events, object{"type": eventType, "provider": l.provider, "sandbox_id": l.id, "at": at})
			return events[len(events)-1]
		}
		last := event("resumed", l.started.Add(l.clientLag))
		if l.earlierRuns == 0 {
			maps.Copy(last, object{"type": "started", "size_class": l.size, "metadata": l.tags, "gpu": l.gpu.Type, "gpu_count": l.gpu.Count})
			if l.decided {
				last["decision_id"] = decisionID
			}
		}
		if !l.extended.IsZero() {
			last = event("extended", l.extended)
		}
		if !l.expires.IsZero() && l.clientLag == 0 {
			last["expires_at"] = l.expires
		}
		if !l.stopped.IsZero() {
			stop := event(string(l.closingType()), l.stopped.Add(l.clientLag))
			if l.activeCPU > 0 {
				stop["active_cpu_ms"] = l.activeCPU.Milliseconds()
			}
		}
	}
	return events
}

func (l life) closingType() sandbox.EventType {
	if l.paused {
		return sandbox.EventPaused
	}
	return sandbox.EventStopped
}

// feedEventsOf returns what the provider reports: exact times, and nothing of what the sandbox is for.
func feedEventsOf(lives []life) (events []sandbox.Event) {
	for _, l := range lives {
		if l.clientLag == 0 {
			continue
		}
		key := sandbox.Key{Provider: l.provider, ID: l.id}
		events = append(events, sandbox.Event{Key: key, Type: sandbox.EventStarted, At: l.started})
		if !l.extended.IsZero() {
			events = append(events, sandbox.Event{Key: key, Type: sandbox.EventExtended, At: l.extended})
		}
		events[len(events)-1].ExpiresAt = l.expires
		if !l.stopped.IsZero() {
			events = append(events, sandbox.Event{Key: key, Type: l.closingType(), At: l.stopped})
			if l.activeCPU > 0 {
				events[len(events)-1].ActiveCPU = &l.activeCPU
			}
		}
	}
	return events
}

// live records lives in order.
func (m *team) live(lives []life) {
	m.liveWith(lives, m.decide())
}

func (m *team) liveWith(lives []life, decisionID string) {
	m.recordFeed(feedEventsOf(lives)...)
	m.record(eventsOf(lives, decisionID)...)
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
	return sandbox.ReportRequest{Period: domain.PeriodQuery{From: "2025-10-01", To: "2026-12-31"}, Params: url.Values{"group_by": {"job"}, "basis": {"accrued"}}}
}

// randomQuery has a ragged period or whole days, in any zone, and up to two filters.
func randomQuery(random *rand.Rand, now time.Time, lives []life) sandbox.ReportRequest {
	ends := []time.Time{someTimeBefore(random, now), oneOf(random, someTimeBefore(random, now), oneOf(random, lives...).started, now.Add(time.Hour), now)}
	slices.SortFunc(ends, time.Time.Compare)
	if ends[0].Equal(ends[1]) {
		ends[1] = ends[1].Add(time.Millisecond)
	}
	layout := oneOf(random, time.RFC3339Nano, time.DateOnly)
	query := sandbox.ReportRequest{
		Period: domain.PeriodQuery{From: ends[0].Format(layout), To: ends[1].Format(layout), Zone: oneOf(random, zones...)},
		Params: url.Values{
			"basis":    {oneOf(random, "started", "accrued", "accrued")},
			"group_by": {oneOf(random, tagKeys...)},
			"limit":    {oneOf(random, "2", "7", "1000")},
		},
	}
	for range oneOf(random, 0, 0, 1, 1, 2) {
		l := oneOf(random, lives...)
		key := oneOf(random, tagKeys...)
		tag := url.Values{"tag_key": {key}, "tag_value": {l.tags[key]}}
		maps.Copy(query.Params, oneOf(random, tag, tag,
			url.Values{"provider": {l.provider}}, url.Values{"size_class": {l.size}}, url.Values{"sandbox_id": {l.id}},
			url.Values{"search": {strings.ToUpper(l.id[1:])}}, url.Values{oneOf(random, "unpriced", "capped", "default_size"): {oneOf(random, "true", "false")}},
			url.Values{"state": {string(oneOf(random, sandbox.Running, sandbox.Paused, sandbox.Stopped, sandbox.Expired))}}, url.Values{"routed": {oneOf(random, "true", "false")}},
		))
	}
	return query
}
