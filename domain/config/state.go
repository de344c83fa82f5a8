package config

import (
	"context"
	"maps"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/budget"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// organizationKey is the key of the widest CI level.
var organizationKey = settings.Level{}.Key()

// state is an organization's settings, as they are or as a document would make them. Each map is by what identifies an item.
type state struct {
	sandboxes sandbox.Settings
	rates     map[string]sandbox.Rate
	runners   map[string]runners.OwnRunner
	ci        settings.Snapshot
	budgets   map[string]budget.Budget
	// catalog includes the runners.
	catalog *runners.Catalog
}

// readState leaves out the budgets, of which there may be very many, unless they are asked for.
func readState(ctx context.Context, stores Stores, orgID string, book *pricing.Book, now time.Time, withBudgets bool) (s state, err error) {
	if s.sandboxes, err = stores.Sandboxes.Settings(ctx, orgID); err != nil {
		return s, err
	}
	rates, err := stores.Sandboxes.Rates(ctx, orgID)
	if err != nil {
		return s, err
	}
	s.rates = sandbox.RatesByProvider(rates)

	err = stores.Runners.View(ctx, orgID, func(r runners.Reader) error {
		own, err := r.OwnRunners(ctx)
		s.setRunners(book, runners.ByOwnKey(runners.NewCatalog(book, runners.Overrides{}), own))
		return err
	})
	if err != nil {
		return s, err
	}
	err = stores.CI.View(ctx, orgID, func(r settings.Reader) (err error) {
		s.ci, err = settings.ReadSnapshot(ctx, r, s.catalog, now)
		return err
	})
	if err != nil || !withBudgets {
		return s, err
	}

	set, err := stores.Budgets.Set(ctx, orgID)
	s.budgets = domain.IndexBy(set.Budgets, budget.Budget.Key)
	return s, err
}

func (s *state) setRunners(book *pricing.Book, byKey map[string]runners.OwnRunner) {
	s.runners = byKey
	s.catalog = runners.NewCatalog(book, runners.Overrides{OwnRunners: inOrder(byKey)})
}

func (s state) config() Config {
	levels := maps.Clone(s.ci.Levels)
	delete(levels, organizationKey)

	config := Config{
		Sandboxes:    newSandboxSettings(s.sandboxes),
		Rates:        domain.Map(inOrder(s.rates), newRate),
		Runners:      domain.Map(inOrder(s.runners), newRunner),
		Organization: newLevel(s.ci.Levels[organizationKey]).LevelValues,
		Levels:       domain.Map(inOrder(levels), newLevel),
		Budgets:      domain.Map(inOrder(s.budgets), newBudget),
	}
	for _, name := range slices.Sorted(maps.Keys(s.ci.Providers)) {
		config.Providers = append(config.Providers, newProvider(name, s.ci.Providers[name]))
	}
	return config
}

// inOrder sorts here and not in SQL, so that a file does not depend on a database's collation.
func inOrder[V any](byKey map[string]V) []V {
	return domain.Map(slices.Sorted(maps.Keys(byKey)), func(key string) V { return byKey[key] })
}
