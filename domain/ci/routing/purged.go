package routing

import (
	"cmp"
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/repositories"
)

// PurgedSuccesses is how many of a job's successes on a runner must outlast a purge, for its savings to stay the same.
// They are counted by workflow path, so a job that lacks its path may see fewer.
const PurgedSuccesses = keptSuccesses

// withoutPurged returns the events that can be recorded, and by index why each other one cannot.
func withoutPurged(ctx context.Context, tx Tx, events []Event) (kept []Event, refusals map[int]error, err error) {
	horizon, err := tx.Horizon(ctx)
	if err != nil || horizon.IsZero() {
		return events, nil, err
	}

	refusals = map[int]error{}
	for i, event := range events {
		purged, err := event.mayBePurged(ctx, tx, horizon)
		switch {
		case err != nil:
			return nil, nil, err
		case purged:
			refusals[i] = domain.Errorf(domain.CodeInvalid,
				"This is from before %s, and retention has purged that time. It was not recorded, since it may already be in the totals.",
				horizon.UTC().Format(time.RFC3339))
		default:
			kept = append(kept, event)
		}
	}
	return kept, refusals, nil
}

// mayBePurged reports whether the event is from purged time, and about a job or run that is not stored.
func (e Event) mayBePurged(ctx context.Context, tx Tx, horizon domain.Horizon) (_ bool, err error) {
	key, isAboutRun := e.runKey()
	if !isAboutRun || e.began().IsZero() || !horizon.Hides(e.began()) {
		return false, nil
	}
	if key.Repository, err = repositories.Lookup(ctx, tx, e.sighting(key.Repository)); err != nil {
		return false, err
	}

	if e.Job != nil {
		stored, err := tx.Jobs(ctx, key, []string{JobReport{ID: e.Job.ID}.jobID()})
		return len(stored) == 0, err
	}
	run, err := tx.Run(ctx, key)
	return run.Evidence == nil && len(run.Decisions) == 0, err
}

// began returns the earliest time at which the event's subject may have counted, or zero if it tells none.
// A re-run's copy of a job started before it was created.
func (e Event) began() time.Time {
	if e.Job == nil {
		return e.Run.Updated
	}
	if started := e.Job.Started; !started.IsZero() && started.Before(e.Job.Created) {
		return started
	}
	return cmp.Or(e.Job.Created, e.Job.Started, e.Job.Completed)
}
