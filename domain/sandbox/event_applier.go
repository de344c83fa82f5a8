package sandbox

import (
	"context"
	"reflect"
	"slices"

	"autopilot/domain/pricing"
)

// EventTx reads and writes the records that events change.
type EventTx interface {
	// Sandboxes returns those of keys that have any event.
	Sandboxes(ctx context.Context, keys []Key) (map[Key]Sandbox, error)
	// Tails is Sandboxes for a caller that needs only how each one stands at its latest event.
	Tails(ctx context.Context, keys []Key) (map[Key]Tail, error)
	// AddEvents needs their sandboxes to have been asked for first, by either method.
	AddEvents(ctx context.Context, events []Event) error
	// SaveRuns keeps the rollups in step with the runs.
	SaveRuns(ctx context.Context, changes []RunChange) error
}

// eventApplier records events. It reads all their sandboxes at once, derives each one's runs again, and writes what differs.
type eventApplier struct {
	tx     EventTx
	prices Prices

	added   []Event
	changes []RunChange
}

// pendingEvent is an event on its way to the disk, with a place for the verdict on it.
type pendingEvent struct {
	Event
	index int // in a client's batch
	// accepted is false for a duplicate: a resend, or a new event that changes nothing for now.
	accepted bool
	// cpuRefused means that the run which the event closed cannot have used its CPU time.
	cpuRefused bool
	// rejection is set if the event is from purged time.
	rejection error
}

func (a *eventApplier) apply(ctx context.Context, events []*pendingEvent) error {
	var keys []Key // in order of arrival, which is close to the order in which the store keeps things
	bySandbox := map[Key][]*pendingEvent{}
	for _, e := range events {
		// The transaction may be run again.
		e.accepted = false
		e.cpuRefused = false
		if bySandbox[e.Key] == nil {
			keys = append(keys, e.Key)
		}
		bySandbox[e.Key] = append(bySandbox[e.Key], e)
	}
	keys, err := a.applyHeartbeats(ctx, keys, bySandbox)
	if err != nil {
		return err
	}
	stored, err := a.tx.Sandboxes(ctx, keys)
	if err != nil {
		return err
	}

	for _, key := range keys {
		a.applyTo(stored[key], bySandbox[key])
	}
	if err := a.tx.AddEvents(ctx, a.added); err != nil {
		return err
	}
	return a.tx.SaveRuns(ctx, a.changes)
}

func (a *eventApplier) applyTo(stored Sandbox, arrivals []*pendingEvent) {
	events, fresh := withoutResends(stored.Events, arrivals)
	if len(fresh) == 0 {
		return
	}
	added := events[len(stored.Events):]
	a.added = append(a.added, added...)

	runs, effective := replayEvents(events)
	hasNews := false
	for i := range added {
		hasNews = hasNews || effective[&added[i]]
	}
	for i := range runs {
		old := overlapping(stored.Runs, runs[i])
		a.price(&runs[i], old)
		if old != nil && old.hasOldCap() && !hasNews {
			runs[i].CapAt = old.CapAt // a duplicate or a void must not change what the run cost
		}
		runs[i].dropExcessivePrices()
	}
	changes := diffRuns(stored.Runs, runs)
	a.changes = append(a.changes, changes...)

	for i, e := range fresh {
		awaitsItsStart := len(runs) == 0 && e.Type.Closes()
		e.accepted = awaitsItsStart || len(changes) > 0 && effective[&added[i]]
		e.cpuRefused = e.ActiveCPU != nil && slices.ContainsFunc(runs, func(r Run) bool {
			return r.StoppedAt.Equal(e.At) && !r.couldUse(*e.ActiveCPU)
		})
	}
}

