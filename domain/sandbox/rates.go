package sandbox

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const maxRates = 200

// RateTx keeps an organization's own rates.
type RateTx interface {
	// Rates returns them by provider name.
	Rates(ctx context.Context) ([]Rate, error)
	SaveRate(ctx context.Context, rate Rate) error
	DeleteRate(ctx context.Context, provider string) error
}

// Rate is what an organization pays a provider: a discount on the list price, or on prices of its own.
type Rate struct {
	Provider        string  `json:"provider"`
	DiscountPercent float64 `json:"discount_percent"`
	*pricing.SandboxProvider
}

// Prices are the list prices under an organization's own rates.
type Prices struct {
	Book  *pricing.Book
	Rates []Rate
}

// Rate returns the organization's own rate for a provider, or nil.
func (p Prices) Rate(provider string) *Rate {
	if i := slices.IndexFunc(p.Rates, func(rate Rate) bool { return rate.Provider == provider }); i >= 0 {
		return &p.Rates[i]
	}
	return nil
}

// For returns a provider's prices in effect: for an unknown one, the zero entry.
func (p Prices) For(provider string) pricing.SandboxProvider {
	provider = domain.Normalize(provider)
	entry := p.Book.Sandbox(provider)
	rate := p.Rate(provider)
	if rate == nil {
		return entry
	}
	if listed := entry; rate.SandboxProvider != nil {
		// Paying a different price changes nothing else about a provider.
		entry = *rate.SandboxProvider
		entry.DefaultSize = cmp.Or(entry.DefaultSize, listed.DefaultSize)
		entry.StartTimeMS = cmp.Or(entry.StartTimeMS, listed.StartTimeMS)
		entry.SuccessRate = cmp.Or(entry.SuccessRate, listed.SuccessRate)
		entry.BenchmarkAsOf = cmp.Or(entry.BenchmarkAsOf, listed.BenchmarkAsOf)
	}
	entry.DiscountPercent = rate.DiscountPercent
	return entry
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

// Prices returns the organization's prices.
func (s *Service) Prices(ctx context.Context, caller account.Caller) (Prices, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return Prices{}, err
	}
	rates, err := s.store.Rates(ctx, caller.Org.ID)
	return Prices{Book: s.prices.CurrentBook(ctx), Rates: rates}, err
}

// RateInput is a Rate as an admin gives it.
type RateInput struct {
	Provider        string   `json:"provider"`
	DiscountPercent *float64 `json:"discount_percent"`
	RepriceSince    string   `json:"reprice_since"`
	pricing.SandboxProvider
}

func (in RateInput) parse(book *pricing.Book, today time.Time, problems *domain.FieldErrors) Rate {
	rate := Rate{Provider: cmp.Or(domain.Normalize(in.Provider), domain.Normalize(in.Name))}
	if !domain.IsName(rate.Provider, pricing.MaxNameBytes) {
		problems.Add("provider", "must be a name of 1 to %d bytes", pricing.MaxNameBytes)
		rate.Provider = "?" // so that the other fields are checked too, and the name is not blamed twice
	} else if in.Name != "" && domain.Normalize(in.Name) != rate.Provider {
		problems.Add("name", "must be the same as provider, or left out")
	}
	if in.DiscountPercent != nil {
		rate.DiscountPercent = *in.DiscountPercent
		if !(rate.DiscountPercent >= 0 && rate.DiscountPercent <= 100) {
			problems.Add("discount_percent", "must be from 0 to 100")
		}
	}

	entry := in.SandboxProvider
	listed := book.Sandbox(rate.Provider)
	entry.Name = ""
	switch {
	case !reflect.ValueOf(entry).IsZero():
		entry.Name = rate.Provider
		entry.DisplayName = cmp.Or(entry.DisplayName, listed.DisplayName)
		entry.Check(today, problems)
		rate.SandboxProvider = &entry
	case in.DiscountPercent == nil:
		problems.Add("discount_percent", "is required, unless you give prices of your own")
	case listed.Name == "" && problems.For("provider") == "":
		problems.Add("provider", "%q has no list price to discount; give its prices instead", rate.Provider)
	}
	return rate
}

