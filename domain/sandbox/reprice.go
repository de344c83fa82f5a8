package sandbox

import (
	"context"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
	"autopilot/domain/task"
)

// RepriceTask carries out a Repricing. Its key is the provider.
const RepriceTask task.Kind = "sandbox.reprice"

// repriceStep is small enough that events and CI routing never wait long for a step to end.
const repriceStep = 150

// RepricingTx keeps the progress of repricings, and the runs that they change.
type RepricingTx interface {
	Horizon(ctx context.Context) (domain.Horizon, error)
	// Repricing returns a provider's unfinished repricing, or nil.
	Repricing(ctx context.Context, provider string) (*Repricing, error)
	SaveRepricing(ctx context.Context, repricing Repricing) error
	DeleteRepricing(ctx context.Context, provider string) error
	Enqueue(ctx context.Context, kind task.Kind, key string) error
	// RunsAfter returns the runs that follow a cursor, oldest first.
	RunsAfter(ctx context.Context, after Cursor, onlyUnpriced bool, limit int) ([]Run, error)
	SaveRuns(ctx context.Context, changes []RunChange) error
}

// RepriceScope says which of a provider's runs a repricing may change.
type RepriceScope string

const (
	// RepriceAll changes them all, and the baselines of the runs that were routed from the provider.
	RepriceAll RepriceScope = ""
	// RepriceUnpriced changes only those with no price.
	RepriceUnpriced RepriceScope = "unpriced"
	// RepriceOwnRate changes those, and whatever was priced under one of the organization's own rates.
	RepriceOwnRate RepriceScope = "own_rate"
)

// RepriceInput is how far an admin wants a change of prices to reach into the past. If it is empty, the past stays as it is.
type RepriceInput struct {
	RepriceSince string `json:"reprice_since"`
	// RepriceOnly is a RepriceScope. Without RepriceSince it reaches back to the first run.
	RepriceOnly string `json:"reprice_only"`
}

// repriceReach is a RepriceInput that has been read. since is zero if there is to be no repricing.
type repriceReach struct {
	since time.Time
	scope RepriceScope
}

func (in RepriceInput) reach(now time.Time, problems *domain.FieldErrors) (reach repriceReach) {
	if domain.Normalize(in.RepriceOnly) != "" {
		reach.scope = domain.ParseEnum("reprice_only", in.RepriceOnly, []RepriceScope{RepriceUnpriced, RepriceOwnRate}, problems)
		reach.since = earliestEvent
	}
	if strings.TrimSpace(in.RepriceSince) == "" {
		return reach
	}

	since, _, err := domain.ParseTimeIn(in.RepriceSince, now.Location())
	switch {
	case err != nil:
		problems.Add("reprice_since", "%v", err)
	case since.After(now.Add(maxClockLead)):
		problems.Add("reprice_since", "must be in the past; a change of rate takes effect at once, and cannot be scheduled")
	case since.Before(earliestEvent):
		reach.since = earliestEvent
	default:
		reach.since = since.UTC()
	}
	return reach
}

// Repricing applies a provider's prices, as they were when it was asked for, to the runs started in a period.
type Repricing struct {
	Provider string
	Tariff   pricing.Tariff
	Scope    RepriceScope
	Since    time.Time
	Until    time.Time // what starts later is recorded at the new prices anyway
	Reached  Cursor
}

// Progress returns the share of the period that is done.
func (r Repricing) Progress() float64 {
	return min(1, float64(r.Reached.StartedAt.Sub(r.Since))/float64(max(1, r.Until.Sub(r.Since))))
}

// CoversAllTime reports whether the repricing reaches back to the first run. Its Progress then says little,
// since most of its period lies before any run.
func (r Repricing) CoversAllTime() bool {
	return !r.Since.After(earliestEvent)
}

// Repricings returns the organization's unfinished repricings.
func (s *Service) Repricings(ctx context.Context, caller account.Caller) ([]Repricing, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return s.store.Repricings(ctx, caller.Org.ID)
}

// planRepricing follows a change of rate. A provider has one repricing at a time.
func (s *Service) planRepricing(ctx context.Context, tx RepricingTx, provider string, tariff pricing.Tariff, reach repriceReach) error {
	unfinished, err := tx.Repricing(ctx, provider)
	switch {
	case err != nil, reach.since.IsZero() && unfinished == nil:
		return err
	case reach.since.IsZero():
		// It must stop short of the runs that will be recorded at the newer rate.
		if now := s.now(); now.Before(unfinished.Until) {
			unfinished.Until = now
		}
		return tx.SaveRepricing(ctx, *unfinished)
	case unfinished != nil && !reach.covers(*unfinished):
		return domain.Invalid("reprice_since", "%s is still being repriced from an earlier date; wait for that to finish", provider)
	}

	err = tx.SaveRepricing(ctx, Repricing{
		Provider: provider,
		Tariff:   tariff,
		Scope:    reach.scope,
		Since:    reach.since,
		Until:    s.now().Add(maxClockLead + time.Millisecond),
		Reached:  Cursor{StartedAt: reach.since},
	})
	if err != nil {
		return err
	}
	return tx.Enqueue(ctx, RepriceTask, provider)
}

// covers reports whether a new repricing can take the place of an unfinished one, and leave no run at neither's prices.
func (r repriceReach) covers(unfinished Repricing) bool {
	// Undoing a rate also undoes its repricing: the runs that it has not reached never had that rate.
	wideEnough := r.scope != RepriceUnpriced || unfinished.Scope == RepriceUnpriced
	return wideEnough && !unfinished.Reached.StartedAt.Before(r.since)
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

// repriceNext reprices the next runs, and saves in the same transaction how far it got.
func repriceNext(ctx context.Context, tx RepricingTx, provider string) (finished bool, err error) {
	r, err := tx.Repricing(ctx, provider)
	if r == nil || err != nil {
		return true, err
	}
	runs, err := tx.RunsAfter(ctx, r.Reached, r.Scope == RepriceUnpriced, repriceStep)
	if err != nil {
		return false, err
	}

	horizon, err := tx.Horizon(ctx)
	if err != nil {
		return false, err
	}

	finished = len(runs) < repriceStep
	var changes []RunChange
	for _, before := range runs {
		if !before.StartedAt.Before(r.Until) {
			finished = true
			break
		}
		r.Reached = before.Cursor()
		if after, touched := r.apply(before); touched && !before.isSettledBy(horizon) {
			changes = append(changes, RunChange{Before: &before, After: &after})
		}
	}
	if err := tx.SaveRuns(ctx, changes); err != nil {
		return false, err
	}
	if finished {
		return true, tx.DeleteRepricing(ctx, provider)
	}
	return false, tx.SaveRepricing(ctx, *r)
}

// apply returns the run at the new prices, if it is in scope.
func (r Repricing) apply(run Run) (repriced Run, touched bool) {
	switch {
	case run.Provider == r.Provider && r.includes(run.Terms):
		run.price(r.Tariff)
		if run.hasOldCap() {
			run.CapAt = time.Time{}
		}
	case run.RoutedFrom == r.Provider && r.includes(run.BaselineTerms):
		run.priceBaseline(r.Tariff)
	default:
		return run, false
	}
	run.dropExcessivePrices()
	return run, true
}

func (r Repricing) includes(terms *pricing.Terms) bool {
	return terms == nil || r.Scope == RepriceAll || r.Scope == RepriceOwnRate && terms.OwnRate
}
