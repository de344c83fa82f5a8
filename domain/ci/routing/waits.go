package routing

import (
	"context"
	"maps"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

const (
	waitWindow = 7 * 24 * time.Hour
	// A runner with this many jobs in the window is slow to measure and slow to change, so its median is cached.
	busyRunnerJobs    = 200
	busyRunnerRefresh = 10 * time.Minute
	busyRunnerMaxAge  = time.Hour
)

// waits returns the median wait of each runner that has had enough jobs lately.
func (s *Service) waits(ctx context.Context, orgID string, resolved settings.Resolved) (map[string]time.Duration, error) {
	busy, err := s.busyWaits.Get(ctx, orgID)
	if err != nil {
		return nil, err
	}
	medians, mostJobs, err := s.measureWaits(ctx, orgID, resolved, minSamples, busy)
	if mostJobs >= busyRunnerJobs {
		// A runner has become busy, as an import makes it in seconds. Otherwise every call would measure it until the next refresh.
		s.busyWaits.Reload(ctx, orgID)
	}
	return medians, err
}

func (s *Service) measureBusyWaits(ctx context.Context, orgID string) (map[string]time.Duration, error) {
	var config settings.Config
	err := s.store.ViewUrgently(ctx, orgID, func(r Reader) (err error) {
		config, err = r.Config(ctx, settings.Level{})
		return err
	})
	if err != nil {
		return nil, err
	}
	medians, _, err := s.measureWaits(ctx, orgID, settings.Resolve(s.prices.Book(ctx), config, settings.Level{}, s.now()), busyRunnerJobs, nil)
	return medians, err
}

// measureWaits returns the medians that are already known, and those of the other runners that have had minJobs.
// mostJobs is the most that any of those others has had.
func (s *Service) measureWaits(
	ctx context.Context,
	orgID string,
	resolved settings.Resolved,
	minJobs int,
	known map[string]time.Duration,
) (medians map[string]time.Duration, mostJobs int, err error) {
	since := resolved.Now.Add(-waitWindow)
	medians = map[string]time.Duration{}
	maps.Copy(medians, known)
	for _, seen := range resolved.Config.SeenLabels {
		r, _ := resolved.Catalog.Find(seen.Label)
		if _, measured := medians[r.Key()]; measured || !r.Priced() || seen.StartedAt.Before(since) {
			continue
		}
		waits, err := s.store.Waits(ctx, orgID, r.Key(), since)
		if err != nil {
			return nil, 0, err
		}
		mostJobs = max(mostJobs, len(waits))
		if len(waits) >= minJobs {
			medians[r.Key()] = domain.MedianDuration(waits)
		}
	}
	return medians, mostJobs, nil
}
