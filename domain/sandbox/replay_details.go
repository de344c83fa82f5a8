package sandbox

import (
	"cmp"
	"slices"
	"time"

	"autopilot/domain"
)

// mergeSources gathers a run's optional fields into one event. Each comes from the first source that has it,
// a feed's before a client's. What is still missing comes from previous, the merged event of the run before.
func (r *replay) mergeSources(run *draftRun, previous Event) Event {
	slices.SortStableFunc(run.sources, func(a, b *Event) int {
		return cmp.Or(trueFirst(a.Reporter == ByFeed, b.Reporter == ByFeed), trueFirst(a.Type.Opens(), b.Type.Opens()))
	})
	merged := Event{At: run.StartedAt}
	for _, source := range run.sources {
		if merged.fillFrom(source) {
			r.effective[source] = true
		}
	}

	if merged.Size == (Size{}) && !merged.SizeUnreadable {
		merged.Size = previous.Size
		merged.SizeUnreadable = previous.SizeUnreadable
	}
	if !merged.hasDecision() {
		merged.DecisionID = previous.DecisionID
		merged.Routed = previous.Routed
	}
	if len(merged.Tags) == 0 {
		merged.Tags = previous.Tags
	}
	merged.GPU = cmp.Or(merged.GPU, previous.GPU)
	return merged
}

// fillFrom takes from source the fields that e lacks, and reports whether there were any.
func (e *Event) fillFrom(source *Event) (filled bool) {
	if e.Size == (Size{}) && source.Size != (Size{}) {
		e.Size = source.Size
		filled = true
	}
	e.SizeUnreadable = e.Size == Size{} && (e.SizeUnreadable || source.SizeUnreadable)
	if e.GPU == nil && source.GPU != nil {
		e.GPU = source.GPU
		filled = true
	}
	if e.ActiveCPU == nil && source.ActiveCPU != nil {
		e.ActiveCPU = source.ActiveCPU
		filled = true
	}
	if !e.hasDecision() && source.hasDecision() {
		e.DecisionID = source.DecisionID
		e.Routed = source.Routed
		filled = true
	}
	if e.RequestedAt.IsZero() && !source.RequestedAt.IsZero() {
		// What matters is how long the create took by the reporter's own clock.
		e.RequestedAt = e.At.Add(source.RequestedAt.Sub(source.At))
		filled = true
	}
	if tags := e.Tags.with(source.Tags); len(tags) > len(e.Tags) {
		e.Tags = tags
		filled = true
	}
	return filled
}

func (e Event) hasDecision() bool {
	return e.DecisionID != "" || e.Routed.Baseline != ""
}

// finish returns the run with its merged details, and with a cap if its end is in doubt.
func (d *draftRun) finish(details Event) Run {
	run := d.Run
	run.RequestedAt = details.RequestedAt
	run.Machine = Machine{Size: details.Size, Unsized: details.Size == Size{} && !details.SizeUnreadable, GPU: domain.OrZero(details.GPU)}
	run.ActiveCPU = details.ActiveCPU
	run.Tags = details.Tags

	// A default size is a guess, which a repricing can change, so no saving rests on it.
	routed := details.Routed
	run.RoutedFrom = routed.Baseline
	run.SizeAsRouted = routed.Shape.Valid() && routed.Shape == run.Size.Shape && routed.GPU == run.GPU

	stoppedLate := !run.ExpiresAt.IsZero() && run.StoppedAt.After(run.ExpiresAt) && !run.EndedByAdmin
	if run.StoppedAt.IsZero() || stoppedLate {
		run.CapAt = d.aliveAt.Add(Cap)
	} else {
		run.ExpiresAt = time.Time{}
	}
	return run
}

func trueFirst(a, b bool) int {
	return cmp.Compare(countIf(b, 1), countIf(a, 1))
}
