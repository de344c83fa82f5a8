package sandbox

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	maxMovesInMemory = 10_000
	// movePatience is how long an answer waits for its new Move to reach the disk.
	movePatience    = 150 * time.Millisecond
	journalInterval = time.Second
	journalTimeout  = 5 * time.Second
	// listRefresh makes this server restate a list now and then, since another may have saved a different one.
	listRefresh = time.Minute
)

// journal stores what routing leaves behind without letting the database hold up an answer.
// What cannot be stored at once is held, and stored as soon as it can be.
type journal struct {
	store RoutingStore
	saved *lru.Cache[string, struct{}]

	mu      sync.Mutex
	unsaved map[string]*pendingMove
	lists   map[string]providerList
}

type pendingMove struct {
	Move
	since time.Time
	tried chan struct{}
}

type providerList struct {
	providers []string
	at        time.Time
	saved     bool
}

func newJournal(store RoutingStore) *journal {
	saved, _ := lru.New[string, struct{}](maxMovesInMemory) // fails only for a size below 1
	return &journal{store: store, saved: saved, unsaved: map[string]*pendingMove{}, lists: map[string]providerList{}}
}

func (j *journal) keepMove(move Move) {
	if j.saved.Contains(move.DecisionID) {
		return
	}
	j.mu.Lock()
	pending := j.unsaved[move.DecisionID]
	if pending == nil && len(j.unsaved) < maxMovesInMemory {
		pending = &pendingMove{Move: move, since: time.Now(), tried: make(chan struct{})}
		j.unsaved[move.DecisionID] = pending
		go func() {
			defer close(pending.tried)
			if err := j.saveMove(move); err != nil {
				slog.Warn("holding a routing decision until the database is back", "error", err)
			}
		}()
	}
	j.mu.Unlock()
	if pending != nil {
		select {
		case <-pending.tried:
		case <-time.After(time.Until(pending.since.Add(movePatience))):
		}
	}
}

func (j *journal) saveMove(move Move) error {
	ctx, cancel := context.WithTimeout(context.Background(), journalTimeout)
	defer cancel()
	if err := j.store.SaveMove(ctx, move); err != nil {
		return err
	}
	j.saved.Add(move.DecisionID, struct{}{})
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.unsaved, move.DecisionID)
	return nil
}

// unsavedMoves returns an organization's moves that the store may not have yet.
func (j *journal) unsavedMoves(orgID string) (moves []Move) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, pending := range j.unsaved {
		if pending.OrgID == orgID {
			moves = append(moves, pending.Move)
		}
	}
	return moves
}

func (j *journal) keepProviderList(orgID string, providers []string, now time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if last := j.lists[orgID]; !slices.Equal(last.providers, providers) || now.Sub(last.at) > listRefresh {
		j.lists[orgID] = providerList{providers: providers, at: now}
	}
}

// providerList returns the providers that an organization's clients last sent.
func (j *journal) providerList(ctx context.Context, orgID string) ([]string, error) {
	j.mu.Lock()
	list, known := j.lists[orgID]
	j.mu.Unlock()
	if known && !list.saved {
		return list.providers, nil
	}
	return j.store.ProviderList(ctx, orgID)
}

func (j *journal) run(ctx context.Context) {
	ticker := time.NewTicker(journalInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
		if err := j.flush(); err != nil {
			slog.Debug("could not store what routing left behind", "error", err)
		}
	}
}

func (j *journal) flush() error {
	j.mu.Lock()
	moves := slices.Collect(maps.Values(j.unsaved))
	lists := maps.Clone(j.lists)
	j.mu.Unlock()
	for _, pending := range moves {
		if err := j.saveMove(pending.Move); err != nil {
			return err
		}
	}

	ctx, cancel := context.WithTimeout(context.Background(), journalTimeout)
	defer cancel()
	for orgID, list := range lists {
		if list.saved {
			continue
		}
		if err := j.store.SaveProviderList(ctx, orgID, list.providers); err != nil {
			return err
		}
		j.mu.Lock()
		list.saved = true
		if slices.Equal(j.lists[orgID].providers, list.providers) {
			j.lists[orgID] = list
		}
		j.mu.Unlock()
	}
	return nil
}
