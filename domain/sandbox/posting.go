package sandbox

import (
	"context"
	"maps"
	"slices"
	"time"
)

// posting applies events to the records that they touch: all read at once, changed in memory, and written at once.
type posting struct {
	ledger Ledger
	now    time.Time
	prices Prices
	moves  map[string]Move

	sandboxes   map[Key]Sandbox
	changed     map[Key]bool
	storedStops map[Key]time.Time // early stops that the ledger holds
	newStops    map[Key]time.Time
	usedStops   []Key
	notices     []Notice
}

func (p *posting) load(ctx context.Context, submissions []*submission, unsavedMoves []Move) (err error) {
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
	if p.prices.Rates, err = p.ledger.Rates(ctx); err != nil {
		return err
	}
	if p.sandboxes, err = p.ledger.Sandboxes(ctx, keys); err != nil {
		return err
	}
	unstarted := slices.DeleteFunc(keys, func(key Key) bool { _, known := p.sandboxes[key]; return known })
	if p.storedStops, err = p.ledger.EarlyStops(ctx, unstarted); err != nil {
		return err
	}
	moves, err := p.ledger.Moves(ctx, slices.Collect(maps.Keys(decisionIDs)))
	p.moves = map[string]Move{}
	p.changed = map[Key]bool{}
	p.newStops = map[Key]time.Time{}
	for _, move := range append(moves, unsavedMoves...) {
		p.moves[move.DecisionID] = move
	}
	return err
}

func (p *posting) post(ctx context.Context, sub *submission) (err error) {
	sub.accepted = 0
	p.notices = append(p.notices, sub.rejections...)
	for i := range sub.events {
		e := &sub.events[i]
		var isNew bool
		switch e.kind {
		case started:
			isNew = p.start(e.sandbox, p.moves[e.decisionID])
		case stopped:
			isNew = p.stop(e.Key, e.at)
		case failed:
			if isNew, err = p.ledger.AddFailure(ctx, e.failure); err != nil {
				return err
			}
		}
		if !isNew {
			continue
		}
		sub.accepted++
		if dropped := e.dropped.Err(); dropped != nil {
			p.notices = append(p.notices, newNotice(e.Key, p.now, false, dropped))
		}
	}
	return nil
}

func (p *posting) start(s Sandbox, move Move) (isNew bool) {
	if _, known := p.sandboxes[s.Key]; known {
		return false
	}
	s.price(s.Provider, p.prices.For(s.Provider))
	if move.Chosen == s.Provider {
		// A default size is a guess, which a repricing can change, so no saving rests on it.
		s.RoutedFrom = move.Baseline
		s.SizeAsRouted = !s.Unsized && move.Shape == s.Size.Shape
		s.price(s.RoutedFrom, p.prices.For(s.RoutedFrom))
	}
	if at, stored := p.storedStops[s.Key]; stored {
		s.StoppedAt, p.usedStops = at, append(p.usedStops, s.Key)
	} else {
		s.StoppedAt = p.newStops[s.Key]
		delete(p.newStops, s.Key)
	}
	p.sandboxes[s.Key] = s
	p.changed[s.Key] = true
	return true
}

func (p *posting) stop(key Key, at time.Time) (isNew bool) {
	s, known := p.sandboxes[key]
	if !s.StoppedAt.IsZero() || !p.storedStops[key].IsZero() || !p.newStops[key].IsZero() {
		return false
	}
	if known {
		s.StoppedAt = at
		p.sandboxes[key] = s
		p.changed[key] = true
	} else {
		p.newStops[key] = at
	}
	return true
}

func (p *posting) save(ctx context.Context) error {
	changed := make([]Sandbox, 0, len(p.changed))
	for key := range p.changed {
		changed = append(changed, p.sandboxes[key])
	}
	if err := p.ledger.SaveSandboxes(ctx, changed); err != nil {
		return err
	}
	if err := p.ledger.SaveEarlyStops(ctx, p.newStops, p.usedStops); err != nil {
		return err
	}
	return p.ledger.AddNotices(ctx, p.notices)
}