// withoutResends returns the stored events followed by the arrivals that are new, and those arrivals.
func withoutResends(stored []Event, arrivals []*pendingEvent) (events []Event, fresh []*pendingEvent) {
	// Only events that share an instant can be the same, and most share none.
	atInstant := map[int64]int{}
	for _, e := range stored {
		atInstant[e.At.UnixMilli()]++
	}
	known := map[identity]bool{}
	suspects := map[int64]bool{}
	for _, e := range arrivals {
		at := e.At.UnixMilli()
		atInstant[at]++
		suspects[at] = atInstant[at] > 1
	}
	for _, e := range stored {
		if suspects[e.At.UnixMilli()] {
			known[e.identity()] = true
		}
	}

	events = slices.Clip(stored)
	for _, e := range arrivals {
		// An admin can void, restore and void again within one tick of the clock.
		if suspects[e.At.UnixMilli()] && e.Reporter != ByAdmin {
			id := e.identity()
			rebuilt := identity{at: id.at, eventType: e.Type, reporter: ByUpgrade}
			if known[id] || e.Reporter == ByClient && known[rebuilt] {
				continue
			}
			known[id] = true
		}
		events = append(events, e.Event)
		fresh = append(fresh, e)
	}
	return events, fresh
}

// price keeps the prices that a run was first recorded at. Only a new run, or one whose machine turns out to be another,
// takes those of today.
func (a *eventApplier) price(run, old *Run) {
	if old == nil || old.asReported() != run.Machine {
		run.price(a.prices.For(run.Provider))
		run.priceBaseline(a.prices.For(run.RoutedFrom))
		return
	}

	run.Machine = old.Machine
	run.Terms = old.Terms
	today := *old
	if old.Terms == nil {
		today.price(a.prices.For(old.Provider))
	}
	if old.BaselineTerms == nil {
		today.priceBaseline(a.prices.For(old.RoutedFrom))
	}
	// A run that was unpriced only for what it would have cost may have turned out shorter.
	costTooHigh, baselineTooHigh := today.hasExcessivePrices()

	if run.lacksCPUPrice(run.Terms) || old.Terms == nil && costTooHigh {
		run.price(a.prices.For(run.Provider))
	}
	run.BaselineTerms = old.BaselineTerms
	if old.RoutedFrom != run.RoutedFrom || old.SizeAsRouted != run.SizeAsRouted || run.lacksCPUPrice(run.BaselineTerms) ||
		old.BaselineTerms == nil && baselineTooHigh {
		run.BaselineTerms = nil
		run.priceBaseline(a.prices.For(run.RoutedFrom))
	}
}

// lacksCPUPrice reports whether the run's CPU time is known but terms cannot bill it, because release 0.1 stored them.
func (r Run) lacksCPUPrice(terms *pricing.Terms) bool {
	return r.ActiveCPU != nil && terms != nil && terms.AssumesFullCPU && terms.BusyCPUHourly == 0 && terms.Hourly > 0
}

// overlapping returns the stored run that run is a new version of, if any. A late event can move a run's start or split it.
func overlapping(stored []Run, run Run) *Run {
	next, sameStart := slices.BinarySearchFunc(stored, run, compareStarts)
	switch {
	case sameStart:
		return &stored[next]
	case next > 0 && stored[next-1].StoppedAt.After(run.StartedAt):
		return &stored[next-1]
	case next < len(stored) && run.FinalCharge().EndsAt().After(stored[next].StartedAt):
		return &stored[next]
	default:
		return nil
	}
}

func compareStarts(a, b Run) int {
	return a.StartedAt.Compare(b.StartedAt)
}

// diffRuns pairs a sandbox's runs by their start, and returns those that differ.
func diffRuns(before, after []Run) (changes []RunChange) {
	for i := range before {
		j, found := slices.BinarySearchFunc(after, before[i], compareStarts)
		if !found {
			changes = append(changes, RunChange{Before: &before[i]})
			continue
		}
		same := after[j]
		same.Finalized = before[i].Finalized
		if !reflect.DeepEqual(before[i], same) {
			changes = append(changes, RunChange{Before: &before[i], After: &after[j]})
		}
	}
	for j := range after {
		if _, found := slices.BinarySearchFunc(before, after[j], compareStarts); !found {
			changes = append(changes, RunChange{After: &after[j]})
		}
	}
	return changes
}
