package routing

import (
	"context"
	"slices"

	"autopilot/domain/account"
	"autopilot/domain/ci/settings"
)

// ProviderLoad is as much of a ProviderStatus as tells whether the provider can take jobs.
type ProviderLoad struct {
	Provider string
	Limits   settings.Limits
	Usage    Usage
	Stalls   []Stall
}

// ProviderLoads returns the load of each provider that has had a job moved to it lately. It is cheap enough to poll.
// It checks no caller, because it serves background work.
func (s *Service) ProviderLoads(ctx context.Context, org account.Organization) (loads []ProviderLoad, err error) {
	now := s.now()
	err = s.store.View(ctx, org.ID, func(r Reader) error {
		usage, err := r.Usage(ctx, usageWindows(now, org.Zone))
		if err != nil || len(usage) == 0 {
			return err
		}
		config, err := r.Config(ctx, settings.Level{})
		if err != nil {
			return err
		}
		waiting, err := r.WaitingJobs(ctx, WaitingWindow(now))
		if err != nil {
			return err
		}

		for provider, used := range usage {
			loads = append(loads, ProviderLoad{
				Provider: provider,
				Limits:   config.Providers[provider].Limits,
				Usage:    used,
				Stalls:   slices.DeleteFunc(stalls(waiting, now), func(s Stall) bool { return s.Provider != provider }),
			})
		}
		return nil
	})
	return loads, err
}
