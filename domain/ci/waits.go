package ci

import (
	"context"
	"time"

	"autopilot/domain"
)

const (
	waitWindow = 7 * 24 * time.Hour
	// A runner with this many jobs in the window is slow to measure and slow to change, so a copy of its median will do.
	// The copy is refreshed in the background whenever it is used.
	busyRunnerJobs   = 200
	busyRunnerMaxAge = 15 * time.Minute
)

type orgRunner struct {
	orgID, key string
}

type waitTimes struct {
	jobs   int
	median time.Duration
}

// waits returns the median wait of each runner that has had enough jobs lately.
func (s *Service) waits(ctx context.Context, orgID string, setup Setup) (map[string]time.Duration, error) {
	active := map[orgRunner]bool{}
	for _, seen := range setup.Config.Sightings {
		if r, _ := setup.Catalog.Find(seen.Label); r.Priced() && setup.now.Sub(seen.StartedAt) <= waitWindow {
			active[orgRunner{orgID, r.Key()}] = true
		}
	}
	medians := map[string]time.Duration{}
	for runner := range active {
		times, err := s.busyWaits.Get(ctx, runner)
		if err == nil && times.jobs < busyRunnerJobs {
			times, err = s.measureWaits(ctx, runner)
		}
		if err != nil {
			return nil, err
		}
		if times.jobs >= minSamples {
			medians[runner.key] = times.median
		}
	}
	return medians, nil
}

func (s *Service) measureWaits(ctx context.Context, runner orgRunner) (waitTimes, error) {
	waits, err := s.store.Waits(ctx, runner.orgID, runner.key, s.clock().Add(-waitWindow))
	if len(waits) == 0 {
		return waitTimes{}, err
	}
	return waitTimes{jobs: len(waits), median: medianOf(waits)}, err
}

func medianOf(millis []int64) time.Duration {
	return time.Duration(domain.Median(millis) * float64(time.Millisecond))
}
