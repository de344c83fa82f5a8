package sandbox

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const (
	// repriceStep is small enough that events never wait long for a step to end.
	repriceStep = 500
	// repricePoll finds the repricings that another server, or an earlier run, left unfinished.
	repricePoll = 2 * time.Second
)

// Repricing applies a provider's prices, as they were when it was asked for, to the sandboxes started in a period.
type Repricing struct {
	OrgID    string
	Provider string
	Prices   pricing.SandboxProvider
	Since    time.Time
	Until    time.Time // what starts later is recorded at the new prices anyway
	Reached  Place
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
	all, err := s.store.Repricings(ctx)
	return slices.DeleteFunc(all, func(r Repricing) bool { return r.OrgID != caller.Org.ID }), err
}

// planRepricing follows a change of rate. since is zero if the change leaves the past alone.
func (s *Service) planRepricing(ctx context.Context, ledger Ledger, provider string, prices pricing.SandboxProvider, since time.Time) error {
	unfinished, err := ledger.Repricing(ctx, provider)
	switch {
	case err != nil, since.IsZero() && unfinished == nil:
		return err
	case since.IsZero():
		// It must stop short of the sandboxes that will be recorded at the newer rate.
		if now := s.now(); now.Before(unfinished.Until) {
			unfinished.Until = now
		}
		return ledger.SaveRepricing(ctx, *unfinished)
	case unfinished != nil && unfinished.Reached.StartedAt.Before(since):
		// Replacing one that has not got this far would leave the sandboxes between them at neither's prices.
		return domain.Invalid("reprice_since", "%s is still being repriced from an earlier date; wait for that to finish", provider)
	}
	until := s.now().Add(maxClockLead + time.Millisecond)
	return ledger.SaveRepricing(ctx, Repricing{Provider: provider, Prices: prices, Since: since, Until: until, Reached: Place{StartedAt: since}})
}

func (s *Service) wakeRepricer() {
	select {
	case s.repricingDue <- struct{}{}:
	default:
	}
}

func (s *Service) runRepricings(ctx context.Context) {
	for {
		repricings, err := s.store.Repricings(ctx)
		for _, r := range repricings {
			if err = s.store.Update(ctx, r.OrgID, func(ledger Ledger) error { return advance(ctx, ledger, r.Provider) }); err != nil {
				slog.WarnContext(ctx, "a repricing is paused until the database is back", "error", err)
				break
			}
		}
		if len(repricings) > 0 && err == nil {
			s.wakeRepricer()
		}
		select {
		case <-ctx.Done():
			return
		case <-s.repricingDue:
		case <-time.After(repricePoll):
		}
	}
}

// advance takes one step, and notes in the same transaction how far it got.
func advance(ctx context.Context, ledger Ledger, provider string) error {
	r, err := ledger.Repricing(ctx, provider)
	if r == nil || err != nil {
		return err
	}
	sandboxes, err := ledger.SandboxesAfter(ctx, r.Reached, repriceStep)
	if err != nil {
		return err
	}
	finished := len(sandboxes) < repriceStep
	var repriced []Sandbox
	for _, s := range sandboxes {
		if !s.StartedAt.Before(r.Until) {
			finished = true
			break
		}
		r.Reached = s.Place()
		if s.Provider == provider || s.RoutedFrom == provider {
			s.price(provider, r.Prices)
			repriced = append(repriced, s)
		}
	}
	if err := ledger.SaveSandboxes(ctx, repriced); err != nil {
		return err
	}
	if finished {
		return ledger.DeleteRepricing(ctx, provider)
	}
	return ledger.SaveRepricing(ctx, *r)
}
