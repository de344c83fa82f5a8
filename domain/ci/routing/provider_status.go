package routing

import (
	"context"
	"slices"
	"time"

	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// ProviderStatus is a provider's settings, with its current usage and health.
type ProviderStatus struct {
	pricing.Listing
	settings.ProviderSettings
	ProvenLabels []string
	Usage        Usage
	StalledUntil time.Time // zero unless it is stalled for every repository
	// StalledRepositories is where it leaves jobs waiting although it starts them elsewhere.
	StalledRepositories []Stall
	FailingJobs         []FailingJob
}

// ProviderStatuses returns the status of every provider that still has a runner.
func (s *Service) ProviderStatuses(ctx context.Context, caller account.Caller) ([]ProviderStatus, error) {
	book := s.prices.Book(ctx)
	now := s.now()
	return storage.Read(ctx, s.store, caller, func(r Reader) (providers []ProviderStatus, err error) {
		config, err := r.Config(ctx, settings.Level{})
		if err != nil {
			return nil, err
		}
		usage, err := r.Usage(ctx, usageWindows(now, caller.Org.Zone))
		if err != nil {
			return nil, err
		}
		waiting, err := r.WaitingJobs(ctx, WaitingWindow(now))
		if err != nil {
			return nil, err
		}

		resolved := settings.Resolve(book, config, settings.Level{}, now)
		failing, err := failingJobs(ctx, r, resolved.Catalog, now)
		if err != nil {
			return nil, err
		}

		stalled := stalls(waiting, now)
		for _, listing := range resolved.Catalog.Providers {
			name := listing.Name
			if resolved.Catalog.HasActiveRunner(name) {
				p := ProviderStatus{
					Listing:             listing,
					ProviderSettings:    config.Providers[name],
					ProvenLabels:        resolved.ProvenLabels(name),
					Usage:               usage[name],
					StalledUntil:        stalledUntil(stalled, "")[name],
					StalledRepositories: slices.DeleteFunc(slices.Clone(stalled), func(s Stall) bool { return s.Provider != name || s.Repository == "" }),
					FailingJobs:         failing[name],
				}
				p.Connected = p.Connected || name == runners.GitHub
				providers = append(providers, p)
			}
		}
		return providers, nil
	})
}
