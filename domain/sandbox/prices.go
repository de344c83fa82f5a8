package sandbox

import (
	"context"
	"slices"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

// Prices are the list prices under an organization's own rates.
type Prices struct {
	Book  *pricing.Book
	Rates []Rate
	// MeasuredBusy is the median CPU busy percentage by provider, where own measurements are on and have enough samples.
	MeasuredBusy map[string]float64
}

// Rate returns the organization's own rate for a provider, or nil.
func (p Prices) Rate(provider string) *Rate {
	if i := slices.IndexFunc(p.Rates, func(rate Rate) bool { return rate.Provider == provider }); i >= 0 {
		return &p.Rates[i]
	}
	return nil
}

// For returns what the organization pays a provider. For an unknown one it prices nothing.
func (p Prices) For(provider string) pricing.Tariff {
	provider = domain.Normalize(provider)
	tariff := pricing.Tariff{SandboxProvider: p.Book.Sandbox(provider)}
	if percent, measured := p.MeasuredBusy[provider]; measured {
		tariff.CPUBusyPercent = new(percent)
	}
	if rate := p.Rate(provider); rate != nil {
		return rate.over(tariff)
	}
	return tariff
}

// Providers returns the name of every provider that has prices, sorted.
func (p Prices) Providers() (names []string) {
	for _, entry := range p.Book.SandboxProviders {
		names = append(names, entry.Name)
	}
	for _, rate := range p.Rates {
		names = append(names, rate.Provider)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Resolve returns the provider that a person means by a name, which may be the one that the pages show.
// If there is none it returns the name, normalized.
func (p Prices) Resolve(name string) (provider string, known bool) {
	name = domain.Normalize(name)
	providers := p.Providers()
	if slices.Contains(providers, name) {
		return name, true
	}
	for _, provider := range providers {
		if domain.Normalize(p.For(provider).DisplayName) == name {
			return provider, true
		}
	}
	return name, false
}

// Prices returns the organization's prices.
func (s *Service) Prices(ctx context.Context, caller account.Caller) (Prices, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return Prices{}, err
	}
	prices, err := s.pricesWithoutRates(ctx, caller.Org.ID)
	if err != nil {
		return Prices{}, err
	}
	prices.Rates, err = s.store.Rates(ctx, caller.Org.ID)
	return prices, err
}

// pricesWithoutRates also warms the routing cache, so that an organization that is active can still get a route during an outage.
func (s *Service) pricesWithoutRates(ctx context.Context, orgID string) (Prices, error) {
	state, err := s.routing.Await(ctx, orgID)
	return Prices{Book: s.prices.CurrentBook(ctx), MeasuredBusy: state.measuredBusy}, err
}

// updateWithPrices is Store.Update for a change that stores prices. It reads the rates inside the transaction,
// so that no run can be recorded at an old rate behind a repricing's back.
func (s *Service) updateWithPrices(ctx context.Context, orgID string, change func(Tx, Prices) error) error {
	prices, err := s.pricesWithoutRates(ctx, orgID)
	if err != nil {
		return err
	}
	return s.store.Update(ctx, orgID, func(tx Tx) (err error) {
		if prices.Rates, err = tx.Rates(ctx); err != nil {
			return err
		}
		return change(tx, prices)
	})
}
