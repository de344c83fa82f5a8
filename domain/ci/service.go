// Package ci picks the runner for each GitHub Actions job, and learns from GitHub's reports what jobs cost.
package ci

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/background"
	"autopilot/domain/cache"
	"autopilot/domain/pricing"
)

// Service is every CI use case.
type Service struct {
	store     Store
	prices    *pricing.Service
	now       domain.Clock
	busyWaits *cache.Cache[string, map[string]time.Duration] // by organization, then by runner key
}

// NewService returns a Service over store.
func NewService(store Store, prices *pricing.Service, workers *background.Group, now domain.Clock) *Service {
	s := &Service{store: store, prices: prices, now: now}
	s.busyWaits = cache.New(workers, now, cache.Options{MaxAge: busyRunnerMaxAge, RefreshInterval: busyRunnerRefresh}, s.measureBusyWaits)
	return s
}

func (s *Service) clock() time.Time {
	return asStored(s.now())
}

// view reads for a caller who may.
func view[T any](ctx context.Context, s *Service, caller account.Caller, read func(Reader) (T, error)) (result T, err error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return result, err
	}
	err = s.store.View(ctx, caller.Org.ID, func(r Reader) (err error) {
		result, err = read(r)
		return err
	})
	return result, err
}

// editor is an admin's change in progress, with the setup as it stood before it.
type editor struct {
	Setup
	ConfigWriter
	caller account.Caller
}

func (s *Service) edit(ctx context.Context, caller account.Caller, level Level, change func(*editor) error) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	book := s.prices.Book(ctx)
	return s.store.Update(ctx, caller.Org.ID, func(l Ledger) error {
		config, err := l.Config(ctx, level)
		if err != nil {
			return err
		}
		return change(&editor{Setup: NewSetup(book, config, level, s.clock()), ConfigWriter: l, caller: caller})
	})
}

// record notes who changed which fields of subject.
func (e *editor) record(ctx context.Context, subject string, before, after any) error {
	changes, err := audit.Edit{Caller: e.caller, Area: audit.CI, At: e.now, Subject: subject}.Diff(before, after)
	if err != nil {
		return err
	}
	return e.Audit(ctx, changes)
}
