package sandbox

import (
	"context"
	"maps"
	"slices"
	"time"
)

// eventApplier applies events to the records that they touch: all read at once, changed in memory, and written at once.
type eventApplier struct {
	tx       EventTx
	now      time.Time
	prices   Prices
	reroutes map[string]Reroute

	sandboxes   map[Key]Sandbox
	changed     map[Key]bool
	storedStops map[Key]time.Time // early stops that the tx holds
	newStops    map[Key]time.Time
	usedStops   []Key
	warnings    []IngestWarning
}

func (a *eventApplier) load(ctx context.Context, submissions []*submission, unsavedReroutes []Reroute) (err error) {
	var keys []Key
	decisionIDs := map[string]bool{}
	for _, sub := range submissions {
		for i := range sub.events {
			if e := &sub.events[i]; e.kind != failed {
				keys = append(keys, e.Key)
				decisionIDs[e.decisionID] = true
			}
		}
	}
	delete(decisionIDs, "")

	// Rates are read here, not from memory, so that no start can slip past a repricing with the old ones.
	if a.prices.Rates, err = a.tx.Rates(ctx); err != nil {
		return err
	}
	if a.sandboxes, err = a.tx.Sandboxes(ctx, keys); err != nil {
		return err
	}
	unstarted := slices.DeleteFunc(keys, func(key Key) bool { _, known := a.sandboxes[key]; return known })
	if a.storedStops, err = a.tx.EarlyStops(ctx, unstarted); err != nil {
		return err
	}
	reroutes, err := a.tx.Reroutes(ctx, slices.Collect(maps.Keys(decisionIDs)))
	a.reroutes = map[string]Reroute{}
	a.changed = map[Key]bool{}
	a.newStops = map[Key]time.Time{}
	for _, reroute := range append(reroutes, unsavedReroutes...) {
		a.reroutes[reroute.DecisionID] = reroute
	}
	return err
}

func (a *eventApplier) apply(ctx context.Context, sub *submission) (err error) {
	sub.accepted = 0
	a.warnings = append(a.warnings, sub.rejections...)
	for i := range sub.events {
		e := &sub.events[i]
		var isNew bool
		switch e.kind {
		case started:
			isNew = a.start(e.sandbox, a.reroutes[e.decisionID])
		case stopped:
			isNew = a.stop(e.Key, e.at)
		case failed:
			if isNew, err = a.tx.AddFailure(ctx, e.failure); err != nil {
				return err
			}
		}
		if !isNew {
			continue
		}
		sub.accepted++
		if dropped := e.dropped.Err(); dropped != nil {
			a.warnings = append(a.warnings, newIngestWarning(e.Key, a.now, false, dropped))
		}
	}
	return nil
}

func (a *eventApplier) start(s Sandbox, reroute Reroute) (isNew bool) {
	if _, known := a.sandboxes[s.Key]; known {
		return false
	}
	s.price(s.Provider, a.prices.For(s.Provider))
	if reroute.Chosen == s.Provider {
		// A default size is a guess, which a repricing can change, so no saving rests on it.
		s.RoutedFrom = reroute.Baseline
		s.SizeAsRouted = !s.Unsized && reroute.Shape == s.Size.Shape
		s.price(s.RoutedFrom, a.prices.For(s.RoutedFrom))
	}
	if at, stored := a.storedStops[s.Key]; stored {
		s.StoppedAt = at
		a.usedStops = append(a.usedStops, s.Key)
	} else {
		s.StoppedAt = a.newStops[s.Key]
		delete(a.newStops, s.Key)
	}
	a.sandboxes[s.Key] = s
	a.changed[s.Key] = true
	return true
}

func (a *eventApplier) stop(key Key, at time.Time) (isNew bool) {
	s, known := a.sandboxes[key]
	if !s.StoppedAt.IsZero() || !a.storedStops[key].IsZero() || !a.newStops[key].IsZero() {
		return false
	}
	if known {
		s.StoppedAt = at
		a.sandboxes[key] = s
		a.changed[key] = true
	} else {
		a.newStops[key] = at
	}
	return true
}

func (a *eventApplier) save(ctx context.Context) error {
	changed := make([]Sandbox, 0, len(a.changed))
	for key := range a.changed {
		changed = append(changed, a.sandboxes[key])
	}
	if err := a.tx.SaveSandboxes(ctx, changed); err != nil {
		return err
	}
	if err := a.tx.SaveEarlyStops(ctx, a.newStops, a.usedStops); err != nil {
		return err
	}
	return a.tx.AddWarnings(ctx, a.warnings)
}
