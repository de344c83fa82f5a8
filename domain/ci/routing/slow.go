package routing

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"autopilot/domain"
)

const (
	// slowRunsInARow catches a provider that has become slow long before the median would.
	slowRunsInARow = 4
	// trialInterval is how often a provider that is too slow for a job gets another run of it.
	trialInterval = 7 * 24 * time.Hour
)

// Trial is a run that a provider was given although it had been too slow for the job.
type Trial struct {
	Key      string
	Provider string
}

// timedRun is how long the jobs that passed in one run took on a provider, and how long they usually take on their default.
type timedRun struct {
	at          time.Time
	took, usual time.Duration
}

func (r timedRun) isSlow() bool {
	return !withinTenPercent(r.took, r.usual)
}

// slowProviders returns the providers on which the key's jobs take over 10% longer than on their default, and when each
// last ran one of them. It is judged for the provider, because trying its labels one by one would slow dozens of runs.
func (s JobStats) slowProviders(defaultRunner string) map[string]time.Time {
	slow := map[string]time.Time{}
	for _, jobs := range append(slices.Collect(slices.Chunk(s.shared, 1)), s.own) {
		for provider, runs := range timedRuns(jobs, defaultRunner) {
			if tooSlow(runs) {
				slow[provider] = domain.Later(slow[provider], runs[0].at)
			}
		}
	}
	return slow
}

func tooSlow(runs []timedRun) bool {
	slowRuns := 0
	for i, run := range runs {
		if run.isSlow() {
			slowRuns++
		}
		if i+1 == slowRunsInARow && slowRuns == slowRunsInARow {
			return true
		}
	}
	return len(runs) >= minSamples && 2*slowRuns > len(runs)
}

// timedRuns returns each provider's latest runs, newest first. It leaves out jobs that have never passed on their default.
func timedRuns(jobs []*jobHistory, defaultRunner string) map[string][]timedRun {
	byProvider := map[string]map[attemptKey]timedRun{}
	for _, job := range jobs {
		usual := job.medianOn(defaultRunner, 1)
		for _, r := range job.results {
			if usual == 0 || r.Outcome != Passed || r.runner == defaultRunner {
				continue
			}
			if byProvider[r.provider] == nil {
				byProvider[r.provider] = map[attemptKey]timedRun{}
			}
			run := byProvider[r.provider][r.attemptKey()]
			byProvider[r.provider][r.attemptKey()] = timedRun{at: domain.Later(run.at, r.at()), took: run.took + r.runTime(), usual: run.usual + usual}
		}
	}

	latest := map[string][]timedRun{}
	for provider, runs := range byProvider {
		sorted := slices.SortedFunc(maps.Values(runs), func(a, b timedRun) int { return cmp.Or(b.at.Compare(a.at), cmp.Compare(a.took, b.took)) })
		latest[provider] = sorted[:min(len(sorted), keptSuccesses)]
	}
	return latest
}
