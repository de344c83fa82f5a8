package budget

import (
	"context"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// MaxBudgets is the most that an organization can have.
const MaxBudgets = 50_000

// Store keeps budgets.
type Store interface {
	// State is zero but for its Zone if the organization has never had a budget.
	State(ctx context.Context, orgID string) (State, error)
	Set(ctx context.Context, orgID string) (Set, error)
	HasBudgets(ctx context.Context, orgID string) (bool, error)
	// Budget returns nil if there is none with the key.
	Budget(ctx context.Context, orgID, key string) (*Budget, error)
	// Orgs returns the organizations that have had a budget, each with whether one blocks now.
	Orgs(ctx context.Context) (map[string]bool, error)
	// Update runs change in a transaction that also excludes changes to the organization's sandboxes, so that the run log
	// misses none that comes after a blocking budget. change may be run again from its start.
	Update(ctx context.Context, orgID string, change func(Tx) error) error
	RefusalStore
	ReservationStore
}

// Tx is one organization's budgets, inside an Update.
type Tx interface {
	Budget(ctx context.Context, key string) (*Budget, error)
	Count(ctx context.Context) (int, error)
	Save(ctx context.Context, budgets ...Budget) error
	Delete(ctx context.Context, key string) error
	Audit(ctx context.Context, changes []audit.Change) error
}

// Service holds the use cases of budgets.
type Service struct {
	store    Store
	spend    *spend.View
	prices   sandbox.PriceBooks
	enforcer *Enforcer
	now      domain.Clock
}

// NewService returns a Service.
func NewService(store Store, view *spend.View, prices sandbox.PriceBooks, enforcer *Enforcer, now domain.Clock) *Service {
	return &Service{store: store, spend: view, prices: prices, enforcer: enforcer, now: now}
}

// Put adds a budget, or replaces the one with its name. When it returns, every server that can reach the database enforces it.
func (s *Service) Put(ctx context.Context, caller account.Caller, input Input) (Budget, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Budget{}, err
	}
	b, err := s.parse(ctx, caller, input)
	if err != nil {
		return Budget{}, err
	}
	before, err := s.store.State(ctx, caller.Org.ID)
	if err != nil {
		return Budget{}, err
	}

	err = s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		old, err := tx.Budget(ctx, b.Key())
		if err != nil {
			return err
		}
		if old == nil {
			if err := requireRoom(ctx, tx); err != nil {
				return err
			}
		}
		if err := tx.Save(ctx, b); err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, b.Name, old, &b)
	})
	if err == nil && b.Blocks() && before.BlockingSince == 0 {
		s.enforcer.beginEnforcing(ctx)
	}
	return b, err
}

func requireRoom(ctx context.Context, tx Tx) error {
	count, err := tx.Count(ctx)
	if err == nil && count >= MaxBudgets {
		return domain.Invalid("name", "would be budget number %d, which is one too many; a tag key with no value covers every value at once", count+1)
	}
	return err
}

// Delete removes a budget. It fails with CodeNotFound if there is none, since a misspelled name would leave it in force.
func (s *Service) Delete(ctx context.Context, caller account.Caller, name string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	key, err := parseKey(name)
	if err != nil {
		return err
	}

	return s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		old, err := tx.Budget(ctx, key)
		switch {
		case err != nil:
			return err
		case old == nil:
			return errNoSuchBudget(name)
		}
		if err := tx.Delete(ctx, key); err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, old.Name, old, nil)
	})
}

// Find returns the budget with a name, or nil.
func (s *Service) Find(ctx context.Context, caller account.Caller, name string) (*Budget, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	key, err := parseKey(name)
	if err != nil {
		return nil, nil //nolint:nilerr // No budget has a name that is not one.
	}
	return s.store.Budget(ctx, caller.Org.ID, key)
}

// HasBudgets reports whether the organization has any.
func (s *Service) HasBudgets(ctx context.Context, caller account.Caller) (bool, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return false, err
	}
	return s.store.HasBudgets(ctx, caller.Org.ID)
}

// Stops returns every running sandbox that is under an exceeded budget whose action is Stop.
func (s *Service) Stops(ctx context.Context, caller account.Caller) ([]StopRequest, error) {
	if err := caller.Require(account.ScopeSandboxRoute); err != nil || !s.enforcer.Enforces(caller.Org.ID) {
		return nil, err
	}

	var stops []StopRequest
	err := s.enforcer.submit(ctx, caller.Org.ID, func(l *ledger) *Reservation {
		stops = l.stops()
		return nil
	})
	if err != nil {
		return nil, &domain.Error{Code: domain.CodeUnavailable, Message: "The budgets cannot be read just now. Try again shortly.", Cause: err}
	}
	return stops, nil
}

func parseKey(name string) (string, error) {
	if !domain.IsName(strings.TrimSpace(name), maxNameBytes) {
		return "", domain.Invalid("name", "must be the name of a budget")
	}
	return Budget{Name: name}.Key(), nil
}

func errNoSuchBudget(name string) error {
	return domain.Errorf(domain.CodeNotFound, "There is no budget named %q.", strings.TrimSpace(name))
}

func (s *Service) audit(ctx context.Context, tx Tx, caller account.Caller, name string, before, after *Budget) error {
	changes, err := s.edit(caller, name).Diff(before, after)
	if err != nil {
		return err
	}
	return tx.Audit(ctx, changes)
}

func (s *Service) edit(caller account.Caller, name string) audit.Edit {
	return audit.Edit{Caller: caller, Area: audit.Budgets, At: s.now(), Subject: name}
}
