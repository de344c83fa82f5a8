package sandbox

import (
	"cmp"
	"slices"
	"time"

	"autopilot/domain"
)

// runDetails holds a run's optional fields, merged from its events.
type runDetails struct {
	Event
	clientTags Tags // those of its tags that a client gave
}

// mergeSources takes each field from the first of a run's sources that has it, a feed's before a client's.
// What is still missing comes from the run before.
func (r *replay) mergeSources(run *draftRun, previous runDetails) runDetails {
	slices.SortStableFunc(run.sources, func(a, b *Event) int {
		return cmp.Or(domain.TrueFirst(a.Reporter == ByFeed, b.Reporter == ByFeed), domain.TrueFirst(a.Type.Opens(), b.Type.Opens()))
	})
	merged := runDetails{Event: Event{At: run.StartedAt}}
	isNewMachine := false
	for _, source := range run.sources {
		if merged.fillFrom(source) {
			r.effective[source] = true
		}
		if source.Reporter.isClient() {
			merged.clientTags = merged.clientTags.with(source.Tags)
			// A client that describes the machine afresh would have named a GPU.
			isNewMachine = isNewMachine || source.Type == EventStarted && source.Size != Size{}
		}
	}

	if merged.Size == (Size{}) && !merged.SizeUnreadable {
		merged.Size = previous.Size
		merged.SizeUnreadable = previous.SizeUnreadable
	}
	if !isNewMachine {
		merged.GPU = cmp.Or(merged.GPU, previous.GPU)
	}
	if !merged.hasDecision() {
		merged.DecisionID = previous.DecisionID
		merged.Routed = previous.Routed
	}
	if len(merged.Tags) == 0 {
		merged.Tags = previous.Tags
	}
	if len(merged.clientTags) == 0 {
		// A feed repeats only its own tags when a sandbox resumes, which must not cost the run its client's.
		merged.clientTags = previous.clientTags
		merged.Tags = merged.Tags.with(previous.clientTags)
	}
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
	if e.ReservationID == "" && source.ReservationID != "" {
		e.ReservationID = source.ReservationID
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
func (d *draftRun) finish(details runDetails) Run {
	run := d.Run
	run.RequestedAt = details.RequestedAt
	run.Machine = Machine{Size: details.Size, Unsized: details.Size == Size{} && !details.SizeUnreadable, GPU: domain.OrZero(details.GPU)}
	if details.ActiveCPU != nil && run.couldUse(*details.ActiveCPU) {
		run.ActiveCPU = details.ActiveCPU
	}
	run.Tags = details.Tags
	run.Reserved, _ = reservedBy(details.ReservationID)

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

// couldUse reports whether a stopped run can have used so much CPU time. The extra minute allows for clocks that disagree.
func (r Run) couldUse(activeCPU time.Duration) bool {
	// Where the size is not known, this still catches a figure in the wrong unit, which is a thousand times too large.
	const generousVCPUs = 32
	length := max(r.StoppedAt.Sub(r.StartedAt), 0) + time.Minute
	return activeCPU >= 0 && activeCPU.Seconds() <= cmp.Or(r.Size.VCPUs, generousVCPUs)*length.Seconds()
}
