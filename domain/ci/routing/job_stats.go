package routing

import (
	"cmp"
	"context"
	"slices"
	"time"

	"autopilot/domain"
)

// assumedRunTime stands in for a job's run time until it has been measured.
const assumedRunTime = 5 * time.Minute

// JobStats is the run times and failures of one job, by runner. The zero value is a job that has never run.
type JobStats struct {
	runners map[string]Outcomes
	medians map[string]time.Duration // by runner, for those with enough successes
	overall time.Duration
	lastRun LastRun
}

// NewJobStats combines the histories that may belong to one job.
func NewJobStats(histories []History, lastRun LastRun) JobStats {
	s := JobStats{runners: map[string]Outcomes{}, medians: map[string]time.Duration{}, lastRun: lastRun}
	for _, h := range histories {
		for runner, outcomes := range h.Runners {
			s.runners[runner] = s.runners[runner].merge(outcomes)
		}
	}
	var all [][]Sample
	for runner, outcomes := range s.runners {
		all = append(all, outcomes.Passed)
		if len(outcomes.Passed) >= minSamples {
			s.medians[runner] = medianRun(outcomes.Passed)
		}
	}
	anywhere := latest(keptSuccesses, all...)
	if len(anywhere) >= minSamples {
		s.overall = medianRun(anywhere)
	}
	return s
}

// medianRun returns the median run time. It is at least a second, the resolution of GitHub's times, because zero would mean
// that the job has not been measured.
func medianRun(samples []Sample) time.Duration {
	millis := make([]int64, len(samples))
	for i, sample := range samples {
		millis[i] = sample.RunMS
	}
	return max(domain.MedianDuration(millis), time.Second)
}

func (s JobStats) runTime(runner string) time.Duration {
	return cmp.Or(s.medians[runner], s.overall, assumedRunTime)
}

// jobCount returns how many jobs the name stood for in its last run, which is more than one for a matrix.
func (s JobStats) jobCount() int64 {
	return max(s.lastRun.Size, 1)
}

// historyIndex holds a workflow's histories by job key. A job has several if some of its reports lacked the workflow's path.
type historyIndex map[string][]History

func (index historyIndex) load(ctx context.Context, r HistoryReader, repository string, workflow Workflow, jobs []string) error {
	var missing []string
	for _, job := range jobs {
		if _, loaded := index[job]; !loaded {
			index[job] = nil
			missing = append(missing, job)
		}
	}
	histories, err := r.Histories(ctx, repository, missing)
	for _, h := range inWorkflow(histories, workflow) {
		index[h.Job] = append(index[h.Job], h)
	}
	return err
}

func inWorkflow(histories []History, workflow Workflow) []History {
	return slices.DeleteFunc(slices.Clone(histories), func(h History) bool { return !h.Workflow.mayEqual(workflow) })
}

func (index historyIndex) lastRun(job string) (last LastRun) {
	for _, h := range index[job] {
		if len(h.LastRuns) > 0 && latestRunFirst(h.LastRuns[0], last) < 0 {
			last = h.LastRuns[0]
		}
	}
	return last
}

// loadJobStats returns the stats of each job that a request names, and those of its default under "". A workflow may display
// a job under another name than its key, so the jobs that the key last stood for count too.
func loadJobStats(ctx context.Context, r HistoryReader, request Request) (map[string]JobStats, error) {
	names := []string{""}
	normalized := []string{""}
	for _, job := range request.Jobs {
		names = append(names, job.Name)
		normalized = append(normalized, domain.Normalize(job.Name))
	}
	workflow := Workflow{Path: request.WorkflowPath, Name: request.Workflow}
	histories := historyIndex{}
	if err := histories.load(ctx, r, request.Repository, workflow, normalized); err != nil {
		return nil, err
	}
	var shownAs []string
	for _, name := range normalized {
		shownAs = append(shownAs, histories.lastRun(name).Jobs...)
	}
	if err := histories.load(ctx, r, request.Repository, workflow, shownAs); err != nil {
		return nil, err
	}

	stats := map[string]JobStats{}
	for i, name := range normalized {
		last := histories.lastRun(name)
		own := slices.Clone(histories[name])
		for _, other := range last.Jobs {
			if other != name {
				own = append(own, histories[other]...)
			}
		}
		stats[names[i]] = NewJobStats(own, last)
	}
	return stats, nil
}
