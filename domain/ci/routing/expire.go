package routing

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/task"
)

// ExpireTask runs Service.ExpirePlacements.
const ExpireTask task.Kind = "ci.expire_placements"

const (
	// placementLifetime is how long a placement waits for its job. A job that comes later is still matched to it.
	placementLifetime = 24 * time.Hour
	// expiryWindow bounds the search, since an organization with no webhook keeps its placements for good.
	expiryWindow = 7 * 24 * time.Hour
	expiryStep   = 200
)

// OrgRun names a run of any organization.
type OrgRun struct {
	OrgID string
	RunKey
}

// ExpirePlacements treats as over, after a day, the placements and jobs of runs whose end was never delivered. It leaves
// runs of which no job was reported either: without the webhook, estimates are all that there is.
func (s *Service) ExpirePlacements(ctx context.Context) error {
	upTo := s.now().Add(-placementLifetime)
	stale, err := s.store.RunsWithStalePlacements(ctx, domain.Period{From: upTo.Add(-expiryWindow), To: upTo}, expiryStep)
	if err != nil {
		return err
	}

	for _, key := range stale {
		err := s.updateWithCatalog(ctx, key.OrgID, func(tx Tx, catalog *runners.Catalog) error {
			run, err := tx.Run(ctx, key.RunKey)
			if err != nil {
				return err
			}
			update := newRunUpdate(tx, catalog, run)
			update.run.ExpiredUpTo = upTo
			return update.save(ctx)
		})
		if err != nil {
			return err
		}
	}

	if len(stale) == expiryStep {
		return task.ErrUnfinished
	}
	return nil
}
