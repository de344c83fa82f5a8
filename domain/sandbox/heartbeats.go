package sandbox

import (
	"context"
	"slices"
	"time"
)

// A long-lived sandbox can send an "extended" every minute for weeks. Reading and replaying all of its events for each one
// would make every commit slower than the last, so those that only continue the open run take a shortcut.

// Tail is a sandbox's last run, and the time of its latest event.
type Tail struct {
	LastRun     Run
	LastEventAt time.Time
}

// applyHeartbeats applies the arrivals that can take the shortcut, and returns the keys of the other sandboxes.
func (a *eventApplier) applyHeartbeats(ctx context.Context, keys []Key, arrivals map[Key][]*pendingEvent) ([]Key, error) {
	candidates := slices.DeleteFunc(slices.Clone(keys), func(key Key) bool {
		return slices.ContainsFunc(arrivals[key], func(e *pendingEvent) bool { return e.Type != EventExtended })
	})
	tails, err := a.tx.Tails(ctx, candidates)
	if err != nil {
		return nil, err
	}

	var others []Key
	for _, key := range keys {
		tail, found := tails[key]
		if !found || !tail.isContinuedBy(arrivals[key]) {
			others = append(others, key)
			continue
		}
		a.extend(tail.LastRun, arrivals[key])
	}
	return others, nil
}

// isContinuedBy reports whether the last run is open, and each extension is later than every event before it.
func (t Tail) isContinuedBy(extensions []*pendingEvent) bool {
	last := t.LastEventAt
	for _, e := range extensions {
		if !e.At.After(last) {
			return false
		}
		last = e.At
	}
	return t.LastRun.StoppedAt.IsZero()
}

// extend gives the same run as a whole replay would, by the replay's own rule.
func (a *eventApplier) extend(before Run, extensions []*pendingEvent) {
	draft := &draftRun{Run: before}
	r := replay{drafts: []*draftRun{draft}, effective: map[*Event]bool{}}
	for _, e := range extensions {
		r.showLife(instant{at: e.At, extensions: []*Event{&e.Event}})
		e.accepted = true
		a.added = append(a.added, e.Event)
	}

	after := draft.Run
	after.CapAt = draft.aliveAt.Add(Cap)
	after.Finalized = false
	after.dropExcessivePrices()
	a.changes = append(a.changes, RunChange{Before: &before, After: &after})
}
