// Package runners is the catalog of CI runners: which machine a runs-on label names, who provides it, and what it costs.
//
// A Catalog looks a label up in three places. The price book lists the providers' runners with their prices. An
// organization's own runners add to that list, or reprice an entry of it. A label that is in neither may still fit its
// provider's grammar, which gives the machine, and a price only where the provider has a formula. An own runner can also
// stand for every label that fits a pattern, or for a runner group.
//
// The catalog says what exists. Whether an organization allows a runner is decided in package settings.
package runners

import (
	"context"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/pricing"
)

const (
	// MaxOwnRunners is the most that an organization can have.
	MaxOwnRunners = 500
	// UnpricedLabels names at most maxUnpricedLabels, from the latest maxUnpricedJobs.
	maxUnpricedLabels = 20
	maxUnpricedJobs   = 5000
)

// Store keeps each organization's own runners.
type Store interface {
	View(ctx context.Context, orgID string, read func(Reader) error) error
	// Update runs change in a transaction that excludes the organization's other CI writes. It may run change again.
	Update(ctx context.Context, orgID string, change func(Tx) error) error
}

// Reader reads one organization's own runners and other overrides.
type Reader interface {
	OwnRunners(ctx context.Context) ([]OwnRunner, error)
	Overrides(ctx context.Context) (Overrides, error)
	// LabelsOfUnpricedJobs returns the distinct labels of the latest jobs that have no price, the most recent first.
	LabelsOfUnpricedJobs(ctx context.Context, latestJobs int) ([]string, error)
}

// Tx changes one organization's own runners.
type Tx interface {
	Reader
	SettingsRemover
	// SaveOwnRunners replaces the whole list.
	SaveOwnRunners(ctx context.Context, runners []OwnRunner) error
	// RemoveSuggestion drops the members' requests for a provider.
	RemoveSuggestion(ctx context.Context, provider string) error
	// PlanRepricing queues the pricing of an own runner's unpriced jobs and, unless since is zero, of its others from then on.
	PlanRepricing(ctx context.Context, label string, since time.Time) error
	Audit(ctx context.Context, changes []audit.Change) error
}

// Repricer carries out what PlanRepricing has queued.
type Repricer interface {
	// Reprice takes one step, and returns task.ErrUnfinished if more is left.
	Reprice(ctx context.Context, orgID, label string) error
}

// Service manages an organization's own runners.
type Service struct {
	store    Store
	prices   *pricing.Service
	repricer Repricer
	now      domain.Clock
}

// NewService returns a Service over store.
func NewService(store Store, prices *pricing.Service, repricer Repricer, now domain.Clock) *Service {
	return &Service{store: store, prices: prices, repricer: repricer, now: storage.Clock(now)}
}

// OwnRunners returns the organization's own runners, in order of label.
func (s *Service) OwnRunners(ctx context.Context, caller account.Caller) ([]OwnRunner, error) {
	return storage.Read(ctx, s.store, caller, func(r Reader) ([]OwnRunner, error) { return r.OwnRunners(ctx) })
}

// UnpricedLabels returns the labels and groups that recent jobs ran on and that still have no price, the most recent first.
func (s *Service) UnpricedLabels(ctx context.Context, caller account.Caller) ([]string, error) {
	book := s.prices.Book(ctx)
	return storage.Read(ctx, s.store, caller, func(r Reader) ([]string, error) {
		overrides, err := r.Overrides(ctx)
		if err != nil {
			return nil, err
		}
		labels, err := r.LabelsOfUnpricedJobs(ctx, maxUnpricedJobs)
		if err != nil {
			return nil, err
		}

		catalog := NewCatalog(book, overrides)
		labels = slices.DeleteFunc(labels, func(label string) bool {
			runner, _ := catalog.Find(label)
			return runner.Priced()
		})
		return labels[:min(len(labels), maxUnpricedLabels)], nil
	})
}

// CheckOwnRunner reports what is wrong with a runner's fields, and saves nothing.
func (s *Service) CheckOwnRunner(ctx context.Context, caller account.Caller, in OwnRunnerInput) error {
	_, _, err := s.parse(caller, NewCatalog(s.prices.Book(ctx), Overrides{}), in)
	return err
}

// parse checks that the caller is an admin, and reads the input.
func (s *Service) parse(caller account.Caller, listed *Catalog, in OwnRunnerInput) (runner OwnRunner, repriceSince time.Time, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return runner, repriceSince, err
	}

	var problems domain.FieldErrors
	runner = in.Parse(listed, &problems)
	repriceSince = in.repriceSince(s.now().In(caller.Org.Zone), &problems)
	return runner, repriceSince, problems.Err()
}

