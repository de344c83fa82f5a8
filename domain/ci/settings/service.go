// Package settings is what an organization allows CI routing to do.
//
// Settings are kept at a Level: the organization, a repository or a workflow. Each level stores only the Values that it
// sets, and Merged.Narrow combines them from the widest level to the narrowest. A narrower level can choose another
// policy, but it can never allow what a wider one forbids. Levels also allow or block single runners by label.
//
// Provider limits, members' suggestions of providers, and the webhook's secret belong to the whole organization.
//
// Resolve puts all of this together with the runner catalog. Its result, a Resolved, is what routing and the pages read.
package settings

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/pricing"
)

// Service reads and changes an organization's CI settings.
type Service struct {
	store  Store
	prices *pricing.Service
	now    domain.Clock
}

// NewService returns a Service over store.
func NewService(store Store, prices *pricing.Service, now domain.Clock) *Service {
	return &Service{store: store, prices: prices, now: storage.Clock(now)}
}

// editor is an admin's change in progress: its transaction, and the settings as they were before it.
type editor struct {
	Resolved
	tx     Tx
	caller account.Caller
}

// edit checks that the caller is an admin, and runs change in a transaction.
// The level may have a former name of its repository, so change must use the editor's Level instead.
func (s *Service) edit(ctx context.Context, caller account.Caller, level Level, change func(*editor) error) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	book := s.prices.Book(ctx)

	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		level, err := level.Current(ctx, tx)
		if err != nil {
			return err
		}

		config, err := tx.Config(ctx, level)
		if err != nil {
			return err
		}
		return change(&editor{Resolved: Resolve(book, config, level, s.now()), tx: tx, caller: caller})
	})
}

// audit logs who changed which fields of subject.
func (e *editor) audit(ctx context.Context, subject string, before, after any) error {
	edit := audit.Edit{Caller: e.caller, Area: audit.CI, At: e.Now, Subject: subject}
	return storage.Audit(ctx, e.tx, edit, before, after)
}
