package ci

import (
	"context"
	"maps"
	"time"
)

// failingFor is how long a job is kept off a provider on which it keeps failing.
const failingFor = 7 * 24 * time.Hour

// failureStreaks returns, for each provider where the last runs all failed, when that stops counting.
func failureStreaks(runners map[string]Outcomes) map[string]time.Time {
	byProvider := map[string]Outcomes{}
	for _, outcomes := range runners {
		byProvider[outcomes.Provider] = byProvider[outcomes.Provider].with(outcomes)
	}
	streaks := map[string]time.Time{}
	for provider, outcomes := range byProvider {
		if failed := outcomes.failedSinceLastPass(); len(failed) == failuresInARow {
			streaks[provider] = time.UnixMilli(failed[0].EndedMS).UTC().Add(failingFor)
		}
	}
	return streaks
}

// failing returns until when each provider is skipped, because the job keeps failing there and passes on its default.
func (e Experience) failing(usual string, now time.Time) map[string]time.Time {
	if there := e.runners[usual]; len(there.Passed) == 0 || len(there.failedSinceLastPass()) > 0 {
		return nil
	}
	streaks := failureStreaks(e.runners)
	maps.DeleteFunc(streaks, func(_ string, until time.Time) bool { return !until.After(now) })
	return streaks
}

// TroubledUntil returns when the job's last run of failures on any provider stops counting, or zero if it has none.
func (h History) TroubledUntil() (until time.Time) {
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
func failingJobs(ctx context.Context, r Reader, now time.Time) (map[string][]FailingJob, error) {
	troubled, err := r.TroubledHistories(ctx, now)
	if err != nil {
		return nil, err
	}
	byProvider := map[string][]FailingJob{}
	for _, h := range troubled {
		histories, err := r.Histories(ctx, h.Repository, []string{h.Job})
		if err != nil {
			return nil, err
		}
		experience := NewExperience(inWorkflow(histories, h.Workflow), LastRun{})
		skipped := map[string]time.Time{}
		for runner := range experience.runners {
			// A job that has not been asked about yet could have any of its runners as its default.
			if h.Default == "" || h.Default == runner {
				maps.Copy(skipped, experience.failing(runner, now))
			}
		}
		for provider := range failureStreaks(h.Runners) {
			if until, ok := skipped[provider]; ok {
				byProvider[provider] = append(byProvider[provider], FailingJob{Repository: h.Repository, Workflow: h.Workflow, Job: h.Job, Until: until})
			}
		}
	}
	return byProvider, nil
}
