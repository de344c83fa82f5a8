package runners

import (
	"context"
	"maps"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// repriceWait is how long a caller who has saved many runners waits for their jobs to be priced. Queued tasks do the rest.
const repriceWait = 2 * time.Second

// ReplaceAll makes these all of the organization's own runners, by OwnKey, and writes only if they differ.
// They must have been parsed. Jobs that have a price keep it.
//
// store is part of a larger transaction. Its owner calls committed once that is on disk.
func (s *Service) ReplaceAll(
	ctx context.Context,
	store Store,
	caller account.Caller,
	byKey map[string]OwnRunner,
) (committed func(context.Context), err error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	book := s.prices.Book(ctx)
	own := slices.Collect(maps.Values(byKey))
	listed := NewCatalog(book, Overrides{})

	var differences []domain.Difference[string, OwnRunner]
	err = store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		stored, err := tx.OwnRunners(ctx)
		if err != nil {
			return err
		}
		if differences = domain.Differences(ByOwnKey(listed, stored), byKey); len(differences) == 0 {
			return nil
		}
		if err := tx.SaveOwnRunners(ctx, own); err != nil {
			return err
		}
		change := listChange{tx: tx, caller: caller, listed: listed, catalog: NewCatalog(book, Overrides{OwnRunners: own}), others: stored}
		return s.followAll(ctx, change, differences)
	})

	return func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, repriceWait)
		defer cancel()
		for _, d := range differences {
			if d.After != nil && ctx.Err() == nil {
				_ = s.repricer.Reprice(ctx, caller.Org.ID, d.After.Label) // as in SaveOwnRunner
			}
		}
	}, err
}

func (s *Service) followAll(ctx context.Context, change listChange, differences []domain.Difference[string, OwnRunner]) (err error) {
	for _, d := range differences {
		if d.After == nil {
			err = s.followRemoval(ctx, change, *d.Before)
		} else {
			err = s.followSave(ctx, change, d.Before, *d.After, time.Time{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ByOwnKey indexes own runners by their OwnKey.
func ByOwnKey(listed *Catalog, own []OwnRunner) map[string]OwnRunner {
	return domain.IndexBy(own, func(runner OwnRunner) string { return OwnKey(listed, runner.Label) })
}