// SetRate adds or replaces the rate for a provider. It prices new sandboxes and, if asked, earlier ones in the background.
func (s *Service) SetRate(ctx context.Context, caller account.Caller, input RateInput) error {
	rate, since, err := s.parseRate(ctx, caller, input)
	if err != nil {
		return err
	}
	return s.changeRate(ctx, caller, rate.Provider, &rate, since)
}

// CheckRate finds the problems that SetRate would, and saves nothing.
func (s *Service) CheckRate(ctx context.Context, caller account.Caller, input RateInput) error {
	_, _, err := s.parseRate(ctx, caller, input)
	return err
}

func (s *Service) parseRate(ctx context.Context, caller account.Caller, input RateInput) (rate Rate, since time.Time, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return rate, since, err
	}
	var problems domain.FieldErrors
	rate = input.parse(s.prices.CurrentBook(ctx), s.now().In(caller.Org.Zone), &problems)
	since = s.parseSince(input.RepriceSince, caller.Org.Zone, &problems)
	return rate, since, problems.Err()
}

// RemoveRate goes back to a provider's list price. repriceSince may be empty.
func (s *Service) RemoveRate(ctx context.Context, caller account.Caller, provider, repriceSince string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	var problems domain.FieldErrors
	provider = domain.Normalize(provider)
	if provider == "" {
		problems.Add("provider", "is required")
	}
	since := s.parseSince(repriceSince, caller.Org.Zone, &problems)
	if err := problems.Err(); err != nil {
		return err
	}
	return s.changeRate(ctx, caller, provider, nil, since)
}

func (s *Service) parseSince(text string, zone *time.Location, problems *domain.FieldErrors) time.Time {
	if strings.TrimSpace(text) == "" {
		return time.Time{}
	}
	since, _, err := domain.ParseTimeIn(text, zone)
	if err != nil {
		problems.Add("reprice_since", "%v", err)
	} else if since.After(s.now().Add(maxClockLead)) {
		problems.Add("reprice_since", "must be in the past; a change of rate takes effect at once, and cannot be scheduled")
	}
	if since.Before(earliestEvent) {
		return earliestEvent
	}
	return since.UTC()
}

// changeRate saves after, or with nil removes the provider's rate.
func (s *Service) changeRate(ctx context.Context, caller account.Caller, provider string, after *Rate, since time.Time) error {
	book := s.prices.CurrentBook(ctx)
	return s.updateRouting(ctx, caller, func(tx Tx) error {
		rates, err := tx.Rates(ctx)
		if err != nil {
			return err
		}
		before := Prices{Rates: rates}.Rate(provider)
		prices := Prices{Book: book}
		switch {
		case after == nil && before == nil:
			err = domain.Errorf(domain.CodeNotFound, "There is no own rate for %q.", domain.Truncate(provider, pricing.MaxNameBytes))
		case after == nil:
			err = tx.DeleteRate(ctx, provider)
		case before == nil && len(rates) >= maxRates:
			err = domain.Invalid("provider", "an organization has at most %d rates; remove one first", maxRates)
		default:
			prices.Rates = []Rate{*after}
			err = tx.SaveRate(ctx, *after)
		}
		if err == nil {
			err = s.planRepricing(ctx, tx, provider, prices.For(provider), since)
		}
		if err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, "Rate for "+provider, auditedRate{Rate: before}, auditedRate{Rate: after, RepricedSince: since})
	})
}

// auditedRate is what the record of changes shows. Its empty fields hide a rate's names, which the subject gives.
type auditedRate struct {
	*Rate
	RepricedSince time.Time `json:"repriced_since,omitzero"`
	Provider      string    `json:"provider,omitempty"`
	Name          string    `json:"name,omitempty"`
	AsOf          string    `json:"as_of,omitempty"`
}
