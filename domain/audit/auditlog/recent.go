package auditlog

import (
	"context"

	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// EntryQuery asks for the latest entries of an area.
type EntryQuery struct {
	Area          audit.Area
	SubjectPrefix string // empty for every subject
	Limit         int
}

// Entries returns the latest saves, newest first, each with all of its changes.
func (s *Service) Entries(ctx context.Context, caller account.Caller, query EntryQuery) ([]Entry, error) {
	if err := caller.Require(scopeOf(query.Area)); err != nil {
		return nil, err
	}
	filter := Filter{Areas: []audit.Area{query.Area}, SubjectPrefix: query.SubjectPrefix}
	return s.store.Entries(ctx, caller.Org.ID, filter, query.Limit)
}

// Latest returns an area's changes, newest first.
func (s *Service) Latest(ctx context.Context, caller account.Caller, area audit.Area, limit int) ([]audit.Change, error) {
	if err := caller.Require(scopeOf(area)); err != nil {
		return nil, err
	}
	return s.store.Latest(ctx, caller.Org.ID, area, limit)
}

// scopeOf returns what it takes to read an area. A new area is closed to members until it is listed here.
func scopeOf(area audit.Area) account.Scope {
	switch area {
	case audit.Sandboxes, audit.CI, audit.Budgets:
		return account.ScopeRead
	default:
		return account.ScopeAuditRead
	}
}
