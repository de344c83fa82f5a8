package routing

import (
	"context"
	"maps"
	"time"
)

// failingCooldown is how long a job is kept off a provider on which it keeps failing.
const failingCooldown = 7 * 24 * time.Hour

// failureStreaks finds the providers on which a job's latest runs all failed, and returns when each one's cooldown ends.
func failureStreaks(runners map[string]Outcomes) map[string]time.Time {
	byProvider := map[string]Outcomes{}
	for _, outcomes := range runners {
		byProvider[outcomes.Provider] = byProvider[outcomes.Provider].merge(outcomes)
	}
	streaks := map[string]time.Time{}
	for provider, outcomes := range byProvider {
		failed := outcomes.failedSinceLastPass()
		if len(failed) == failuresInARow {
			streaks[provider] = time.UnixMilli(failed[0].EndedMS).UTC().Add(failingCooldown)
		}
	}
	return streaks
}

// failing returns the providers on which the job keeps failing although it passes on its default, and until when each is
// skipped.
func (s JobStats) failing(defaultRunner string, now time.Time) map[string]time.Time {
	onDefault := s.runners[defaultRunner]
	if len(onDefault.Passed) == 0 || len(onDefault.failedSinceLastPass()) > 0 {
		return nil
	}
	streaks := failureStreaks(s.runners)
	maps.DeleteFunc(streaks, func(_ string, until time.Time) bool { return !until.After(now) })
	return streaks
}

// FailingUntil returns when the job's last cooldown on any provider ends, or zero if it has had none.
func (h History) FailingUntil() (until time.Time) {
	for _, end := range failureStreaks(h.Runners) {
		if end.After(until) {
			until = end
		}
	}
	return until
}

// FailingJob is a job that is kept off a provider.
type FailingJob struct {
	Repository string
	Workflow   Workflow
	Job        string
	Until      time.Time
}

// failingJobs returns the jobs that are kept off each provider.
func failingJobs(ctx context.Context, r HistoryReader, now time.Time) (map[string][]FailingJob, error) {
	failing, err := r.FailingHistories(ctx, now)
	if err != nil {
		return nil, err
	}
	byProvider := map[string][]FailingJob{}
	for _, h := range failing {
		histories, err := r.Histories(ctx, h.Repository, []string{h.Job})
		if err != nil {
			return nil, err
		}
		stats := NewJobStats(inWorkflow(histories, h.Workflow), LastRun{})
		skipped := map[string]time.Time{}
		for runner := range stats.runners {
			// A job that has never been routed could have any of its runners as its default.
			if h.Default == "" || h.Default == runner {
				maps.Copy(skipped, stats.failing(runner, now))
			}
		}
		for provider := range failureStreaks(h.Runners) {
			if until, ok := skipped[provider]; ok {
				byProvider[provider] = append(byProvider[provider], FailingJob{
					Repository: h.Repository,
					Workflow:   h.Workflow,
					Job:        h.Job,
					Until:      until,
				})
			}
		}
	}
	return byProvider, nil
}
