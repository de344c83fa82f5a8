package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"
	"time"

	"autopilot/db"
	"autopilot/domain/pricing"
	"autopilot/handlers/feeds/feedstest"
)

const (
	sandboxesPerBatch = 5
	// secondAtMD is Daytona's and E2B's $0.1656 an hour. It is written out, so that the sums owe nothing to the server's billing.
	secondAtMD pricing.Money = 46_000
	day                      = 24 * time.Hour
)

// eventKey tells one event from every other that the soak sends.
type eventKey struct {
	SandboxID string `db:"sandbox_id"`
	Type      string `db:"event_type"`
	AtMS      int64  `db:"happened_at"`
}

// sandboxTotals are a report's.
type sandboxTotals struct {
	Sandboxes  int64
	RunSeconds float64       `json:"run_seconds"`
	Cost       pricing.Money `json:"estimated_cost_usd"`
}

// sandboxes makes the events of clients and of the feed, and remembers what each request should store.
type sandboxes struct {
	// Scripted sandboxes start in the ten days from epoch, so their report leaves out those that start during the soak.
	epoch    time.Time
	feedPath string

	mu     sync.Mutex
	events map[*step][]eventKey
	want   sandboxTotals // once every script is finished
}

func newSandboxes() *sandboxes {
	return &sandboxes{epoch: time.Now().UTC().Add(-20 * day).Truncate(day), events: map[*step][]eventKey{}}
}

func (s *sandboxes) setUp(ctx context.Context, c *client) error {
	var feed struct {
		URL string `json:"webhook_url"`
	}
	if err := c.asOwner(ctx, http.MethodPut, sandboxesPath+"/autopilot/feeds", object{"provider": "e2b", "secret": feedstest.Secret}, &feed); err != nil {
		return err
	}
	address, err := url.Parse(feed.URL)
	if err == nil {
		s.feedPath = address.RequestURI()
	}
	return err
}

// newSandbox returns an id, and the times of a start, a pause, a resume and a stop. The caller holds the lock.
func (s *sandboxes) newSandbox(random *rand.Rand) (id string, times [4]time.Time) {
	times[0] = s.epoch.Add(time.Duration(random.IntN(10*24*3600)) * time.Second)
	for i := 1; i < len(times); i++ {
		times[i] = times[i-1].Add(time.Duration(120+random.IntN(1800)) * time.Second)
	}
	seconds := (times[1].Sub(times[0]) + times[3].Sub(times[2])) / time.Second
	s.want.Sandboxes++
	s.want.RunSeconds += float64(seconds)
	s.want.Cost += pricing.Money(seconds) * secondAtMD
	return fmt.Sprint("sb-", s.want.Sandboxes), times
}

// clientScript takes a few sandboxes through their lives, with a batch for each type of event.
func (s *sandboxes) clientScript(random *rand.Rand) (steps script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var batches [4][]object
	for range sandboxesPerBatch {
		id, times := s.newSandbox(random)
		for i, eventType := range []string{"started", "paused", "resumed", "stopped"} {
			event := object{"type": eventType, "provider": "daytona", "sandbox_id": id, "at": times[i]}
			if i == 0 {
				event["size_class"] = "md"
				event["metadata"] = object{"customer": random.IntN(20), "run": id}
			}
			batches[i] = append(batches[i], event)
		}
	}
	for i, k := range []kind{starts, pauses, starts, stops} {
		steps = append(steps, s.batchStep(k, batches[i]))
	}
	return steps
}

// batchStep must be called with the lock held.
func (s *sandboxes) batchStep(k kind, events []object) *step {
	batch := &step{kind: k, weight: len(events)}
	for _, e := range events {
		s.events[batch] = append(s.events[batch], eventKey{e["sandbox_id"].(string), e["type"].(string), e["at"].(time.Time).UnixMilli()})
	}
	batch.send = func(ctx context.Context, c *client) error {
		var receipt struct{ Accepted, Duplicates int }
		if err := c.withKey(ctx, http.MethodPost, sandboxesPath+"/events", object{"events": events}, &receipt); err != nil {
			return err
		}
		isNew := receipt.Accepted == len(events) && !batch.acknowledged
		isKnown := receipt.Duplicates == len(events) && batch.tried
		if !isNew && !isKnown {
			return fmt.Errorf("a batch that begins with %v got %+v (sent before: %t, acknowledged before: %t)",
				events[0], receipt, batch.tried, batch.acknowledged)
		}
		return nil
	}
	return batch
}

