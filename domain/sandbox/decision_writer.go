package sandbox

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"autopilot/domain/background"
)

const (
	maxReroutesInMemory = 10_000
	// rerouteWait is how long an answer waits for its new Reroute to reach the disk. This server's events find one that has
	// not, so the wait guards only against a crash.
	rerouteWait = 25 * time.Millisecond
	// sharedRerouteWait is longer, since the sandbox's start may be reported to another server.
	sharedRerouteWait = 150 * time.Millisecond

	flushInterval = time.Second
	writeTimeout  = 5 * time.Second
	// listRefresh makes this server save an unchanged list now and then, since another server may have saved a different one.
	listRefresh = time.Minute
)

// DecisionStore keeps what routing calls leave behind.
type DecisionStore interface {
	// SaveReroute is idempotent.
	SaveReroute(ctx context.Context, reroute Reroute) error
	SaveProviderList(ctx context.Context, orgID string, providers []string) error
	ProviderList(ctx context.Context, orgID string) ([]string, error)
	// IsShared reports whether other servers may be using the database.
	IsShared() bool
	// Silence returns for how long the database has hung, or zero.
	Silence() time.Duration
}

// decisionWriter is a write-behind buffer, so that a slow database cannot hold up a routing answer.
// It cannot use the task queue, because its purpose is to work while the database does not.
type decisionWriter struct {
	store   DecisionStore
	workers *background.Group
	saved   *lru.Cache[string, struct{}] // by decision id
	logLoss rate.Sometimes

	mu      sync.Mutex
	unsaved map[string]*pendingReroute // by decision id
	lists   map[string]providerList    // by organization
}

type pendingReroute struct {
	Reroute
	since time.Time
	tried chan struct{} // closed after the first attempt to save it
}

// providerList is the providers that an organization's clients last asked about.
type providerList struct {
	providers []string
	at        time.Time
	saved     bool
}

func newDecisionWriter(store DecisionStore, workers *background.Group) *decisionWriter {
	saved, _ := lru.New[string, struct{}](maxReroutesInMemory) // fails only for a size below 1
	return &decisionWriter{
		store:   store,
		workers: workers,
		saved:   saved,
		logLoss: rate.Sometimes{First: 10, Interval: time.Second},
		unsaved: map[string]*pendingReroute{},
		lists:   map[string]providerList{},
	}
}

// addReroute saves a reroute, and waits for that only briefly.
func (w *decisionWriter) addReroute(reroute Reroute) {
	if w.saved.Contains(reroute.DecisionID) {
		return
	}
	pending := w.buffer(reroute)
	if pending == nil {
		w.logLoss.Do(func() { logLostReroute(reroute, "too many are waiting for the database") })
		return
	}
	wait := rerouteWait
	if w.store.IsShared() {
		wait = sharedRerouteWait
	}
	select {
	case <-pending.tried:
	case <-time.After(wait - max(time.Since(pending.since), w.store.Silence())):
	}
}

// buffer holds a reroute and starts to save it. It returns nil if the buffer is full.
func (w *decisionWriter) buffer(reroute Reroute) *pendingReroute {
	w.mu.Lock()
	defer w.mu.Unlock()
	pending := w.unsaved[reroute.DecisionID]
	if pending != nil || len(w.unsaved) >= maxReroutesInMemory {
		return pending
	}

	pending = &pendingReroute{Reroute: reroute, since: time.Now(), tried: make(chan struct{})}
	w.unsaved[reroute.DecisionID] = pending
	w.workers.Go("reroute writer", func(ctx context.Context) {
		defer close(pending.tried)
		if err := w.saveReroute(ctx, reroute); err != nil {
			slog.Warn("holding a routing decision until the database is back", "decision_id", reroute.DecisionID, "error", err)
		}
	})
	return pending
}

func logLostReroute(reroute Reroute, cause any) {
	slog.Error("a routing decision was not saved, so its sandboxes will show no saving",
		"org_id", reroute.OrgID, "decision_id", reroute.DecisionID, "error", cause)
}

func (w *decisionWriter) saveReroute(ctx context.Context, reroute Reroute) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := w.store.SaveReroute(ctx, reroute); err != nil {
		return err
	}

	w.saved.Add(reroute.DecisionID, struct{}{})
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.unsaved, reroute.DecisionID)
	return nil
}

// unsavedReroutes returns the reroutes, of every organization, that the store may not have yet.
func (w *decisionWriter) unsavedReroutes() (reroutes []Reroute) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, pending := range w.unsaved {
		reroutes = append(reroutes, pending.Reroute)
	}
	return reroutes
}

func (w *decisionWriter) setProviderList(orgID string, providers []string, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := w.lists[orgID]
	if !slices.Equal(last.providers, providers) || now.Sub(last.at) > listRefresh {
		w.lists[orgID] = providerList{providers: providers, at: now}
	}
}

func (w *decisionWriter) providerList(ctx context.Context, orgID string) ([]string, error) {
	w.mu.Lock()
	list, known := w.lists[orgID]
	w.mu.Unlock()
	if known && !list.saved {
		return list.providers, nil
	}
	return w.store.ProviderList(ctx, orgID)
}

// run flushes the buffer until ctx ends, and then once more.
func (w *decisionWriter) run(ctx context.Context) {
	for background.Sleep(ctx, flushInterval) {
		if err := w.flush(ctx); err != nil {
			slog.Debug("routing decisions are still waiting for the database", "error", err)
		}
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	if err := w.flush(ctx); err != nil {
		for _, reroute := range w.unsavedReroutes() {
			logLostReroute(reroute, err)
		}
	}
}

func (w *decisionWriter) flush(ctx context.Context) error {
	for _, reroute := range w.unsavedReroutes() {
		if err := w.saveReroute(ctx, reroute); err != nil {
			return err
		}
	}

	w.mu.Lock()
	lists := maps.Clone(w.lists)
	w.mu.Unlock()
	for orgID, list := range lists {
		if list.saved {
			continue
		}
		if err := w.saveProviderList(ctx, orgID, list); err != nil {
			return err
		}
	}
	return nil
}

func (w *decisionWriter) saveProviderList(ctx context.Context, orgID string, list providerList) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := w.store.SaveProviderList(ctx, orgID, list.providers); err != nil {
		return err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.Equal(w.lists[orgID].providers, list.providers) {
		list.saved = true
		w.lists[orgID] = list
	}
	return nil
}
