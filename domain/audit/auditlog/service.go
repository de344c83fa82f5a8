// Package auditlog reads the audit log for callers who may see it.
package auditlog

import (
	"context"

	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// Store reads the audit log. Each area's own store writes to it, in the transaction that makes the change.
type Store interface {
	Latest(ctx context.Context, orgID string, area audit.Area, limit int) ([]audit.Change, error)
	// AtLatestTimes returns, oldest first, every matching change of the last query.Limit instants that have any.
	AtLatestTimes(ctx context.Context, orgID string, query EntryQuery) ([]audit.Change, error)
}

// Service gives callers access to the audit log.
type Service struct {
	store Store
}

// NewService returns a Service over store.
func NewService(store Store) *Service {
	return &Service{store: store}
}

// Latest returns an area's changes, newest first.
func (s *Service) Latest(ctx context.Context, caller account.Caller, area audit.Area, limit int) ([]audit.Change, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return s.store.Latest(ctx, caller.Org.ID, area, limit)
}