// startNow reports, once, the start of an lg sandbox that then keeps running.
func (s *sandboxes) startNow(ctx context.Context, c *client, id string, event object) error {
	event["type"], event["provider"], event["sandbox_id"] = "started", "daytona", id
	event["size_class"], event["at"] = "lg", time.Now().Truncate(time.Millisecond)
	s.mu.Lock()
	start := s.batchStep(starts, []object{event})
	s.mu.Unlock()

	err := start.send(ctx, c)
	start.tried, start.acknowledged = true, err == nil
	return err
}

// feedScript is E2B's deliveries for a sandbox's pause and its end. Each also tells of the start of the run that it closes.
func (s *sandboxes) feedScript(random *rand.Rand) (steps script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, times := s.newSandbox(random)
	for i, names := range []struct{ sent, stored string }{{"paused", "paused"}, {"killed", "stopped"}} {
		from, to := times[2*i], times[2*i+1]
		body := encode(object{
			"type": "sandbox.lifecycle." + names.sent, "timestamp": to, "sandbox_id": id, "sandbox_execution_id": fmt.Sprint(id, "-", i),
			"event_data": object{"execution": object{"started_at": from, "vcpu_count": 2, "memory_mb": 4096}},
		})
		delivery := &step{kind: feedDeliveries, weight: 1, send: func(ctx context.Context, c *client) error {
			return c.deliver(ctx, s.feedPath, feedstest.Sign("e2b", string(body), time.Now()), body)
		}}
		s.events[delivery] = []eventKey{{id, "started", from.UnixMilli()}, {id, names.stored, to.UnixMilli()}}
		steps = append(steps, delivery)
	}
	return steps
}

// checkStored compares the stored events with the requests. One that was not answered may be stored, but only whole.
func (s *sandboxes) checkStored(ctx context.Context, database *db.DB, found *faults) error {
	stored := map[eventKey]int{}
	err := db.Each(ctx, database, "list events", func(key eventKey) error {
		stored[key]++
		return nil
	}, `SELECT i.sandbox_id, e.event_type, e.happened_at
		FROM sandbox_ids i JOIN sandbox_events e ON e.org_id = i.org_id AND e.sandbox_seq = i.sandbox_seq`)
	if err != nil {
		return err
	}

	for request, keys := range s.events {
		want := 0
		if request.acknowledged || request.tried && stored[keys[0]] > 0 {
			want = 1
		}
		for _, key := range keys {
			if stored[key] != want {
				found.add("the event %v is stored %d times, not %d (acknowledged: %t)", key, stored[key], want, request.acknowledged)
			}
			delete(stored, key)
		}
	}
	for key := range stored {
		found.add("the event %v is stored, but was never sent", key)
	}
	return nil
}

func (s *sandboxes) checkTotals(ctx context.Context, c *client, found *faults) error {
	for _, basis := range []string{"started", "accrued"} {
		var report struct{ Totals sandboxTotals }
		query := periodQuery(s.epoch, s.epoch.Add(11*day)) + "&basis=" + basis
		if err := c.withKey(ctx, http.MethodGet, sandboxesPath+"/autopilot/report"+query, nil, &report); err != nil {
			return err
		}
		if report.Totals != s.want {
			found.add("the %s report of sandboxes has %+v, not %+v", basis, report.Totals, s.want)
		}
	}
	return nil
}

func periodQuery(from, to time.Time) string {
	return "?from=" + from.UTC().Format(time.DateOnly) + "&to=" + to.UTC().Format(time.DateOnly)
}
