// Package config is settings as code. It exports an organization's settings, and compares or applies a Document of them.
//
// A planner lays the document over the stored settings, as a pure function, and so finds every mistake before anything is
// written. A diff is a plan on a snapshot. An apply plans again under the organization's locks, and has each package save its
// part in that one transaction. docs/config.md has the rules.
package config

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/budget"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/sandbox"
)

// MaxChanges is the most items that one apply can change. It bounds how long events wait for the transaction.
const MaxChanges = 10_000

// Store puts the stores of all settings on one transaction.
type Store interface {
	// View runs read on one snapshot.
	View(ctx context.Context, read func(Stores) error) error
	// Update runs change in a transaction that excludes every other change to the organization's settings, on any server.
	// change may be run again from its start.
	Update(ctx context.Context, orgID string, change func(Stores) error) error
}

// Stores are valid only within the View or Update that gave them.
type Stores struct {
	Sandboxes sandbox.Store
	Runners   runners.Store
	CI        settings.Store
	Budgets   budget.Store
}

// Service holds the use cases of settings as code.
type Service struct {
	Store     Store
	Prices    sandbox.PriceBooks
	Sandboxes *sandbox.Service
	Runners   *runners.Service
	CI        *settings.Service
	Budgets   *budget.Service
	Now       domain.Clock
}

// Outcome is what applying a document does, or would do.
type Outcome struct {
	Changes []Change
	// Kept is what pruning would change as well.
	Kept  []Change
	Notes Remarks
}

// Export returns the organization's settings.
func (s *Service) Export(ctx context.Context, caller account.Caller) (config Config, err error) {
	if err := caller.RequireReader(); err != nil {
		return config, err
	}
	book := s.Prices.CurrentBook(ctx)
	err = s.Store.View(ctx, func(stores Stores) error {
		stored, err := readState(ctx, stores, caller.Org.ID, book, s.Now(), true)
		config = stored.config()
		return err
	})
	return config, err
}

// Diff returns what Apply would, mistakes included, and writes nothing.
func (s *Service) Diff(ctx context.Context, caller account.Caller, doc Document, prune bool) (outcome Outcome, err error) {
	if err := caller.RequireReader(); err != nil {
		return outcome, err
	}
	p := s.newPlanner(ctx, doc, prune)
	if err := s.Store.View(ctx, func(stores Stores) error { return s.load(ctx, stores, caller, &p) }); err != nil {
		return outcome, err
	}

	pruning := p
	if outcome, err = p.plan(); err != nil || prune {
		return outcome, err
	}
	pruning.prune = true
	pruning.run()
	outcome.Kept = changesBetween(p.want, pruning.want, pruning.refused)
	return outcome, nil
}

// Apply makes the organization's settings what the document says, all or nothing. With prune it also removes, from the sections
// that the document has, whatever they lack.
func (s *Service) Apply(ctx context.Context, caller account.Caller, doc Document, prune bool) (Outcome, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Outcome{}, err
	}
	// A document that is wrong, or that changes nothing, holds up no writer.
	expected, err := s.Diff(ctx, caller, doc, prune)
	if err != nil || len(expected.Changes) == 0 {
		return expected, err
	}

	var outcome Outcome
	var committed []func(context.Context)
	fresh := s.newPlanner(ctx, doc, prune)
	err = s.Store.Update(ctx, caller.Org.ID, func(stores Stores) (err error) {
		p := fresh
		if err := s.load(ctx, stores, caller, &p); err != nil {
			return err
		}
		if outcome, err = p.plan(); err != nil {
			return err
		}
		committed, err = s.save(ctx, stores, caller, &p)
		return err
	})
	if err != nil {
		return Outcome{}, err
	}

	for _, follow := range committed {
		follow(ctx)
	}
	outcome.Kept = expected.Kept
	return outcome, nil
}

func (s *Service) newPlanner(ctx context.Context, doc Document, prune bool) planner {
	return planner{doc: doc, prune: prune, book: s.Prices.CurrentBook(ctx)}
}

// load gives a planner all that it needs from the stores.
func (s *Service) load(ctx context.Context, stores Stores, caller account.Caller, p *planner) (err error) {
	p.now = s.Now().In(caller.Org.Zone)
	p.stored, err = readState(ctx, stores, caller.Org.ID, p.book, p.now, p.doc.Budgets != nil)
	if err != nil || p.doc.Levels == nil {
		return err
	}
	return stores.CI.View(ctx, caller.Org.ID, func(r settings.Reader) (err error) {
		p.newNames, err = readNewNames(ctx, r, p.doc.Levels.Items)
		return err
	})
}

// readNewNames returns the current name of each repository that the levels may be calling by a former one.
func readNewNames(ctx context.Context, r settings.Reader, levels []Item[Level]) (map[string]string, error) {
	formerNames, err := r.FormerRepositoryNames(ctx)
	if err != nil || len(formerNames) == 0 {
		return nil, err
	}
	written := domain.IndexBy(levels, func(item Item[Level]) string { return item.Entry.clean(new(domain.FieldErrors)).Repository })

	newNames := map[string]string{}
	for _, name := range formerNames {
		if _, isWritten := written[name]; !isWritten {
			continue
		}
		if newNames[name], err = repositories.CurrentName(ctx, r, name); err != nil {
			return nil, err
		}
	}
	return newNames, nil
}

// save writes a plan, and returns what must follow its commit.
func (s *Service) save(ctx context.Context, stores Stores, caller account.Caller, p *planner) ([]func(context.Context), error) {
	reloadRouting, err := s.Sandboxes.ReplaceAll(ctx, stores.Sandboxes, caller, p.want.sandboxes, p.want.rates)
	if err != nil {
		return nil, err
	}
	// Runners come before the other CI settings, because saving one clears what was left under its names.
	repriceJobs, err := s.Runners.ReplaceAll(ctx, stores.Runners, caller, p.want.runners)
	if err != nil {
		return nil, err
	}
	if err := s.CI.ReplaceAll(ctx, stores.CI, caller, p.want.ci, p.want.catalog, p.now); err != nil {
		return nil, err
	}
	enforceBudgets, err := s.Budgets.SaveAll(ctx, stores.Budgets, caller, domain.Differences(p.stored.budgets, p.want.budgets))
	return []func(context.Context){reloadRouting, enforceBudgets, repriceJobs}, err
}
