package ci

import (
	"context"
	"maps"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const maxLimit = 1_000_000_000

// ProviderSettings is what admins have said of a provider. The zero value is one that they have not touched.
type ProviderSettings struct {
	Limits
	Connected bool `json:"connected"`
	NoSecrets bool `json:"no_secrets"`
}

// ProviderInput replaces a provider's limits. A switch that is left out stays as it is.
type ProviderInput struct {
	Provider      string   `json:"provider"`
	MaxConcurrent *int64   `json:"max_concurrent"`
	MaxPerHour    *int64   `json:"max_per_hour"`
	DailyCap      *float64 `json:"daily_spend_cap"`
	MonthlyCap    *float64 `json:"monthly_spend_cap"`
	AllowSecrets  *bool    `json:"allow_secrets"`
	Connected     *bool    `json:"connected"`
}

// Check notes each limit that is out of range.
func (in ProviderInput) Check(problems *domain.FieldErrors) {
	checkLimit("max_concurrent", in.MaxConcurrent, problems)
	checkLimit("max_per_hour", in.MaxPerHour, problems)
	checkLimit("daily_spend_cap", in.DailyCap, problems)
	checkLimit("monthly_spend_cap", in.MonthlyCap, problems)
}

func (in ProviderInput) apply(s ProviderSettings) ProviderSettings {
	s.Limits = Limits{MaxConcurrent: in.MaxConcurrent, MaxPerHour: in.MaxPerHour, DailyCap: inDollars(in.DailyCap), MonthlyCap: inDollars(in.MonthlyCap)}
	if in.AllowSecrets != nil {
		s.NoSecrets = !*in.AllowSecrets
	}
	if in.Connected != nil {
		s.Connected = *in.Connected
	}
	return s
}

func checkLimit[N int64 | float64](field string, limit *N, problems *domain.FieldErrors) {
	if limit != nil && (*limit < 0 || *limit > maxLimit) {
		problems.Add(field, "must be from 0 to %d, or empty for no limit", maxLimit)
	}
}

func inDollars(dollars *float64) *pricing.Money {
	if dollars == nil {
		return nil
	}
	return new(pricing.USD(*dollars))
}

// described gives the settings the names that callers know them by.
func (s ProviderSettings) described() any {
	return struct {
		Limits
		Connected    bool `json:"connected"`
		AllowSecrets bool `json:"allow_secrets"`
	}{Limits: s.Limits, Connected: s.Connected, AllowSecrets: !s.NoSecrets}
}

// SetProvider changes a provider's settings.
func (s *Service) SetProvider(ctx context.Context, caller account.Caller, in ProviderInput) error {
	return s.edit(ctx, caller, Level{}, func(e *editor) error {
		var problems domain.FieldErrors
		name := e.Catalog.parseProvider("provider", in.Provider, &problems)
		in.Check(&problems)
		if err := problems.Err(); err != nil {
			return err
		}
		before := e.Config.Providers[name]
		after := in.apply(before)
		if err := e.SaveProvider(ctx, name, after); err != nil {
			return err
		}
		return e.record(ctx, "Provider "+name, before.described(), after.described())
	})
}

// Provider is a provider that jobs can be routed to, as it stands now.
type Provider struct {
	pricing.Listing
	ProviderSettings
	ProvenLabels []string
	Usage        Usage
	StalledUntil time.Time // zero unless it is stalled
	FailingJobs  []FailingJob
}

// Providers returns every provider that has not closed.
func (s *Service) Providers(ctx context.Context, caller account.Caller) ([]Provider, error) {
	book := s.prices.Book(ctx)
	now := s.clock()
	return view(ctx, s, caller, func(r Reader) (providers []Provider, err error) {
		config, err := r.Config(ctx, Level{})
		if err != nil {
			return nil, err
		}
		usage, err := r.Usage(ctx, usageWindows(now, caller.Org.Zone))
		if err != nil {
			return nil, err
		}
		waiting, err := r.WaitingSince(ctx, waitingWindow(now))
		if err != nil {
			return nil, err
		}
		failing, err := failingJobs(ctx, r, now)
		if err != nil {
			return nil, err
		}

		setup := NewSetup(book, config, Level{}, now)
		stalls := setup.stalls(waiting)
		for _, listing := range setup.Catalog.Providers {
			if name := listing.Name; setup.Catalog.isOpen(name) {
				p := Provider{
					Listing: listing, ProviderSettings: config.Providers[name], ProvenLabels: setup.provenLabels(name),
					Usage: usage[name], StalledUntil: stalls[name], FailingJobs: failing[name],
				}
				p.Connected = p.Connected || name == GitHub
				providers = append(providers, p)
			}
		}
		return providers, nil
	})
}

func (s Setup) provenLabels(provider string) []string {
	spellings := map[string]string{}
	for _, r := range s.proven() {
		if r.Provider == provider {
			spellings[r.Key()] = r.Label
		}
	}
	return slices.Sorted(maps.Values(spellings))
}
