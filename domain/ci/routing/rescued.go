package routing

import (
	"context"

	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/runners"
)

// MarkRescued records that a rescue has cancelled an attempt of a run. Every later request of the run keeps its defaults,
// and the cancellation is not held against its jobs. It is idempotent, and checks no caller because it serves background work.
func (s *Service) MarkRescued(ctx context.Context, orgID string, key RunKey, attempt int) error {
	return s.updateWithCatalog(ctx, orgID, func(tx Tx, catalog *runners.Catalog) error {
		repository, err := repositories.CurrentName(ctx, tx, key.Repository)
		if err != nil {
			return err
		}
		run, err := tx.Run(ctx, RunKey{Repository: repository, ID: key.ID})
		if err != nil {
			return err
		}

		update := newRunUpdate(tx, catalog, run)
		update.run.RescuedAttempt = attempt
		return update.save(ctx)
	})
}
