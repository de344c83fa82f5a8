package sandbox

import (
	"context"
	"errors"
	"time"

	"autopilot/domain"
	"autopilot/domain/task"
)

// FinalizeTask is the periodic task that Finalize handles.
const FinalizeTask task.Kind = "sandbox.finalize"

// finalizeStep is small enough that events never wait long for a step to end.
const finalizeStep = 500

// FinalizeTx finds runs that have no stop and are past their FinalAt.
type FinalizeTx interface {
	RunsToFinalize(ctx context.Context, now time.Time, limit int) ([]Run, error)
	SaveRuns(ctx context.Context, changes []RunChange) error
}

// Finalize moves runs that have expired or reached their cap into the rollups, one step for each organization.
// Reports are right without it, but must work out the cost of each such run every time.
func (s *Service) Finalize(ctx context.Context) error {
	now := s.now()
	orgIDs, err := s.store.OrgsToFinalize(ctx, now)
	if err != nil {
		return err
	}

	var failures []error
	unfinished := false
	for _, orgID := range orgIDs {
		var count int
		err := s.store.Update(ctx, orgID, func(tx Tx) (err error) {
			count, err = finalizeNext(ctx, tx, now)
			return err
		})
		failures = append(failures, err)
		unfinished = unfinished || err == nil && count == finalizeStep
	}
	if !unfinished {
		unfinished, err = s.store.MeasurePeaks(ctx, now)
		failures = append(failures, err)
	}
	if unfinished {
		return task.ErrUnfinished // an organization that fails must not put the others' next step behind a backoff
	}
	return errors.Join(failures...)
}

func finalizeNext(ctx context.Context, tx FinalizeTx, now time.Time) (count int, err error) {
	runs, err := tx.RunsToFinalize(ctx, now, finalizeStep)
	if err != nil {
		return 0, err
	}
	return len(runs), tx.SaveRuns(ctx, domain.Map(runs, func(before Run) RunChange {
		after := before
		after.Finalized = true
		return RunChange{Before: &before, After: &after}
	}))
}
