package sandbox

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
	"autopilot/domain/task"
)

// RepriceTask carries out a Repricing. Its key is the provider.
const RepriceTask task.Kind = "sandbox.reprice"

// repriceStep is small enough that events never wait long for a step to end.
const repriceStep = 500

// RepricingTx keeps the progress of repricings, and the sandboxes that they change.
type RepricingTx interface {
	// Repricing returns a provider's unfinished repricing, or nil.
	Repricing(ctx context.Context, provider string) (*Repricing, error)
	SaveRepricing(ctx context.Context, repricing Repricing) error
	DeleteRepricing(ctx context.Context, provider string) error
	Enqueue(ctx context.Context, kind task.Kind, key string) error
	// SandboxesAfter returns the sandboxes that follow a cursor, oldest first.
	SandboxesAfter(ctx context.Context, after Cursor, limit int) ([]Sandbox, error)
	SaveSandboxes(ctx context.Context, sandboxes []Sandbox) error
}

// Repricing applies a provider's prices, as they were when it was asked for, to the sandboxes started in a period.
type Repricing struct {
	Provider string
	Prices   pricing.SandboxProvider
	Since    time.Time
	Until    time.Time // what starts later is recorded at the new prices anyway
	Reached  Cursor
}

// Progress returns the share of the period that is done.
func (r Repricing) Progress() float64 {
	return min(1, float64(r.Reached.StartedAt.Sub(r.Since))/float64(max(1, r.Until.Sub(r.Since))))
}

// Repricings returns the organization's unfinished repricings.
func (s *Service) Repricings(ctx context.Context, caller account.Caller) ([]Repricing, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return s.store.Repricings(ctx, caller.Org.ID)
}

// planRepricing follows a change of rate. since is zero if the change leaves the past alone.
func (s *Service) planRepricing(ctx context.Context, tx RepricingTx, provider string, prices pricing.SandboxProvider, since time.Time) error {
	unfinished, err := tx.Repricing(ctx, provider)
	switch {
	case err != nil, since.IsZero() && unfinished == nil:
		return err
	case since.IsZero():
		// It must stop short of the sandboxes that will be recorded at the newer rate.
		if now := s.now(); now.Before(unfinished.Until) {
			unfinished.Until = now
		}
		return tx.SaveRepricing(ctx, *unfinished)
	case unfinished != nil && unfinished.Reached.StartedAt.Before(since):
		// Replacing one that has not got this far would leave the sandboxes between them at neither's prices.
		return domain.Invalid("reprice_since", "%s is still being repriced from an earlier date; wait for that to finish", provider)
	}
	until := s.now().Add(maxClockLead + time.Millisecond)
	repricing := Repricing{Provider: provider, Prices: prices, Since: since, Until: until, Reached: Cursor{StartedAt: since}}
	if err := tx.SaveRepricing(ctx, repricing); err != nil {
		return err
	}
	return tx.Enqueue(ctx, RepriceTask, provider)
}

// Reprice is the handler of RepriceTask. Each call takes one step.
func (s *Service) Reprice(ctx context.Context, t task.Task) error {
	var finished bool
	err := s.store.Update(ctx, t.OrgID, func(tx Tx) (err error) {
		finished, err = repriceNext(ctx, tx, t.Key)
		return err
	})
	if err == nil && !finished {
		return task.ErrUnfinished
	}
	return err
}

// repriceNext reprices the next sandboxes, and saves in the same transaction how far it got.
func repriceNext(ctx context.Context, tx RepricingTx, provider string) (finished bool, err error) {
	r, err := tx.Repricing(ctx, provider)
	if r == nil || err != nil {
		return true, err
	}
	sandboxes, err := tx.SandboxesAfter(ctx, r.Reached, repriceStep)
	if err != nil {
		return false, err
	}

	finished = len(sandboxes) < repriceStep
	var repriced []Sandbox
	for _, s := range sandboxes {
		if !s.StartedAt.Before(r.Until) {
			finished = true
			break
		}
		r.Reached = s.Cursor()
		if s.Provider == provider || s.RoutedFrom == provider {
			s.price(provider, r.Prices)
			repriced = append(repriced, s)
		}
	}
	if err := tx.SaveSandboxes(ctx, repriced); err != nil {
		return false, err
	}
	if finished {
		return true, tx.DeleteRepricing(ctx, provider)
	}
	return false, tx.SaveRepricing(ctx, *r)
}
