package sandbox

import (
	"cmp"
	"context"
	"maps"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// MaxRates is the most that an organization can have.
const MaxRates = 200

// RateSubjectPrefix and a provider's name are the subject of its rate in the audit log.
const RateSubjectPrefix = "Rate for "

// RateTx keeps an organization's own rates.
type RateTx interface {
	// Rates returns them by provider name.
	Rates(ctx context.Context) ([]Rate, error)
	SaveRate(ctx context.Context, rate Rate) error
	DeleteRate(ctx context.Context, provider string) error
}

// SetRate adds or replaces the rate for a provider. It prices new runs and, if asked, earlier ones in the background.
func (s *Service) SetRate(ctx context.Context, caller account.Caller, input RateInput) error {
	rate, reach, err := s.parseRate(ctx, caller, input)
	if err != nil {
		return err
	}
	return s.changeRate(ctx, caller, rate.Provider, reach, func(*Rate) (*Rate, error) { return &rate, nil })
}

// CheckRate finds the problems that SetRate would, and saves nothing.
func (s *Service) CheckRate(ctx context.Context, caller account.Caller, input RateInput) error {
	_, _, err := s.parseRate(ctx, caller, input)
	return err
}

func (s *Service) parseRate(ctx context.Context, caller account.Caller, input RateInput) (Rate, repriceReach, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Rate{}, repriceReach{}, err
	}
	var problems domain.FieldErrors
	now := s.now().In(caller.Org.Zone)
	rate := input.Parse(s.prices.CurrentBook(ctx), now, &problems)
	reach := input.reach(now, &problems)
	return rate, reach, problems.Err()
}

// RemoveRate goes back to a provider's list price. With RepriceOwnRate it also undoes what the rate did to the past.
func (s *Service) RemoveRate(ctx context.Context, caller account.Caller, provider string, input RepriceInput) error {
	provider, reach, err := s.parseRepricing(caller, provider, input)
	if err != nil {
		return err
	}
	return s.changeRate(ctx, caller, provider, reach, func(before *Rate) (*Rate, error) {
		if before == nil {
			return nil, domain.Errorf(domain.CodeNotFound, "There is no own rate for %q.", provider)
		}
		return nil, nil
	})
}

// StartRepricing applies a provider's prices of today to earlier runs, and changes no rate.
func (s *Service) StartRepricing(ctx context.Context, caller account.Caller, provider string, input RepriceInput) error {
	provider, reach, err := s.parseRepricing(caller, provider, input)
	if err != nil {
		return err
	}
	if reach.since.IsZero() {
		return domain.Invalid("reprice_since", "is required, unless you choose which runs to reprice")
	}
	return s.changeRate(ctx, caller, provider, reach, func(before *Rate) (*Rate, error) { return before, nil })
}

// SetMachinePrice prices one unpriced machine, by its Name, in every run so far and from now on.
// It keeps the rest of the provider's rate, and changes no run that has a price.
func (s *Service) SetMachinePrice(ctx context.Context, caller account.Caller, provider, machine string, usdPerHour float64) error {
	provider, reach, err := s.parseRepricing(caller, provider, RepriceInput{RepriceOnly: string(RepriceUnpriced)})
	if err != nil {
		return err
	}
	return s.changeRate(ctx, caller, provider, reach, func(before *Rate) (*Rate, error) {
		after := *cmp.Or(before, &Rate{Provider: provider})
		prices := map[string]float64{}
		maps.Copy(prices, after.MachinePrices)
		prices[domain.Normalize(machine)] = usdPerHour

		var problems domain.FieldErrors
		after.MachinePrices = parseMachinePrices(prices, &problems)
		return &after, problems.Err()
	})
}

func (s *Service) parseRepricing(caller account.Caller, provider string, input RepriceInput) (string, repriceReach, error) {
	if err := caller.RequireAdmin(); err != nil {
		return "", repriceReach{}, err
	}
	var problems domain.FieldErrors
	provider = domain.Normalize(provider)
	if provider == "" {
		problems.Add("provider", "is required")
	} else {
		checkProvider(provider, &problems)
	}
	reach := input.reach(s.now().In(caller.Org.Zone), &problems)
	return provider, reach, problems.Err()
}

// changeRate replaces a provider's rate with what edit makes of it. Nil stands for no rate, before and after.
func (s *Service) changeRate(ctx context.Context, caller account.Caller, provider string, reach repriceReach, edit func(*Rate) (*Rate, error)) error {
	err := s.updateWithPrices(ctx, caller.Org.ID, func(tx Tx, prices Prices) error {
		before := prices.Rate(provider)
		after, err := edit(before)
		if err != nil {
			return err
		}
		if before == nil && after != nil && len(prices.Rates) >= MaxRates {
			return domain.Invalid("provider", "an organization has at most %d rates; remove one first", MaxRates)
		}
		return s.saveRate(ctx, tx, caller, prices, provider, after, reach)
	})
	if err == nil {
		s.routing.Reload(ctx, caller.Org.ID)
	}
	return err
}

// saveRate replaces the rate that a provider has in prices. A nil rate removes it.
func (s *Service) saveRate(ctx context.Context, tx Tx, caller account.Caller, prices Prices, provider string, rate *Rate, reach repriceReach) (err error) {
	before := prices.Rate(provider)
	if rate == nil {
		prices.Rates = nil
		err = tx.DeleteRate(ctx, provider)
	} else {
		prices.Rates = []Rate{*rate}
		err = tx.SaveRate(ctx, *rate)
	}
	if err != nil {
		return err
	}
	if err := s.planRepricing(ctx, tx, provider, prices.For(provider), reach); err != nil {
		return err
	}
	return s.audit(ctx, tx, caller, RateSubjectPrefix+provider, auditedRate{Rate: before}, newAuditedRate(rate, reach))
}

// auditedRate is what the audit log shows. Its empty fields hide a rate's names, which the subject gives.
type auditedRate struct {
	*Rate
	RepricedSince time.Time    `json:"repriced_since,omitzero"`
	RepricedOnly  RepriceScope `json:"repriced_only,omitempty"`
	Provider      string       `json:"provider,omitempty"`
	Name          string       `json:"name,omitempty"`
	AsOf          string       `json:"as_of,omitempty"`
}

func newAuditedRate(rate *Rate, reach repriceReach) auditedRate {
	audited := auditedRate{Rate: rate, RepricedOnly: reach.scope}
	if reach.scope == RepriceAll || reach.since.After(earliestEvent) {
		audited.RepricedSince = reach.since
	}
	return audited
}
