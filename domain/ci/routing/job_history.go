package routing

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// jobHistory is the results of one job, by its full display name, on every runner. Each leg of a matrix has its own.
type jobHistory struct {
	name    string
	results []runnerResult // newest first
	fit     Fit
	// fitRunner is the runner that it had in the run that fit is from.
	fitRunner string
}

type runnerResult struct {
	Result
	runner   string
	provider string
}

// groupByJob returns the jobs that a workflow's histories belong to, in order of name.
func groupByJob(histories []History) []*jobHistory {
	byName := map[string]*jobHistory{}
	for _, h := range histories {
		job := byName[h.Name]
		if job == nil {
			job = &jobHistory{name: h.Name}
			byName[h.Name] = job
		}
		for _, result := range h.Results {
			job.results = append(job.results, runnerResult{Result: result, runner: h.Runner, provider: h.Provider})
		}
		if h.Fit.compare(job.fit) < 0 {
			job.fit = h.Fit
			job.fitRunner = h.Runner
		}
	}

	jobs := slices.SortedFunc(maps.Values(byName), func(a, b *jobHistory) int { return cmp.Compare(a.name, b.name) })
	for _, job := range jobs {
		slices.SortFunc(job.results, func(a, b runnerResult) int { return newestFirst(a.Result, b.Result) })
	}
	return jobs
}

// successes returns the run times in milliseconds of the job's latest successes that pass a test.
func (j *jobHistory) successes(where func(runnerResult) bool) (millis []int64) {
	for _, r := range j.results {
		if r.Outcome == Passed && len(millis) < keptSuccesses && where(r) {
			millis = append(millis, r.RunMS)
		}
	}
	return millis
}

func (j *jobHistory) hasFailures() bool {
	return slices.ContainsFunc(j.results, func(r runnerResult) bool { return r.Outcome == Failed || r.Outcome == Cancelled })
}

// medianOn returns the median of the job's latest successes on a runner, or 0 if it has fewer than atLeast.
func (j *jobHistory) medianOn(runner string, atLeast int) time.Duration {
	return medianOfAtLeast(atLeast, j.successes(func(r runnerResult) bool { return r.runner == runner }))
}

// medianAnywhere is medianOn for all runners together.
func (j *jobHistory) medianAnywhere(atLeast int) time.Duration {
	return medianOfAtLeast(atLeast, j.successes(func(runnerResult) bool { return true }))
}

// mediansBy groups the job's successes, and returns the median of each group's latest, or 0 if it has too few to tell.
func (j *jobHistory) mediansBy(groupOf func(runnerResult) string) map[string]time.Duration {
	groups := map[string][]int64{}
	for _, r := range j.results {
		if group := groupOf(r); r.Outcome == Passed && len(groups[group]) < keptSuccesses {
			groups[group] = append(groups[group], r.RunMS)
		}
	}

	medians := make(map[string]time.Duration, len(groups))
	for group, millis := range groups {
		medians[group] = medianOfAtLeast(minSamples, millis)
	}
	return medians
}

func medianOfAtLeast(atLeast int, millis []int64) time.Duration {
	if len(millis) < atLeast {
		return 0
	}
	return medianRun(millis)
}

// lastRun returns the run in which any of the jobs last asked for a runner, or "" if there is none. A matrix that is skipped,
// or canceled before it begins, is reported as one job.
func lastRun(jobs []*jobHistory) string {
	began := map[string]int64{}
	for _, job := range jobs {
		for _, r := range job.results {
			start := r.AtMS - r.RunMS
			if earliest, found := began[r.RunID]; r.runner != "" && (!found || start < earliest) {
				began[r.RunID] = start
			}
		}
	}

	last := ""
	for run, start := range began {
		if last == "" || cmp.Or(cmp.Compare(start, began[last]), cmp.Compare(run, last)) > 0 {
			last = run
		}
	}
	return last
}

// countIn returns how many jobs had this name in a run. Legs whose names GitHub has cut may share one.
func (j *jobHistory) countIn(runID string) (count int64) {
	byAttempt := map[int]int64{}
	for _, r := range j.results {
		if r.RunID == runID && r.Outcome != Skipped {
			byAttempt[r.Attempt]++
			count = max(count, byAttempt[r.Attempt])
		}
	}
	return count
}