// SaveOwnRunner adds or replaces an own runner, and reprices its jobs. That answers any suggestion of its provider, which is removed.
func (s *Service) SaveOwnRunner(ctx context.Context, caller account.Caller, in OwnRunnerInput) error {
	book := s.prices.Book(ctx)
	listed := NewCatalog(book, Overrides{})
	runner, repriceSince, err := s.parse(caller, listed, in)
	if err != nil {
		return err
	}

	err = s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		before, others, err := findOwnRunner(ctx, tx, listed, runner.Label)
		if err != nil {
			return err
		}
		if len(others) >= MaxOwnRunners {
			return domain.Invalid("label", "an organization can have %d own runners; remove one first", MaxOwnRunners)
		}

		own := slices.Concat(others, []OwnRunner{runner})
		if err := tx.SaveOwnRunners(ctx, own); err != nil {
			return err
		}
		change := listChange{tx: tx, caller: caller, listed: listed, catalog: NewCatalog(book, Overrides{OwnRunners: own}), others: others}
		return s.followSave(ctx, change, before, runner, repriceSince)
	})
	if err != nil {
		return err
	}

	// One step finishes a small repricing before the caller looks at the figures. Its error is not the caller's: the runner is
	// saved, and the queued task takes over whatever this step fails to do.
	_ = s.repricer.Reprice(ctx, caller.Org.ID, runner.Label)
	return nil
}

// auditedRunner is a saved runner as the audit log shows it, with how far back it changed past costs.
type auditedRunner struct {
	OwnRunner
	RepriceSince time.Time `json:"reprice_since,omitzero"`
}

// RemoveOwnRunner removes an own runner, and the settings that mean nothing without it. Jobs already recorded keep their cost.
func (s *Service) RemoveOwnRunner(ctx context.Context, caller account.Caller, label string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	book := s.prices.Book(ctx)
	listed := NewCatalog(book, Overrides{})

	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		before, others, err := findOwnRunner(ctx, tx, listed, cleanLabel(label))
		if err != nil {
			return err
		}
		if before == nil {
			shown := domain.Truncate(label, storage.MaxNameBytes)
			return domain.Errorf(domain.CodeNotFound, "There is no own runner with the label %q.", shown)
		}

		if err := tx.SaveOwnRunners(ctx, others); err != nil {
			return err
		}
		change := listChange{tx: tx, caller: caller, listed: listed, catalog: NewCatalog(book, Overrides{OwnRunners: others})}
		return s.followRemoval(ctx, change, *before)
	})
}

// listChange is a change to the list of own runners, in its transaction.
type listChange struct {
	tx      Tx
	caller  account.Caller
	listed  *Catalog    // the price book's runners alone
	catalog *Catalog    // with the own runners after the change
	others  []OwnRunner // the own runners that were there before an added one
}

// followSave does all that follows from a saved runner. before is nil if it is new.
func (s *Service) followSave(ctx context.Context, c listChange, before *OwnRunner, runner OwnRunner, repriceSince time.Time) (err error) {
	if before == nil {
		err = forgetLeftovers(ctx, c.tx, c.listed, c.others, runner)
	} else {
		err = s.forgetProvider(ctx, c.tx, c.caller, c.catalog, before.Provider)
	}
	if err != nil {
		return err
	}
	if err := c.tx.RemoveSuggestion(ctx, runner.Provider); err != nil {
		return err
	}
	if err := c.tx.PlanRepricing(ctx, runner.Label, repriceSince); err != nil {
		return err
	}

	after := auditedRunner{OwnRunner: runner, RepriceSince: repriceSince}
	return storage.Audit(ctx, c.tx, s.edit(c.caller, "Runner "+runner.Label), before, after)
}

// followRemoval does all that follows from a removed runner.
func (s *Service) followRemoval(ctx context.Context, c listChange, removed OwnRunner) error {
	if err := forgetLabel(ctx, c.tx, c.listed, removed.Label); err != nil {
		return err
	}
	if err := s.forgetProvider(ctx, c.tx, c.caller, c.catalog, removed.Provider); err != nil {
		return err
	}
	return storage.Audit(ctx, c.tx, s.edit(c.caller, "Runner "+removed.Label), removed, nil)
}

func (s *Service) edit(caller account.Caller, subject string) audit.Edit {
	return audit.Edit{Caller: caller, Area: audit.CI, At: s.now(), Subject: subject}
}

// findOwnRunner returns the own runner that a label names under any spelling, or nil, and all the other own runners.
// listed holds no own runners, so that a label does not name a pattern that it merely fits.
func findOwnRunner(ctx context.Context, r Reader, listed *Catalog, label string) (found *OwnRunner, others []OwnRunner, err error) {
	own, err := r.OwnRunners(ctx)
	if err != nil {
		return nil, nil, err
	}

	key := listed.KeyOf(label)
	for _, runner := range own {
		if listed.KeyOf(runner.Label) == key {
			found = &runner
		} else {
			others = append(others, runner)
		}
	}
	return found, others, nil
}
