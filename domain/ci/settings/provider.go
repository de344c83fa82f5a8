package settings

import (
	"context"
	"slices"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

// Limits caps what is moved to a provider. Nil is no limit, and 0 allows nothing.
type Limits struct {
	MaxConcurrent *int64         `json:"max_concurrent"`
	MaxPerHour    *int64         `json:"max_per_hour"`
	DailyCap      *pricing.Money `json:"daily_spend_cap"`
	MonthlyCap    *pricing.Money `json:"monthly_spend_cap"`
}

const maxLimit = 1_000_000_000

// ProviderSettings is what admins have set for a provider. The zero value is the default. It is stored as this JSON.
type ProviderSettings struct {
	Limits
	Connected bool `json:"connected"`
	NoSecrets bool `json:"no_secrets"`
	// Premium is whether a Ubicloud account has premium machines on. It is nil until an admin answers.
	Premium *bool `json:"premium,omitempty"`
}

// CatalogOverrides returns what an organization's own runners and provider settings change in the price book.
func CatalogOverrides(own []runners.OwnRunner, providers map[string]ProviderSettings) runners.Overrides {
	return runners.Overrides{OwnRunners: own, UbicloudPremium: domain.OrZero(providers[runners.Ubicloud].Premium)}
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
	Premium       *bool    `json:"premium"`
}

// Check notes each limit that is out of range, and a switch that the provider does not have.
func (in ProviderInput) Check(problems *domain.FieldErrors) {
	checkLimit("max_concurrent", in.MaxConcurrent, problems)
	checkLimit("max_per_hour", in.MaxPerHour, problems)
	checkLimit("daily_spend_cap", in.DailyCap, problems)
	checkLimit("monthly_spend_cap", in.MonthlyCap, problems)
	if domain.OrZero(in.Premium) && !in.isUbicloud() {
		problems.Add("premium", "applies only to %s", runners.Ubicloud)
	}
}

func (in ProviderInput) isUbicloud() bool {
	return domain.Normalize(in.Provider) == runners.Ubicloud
}

// Apply returns a provider's settings after an input that has passed Check.
func (in ProviderInput) Apply(s ProviderSettings) ProviderSettings {
	s.Limits = Limits{
		MaxConcurrent: in.MaxConcurrent,
		MaxPerHour:    in.MaxPerHour,
		DailyCap:      optionalMoney(in.DailyCap),
		MonthlyCap:    optionalMoney(in.MonthlyCap),
	}
	if in.AllowSecrets != nil {
		s.NoSecrets = !*in.AllowSecrets
	}
	if in.Connected != nil {
		s.Connected = *in.Connected
	}
	if in.Premium != nil && in.isUbicloud() {
		s.Premium = in.Premium
	}
	return s
}

func checkLimit[N int64 | float64](field string, limit *N, problems *domain.FieldErrors) {
	if limit != nil && (*limit < 0 || *limit > maxLimit) {
		problems.Add(field, "must be from 0 to %d, or empty for no limit", maxLimit)
	}
}

func optionalMoney(dollars *float64) *pricing.Money {
	if dollars == nil {
		return nil
	}
	return new(pricing.USD(*dollars))
}

// auditView returns the settings under their names in the API, which are the names that the audit log shows.
func (s ProviderSettings) auditView() any {
	return struct {
		Limits
		Connected    bool  `json:"connected"`
		AllowSecrets bool  `json:"allow_secrets"`
		Premium      *bool `json:"premium"`
	}{Limits: s.Limits, Connected: s.Connected, AllowSecrets: !s.NoSecrets, Premium: s.Premium}
}

// withoutGoneProviders returns a list for allowed_providers without the names that the level holds but the catalog does not.
// Release 0.1 left such a name behind when it removed a provider's last own runner. A list that becomes empty is not nil.
func (res Resolved) withoutGoneProviders(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		name = domain.Normalize(name)
		return slices.Contains(res.Own.AllowedProviders, name) && !slices.Contains(res.Catalog.ProviderNames(), name)
	})
}

// SetProvider changes a provider's settings.
func (s *Service) SetProvider(ctx context.Context, caller account.Caller, in ProviderInput) error {
	return s.edit(ctx, caller, Level{}, func(e *editor) error {
		var problems domain.FieldErrors
		name := e.Catalog.ParseProvider("provider", in.Provider, &problems)
		in.Check(&problems)
		if err := problems.Err(); err != nil {
			return err
		}
		before := e.Config.Providers[name]
		return e.saveProvider(ctx, name, before, in.Apply(before))
	})
}

func (e *editor) saveProvider(ctx context.Context, name string, before, after ProviderSettings) error {
	if err := e.tx.SaveProvider(ctx, name, after); err != nil {
		return err
	}
	return e.audit(ctx, "Provider "+name, before.auditView(), after.auditView())
}
