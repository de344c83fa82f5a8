package budget

import (
	"context"
	"slices"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// SaveAll adds, replaces and removes budgets, which must have been parsed. Each difference is by a budget's Key.
//
// store is part of a larger transaction, in which the differences were found. Its owner calls committed once that is on disk.
// When committed returns, every server that can reach the database enforces the budgets.
func (s *Service) SaveAll(
	ctx context.Context,
	store Store,
	caller account.Caller,
	differences []domain.Difference[string, Budget],
) (committed func(context.Context), err error) {
	if err := caller.RequireAdmin(); err != nil || len(differences) == 0 {
		return func(context.Context) {}, err
	}
	before, err := store.State(ctx, caller.Org.ID)
	if err != nil {
		return nil, err
	}

	var saved []Budget
	var removed []string
	var changes []audit.Change
	for _, d := range differences {
		named := d.After
		if d.After == nil {
			named = d.Before
			removed = append(removed, d.Key)
		} else {
			saved = append(saved, *d.After)
		}
		more, err := s.edit(caller, named.Name).Diff(d.Before, d.After)
		if err != nil {
			return nil, err
		}
		changes = append(changes, more...)
	}

	err = store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		for _, key := range removed {
			if err := tx.Delete(ctx, key); err != nil {
				return err
			}
		}
		if err := tx.Save(ctx, saved...); err != nil {
			return err
		}
		return tx.Audit(ctx, changes)
	})
	return func(ctx context.Context) {
		if before.BlockingSince == 0 && slices.ContainsFunc(saved, Budget.Blocks) {
			s.enforcer.beginEnforcing(ctx)
		}
	}, err
}
