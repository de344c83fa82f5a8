package sandbox

import (
	"context"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// HorizonTx tells what retention has purged.
type HorizonTx interface {
	Horizon(ctx context.Context) (domain.Horizon, error)
	// HorizonsAtArrival returns, for each of keys that is stored, what the horizon was when its first event arrived.
	HorizonsAtArrival(ctx context.Context, keys []Key) (map[Key]domain.Horizon, error)
}

// Purged returns the horizon if the request's period begins in purged time, where History has only the sandboxes that were spared.
// Ask after reading, since the horizon moves before any run is deleted.
func (s *Service) Purged(ctx context.Context, caller account.Caller, request ReportRequest) (domain.Horizon, error) {
	query, err := s.ResolveReport(caller, request)
	if err != nil {
		return domain.Horizon{}, err
	}
	horizon, err := s.store.Horizon(ctx, query.OrgID)
	return horizon.Within(query.Period), err
}

func errPurged(horizon domain.Horizon) error {
	return domain.Invalid("at", "is before %s, and retention has purged that time; the event may already be in its totals",
		horizon.UTC().Format(time.RFC3339))
}

// withoutPurged marks the events that cannot be told from the resend of a purged one, and returns the others.
//
// A stored sandbox has all of its own events, so it takes one from any time since its arrival's horizon. It takes none from
// before that: a new event can bring back the id of a purged sandbox, whose old events would then be counted twice.
func withoutPurged(ctx context.Context, tx HorizonTx, events []*pendingEvent) ([]*pendingEvent, error) {
	horizon, err := tx.Horizon(ctx)
	if err != nil || horizon.IsZero() {
		return events, err
	}

	var keys []Key
	for _, e := range events {
		if horizon.Hides(e.At) {
			keys = append(keys, e.Key)
		}
	}
	atArrival, err := tx.HorizonsAtArrival(ctx, keys)
	if err != nil {
		return nil, err
	}

	for _, e := range events {
		e.rejection = nil // the transaction may be run again
		if own, isStored := atArrival[e.Key]; horizon.Hides(e.At) && (!isStored || own.Hides(e.At)) {
			e.rejection, e.accepted, e.cpuRefused = errPurged(horizon), false, false
		}
	}
	return slices.DeleteFunc(slices.Clone(events), func(e *pendingEvent) bool { return e.rejection != nil }), nil
}

// purgedEvent is an event or a failure of a submission that was rejected for being in purged time.
type purgedEvent struct {
	Key
	index int
	cause error
}

// rejectPurged moves a committed batch's events from purged time to its rejections.
func (r *IngestResult) rejectPurged(purged []purgedEvent) {
	isPurged := map[int]bool{}
	for _, e := range purged {
		isPurged[e.index] = true
		r.Rejected = append(r.Rejected, Rejection{Index: e.index, Message: e.cause.Error()})
	}
	slices.SortFunc(r.Rejected, func(a, b Rejection) int { return a.Index - b.Index })
	r.Warnings = slices.DeleteFunc(r.Warnings, func(w FieldWarning) bool { return isPurged[w.Index] })
}

// isSettledBy reports whether the run ended in purged time. No repricing changes it, even while its sandbox is stored.
func (r Run) isSettledBy(horizon domain.Horizon) bool {
	final := r.FinalCharge()
	return final.State != Running && horizon.Hides(final.EndsAt())
}
