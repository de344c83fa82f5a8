package alert

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// Store keeps alerts.
type Store interface {
	// Ends returns the Until of each alert that exists, by id.
	Ends(ctx context.Context, orgID string, ids []string) (map[string]time.Time, error)
	// Extend moves each alert's Until to the given time, if that is later.
	Extend(ctx context.Context, orgID string, ends map[string]time.Time) error
	// Add stores the alerts that no other server has stored meanwhile, and queues their deliveries in the same transaction.
	Add(ctx context.Context, orgID string, alerts []Alert) error
	Open(ctx context.Context, orgID string, now time.Time) ([]Alert, error)
}

// Service holds the use cases of alerts.
type Service struct {
	store Store
	now   domain.Clock
}

// NewService returns a Service.
func NewService(store Store, now domain.Clock) *Service {
	return &Service{store: store, now: now}
}

// Open returns the alerts whose Until has not passed, newest first. It leaves out the warning of a budget that is exceeded.
func (s *Service) Open(ctx context.Context, caller account.Caller) ([]Alert, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return s.store.Open(ctx, caller.Org.ID, s.now())
}
