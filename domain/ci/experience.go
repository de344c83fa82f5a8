package ci

import (
	"cmp"
	"context"
	"slices"
	"time"

	"autopilot/domain"
)

// assumedRunTime stands in for a job's run time until it has been measured.
const assumedRunTime = 5 * time.Minute

// Experience is what a job's histories add up to. The zero value knows nothing.
type Experience struct {
	runners map[string]Outcomes
	medians map[string]time.Duration // by runner, for those with enough successes
	overall time.Duration
	lastRun LastRun
}

// NewExperience combines the histories that could be one job's.
func NewExperience(histories []History, lastRun LastRun) Experience {
	e := Experience{runners: map[string]Outcomes{}, medians: map[string]time.Duration{}, lastRun: lastRun}
	for _, h := range histories {
		for runner, outcomes := range h.Runners {
			e.runners[runner] = e.runners[runner].with(outcomes)
		}
	}
	var all [][]Sample
	for runner, outcomes := range e.runners {
		all = append(all, outcomes.Passed)
		if len(outcomes.Passed) >= minSamples {
			e.medians[runner] = medianRun(outcomes.Passed)
		}
	}
	if anywhere := latest(keptSuccesses, all...); len(anywhere) >= minSamples {
		e.overall = medianRun(anywhere)
	}
	return e
}

// medianRun is at least a second, the least that GitHub's times can tell, so that a measured job is never taken as unmeasured.
func medianRun(samples []Sample) time.Duration {
	millis := make([]int64, len(samples))
	for i, sample := range samples {
		millis[i] = sample.RunMS
	}
	return max(domain.MedianDuration(millis), time.Second)
}

func (e Experience) runTime(runner string) time.Duration {
	return cmp.Or(e.medians[runner], e.overall, assumedRunTime)
}

// size is how many jobs the name stands for.
func (e Experience) size() int64 {
	return max(e.lastRun.Size, 1)
}

// shelf holds a workflow's histories by job. One job has several where some of its reports lacked the workflow's path.
type shelf map[string][]History

func (s shelf) load(ctx context.Context, r Reader, repository string, workflow Workflow, jobs []string) error {
	var missing []string
	for _, job := range jobs {
		if _, loaded := s[job]; !loaded {
			s[job] = nil
			missing = append(missing, job)
		}
	}
	histories, err := r.Histories(ctx, repository, missing)
	for _, h := range inWorkflow(histories, workflow) {
		s[h.Job] = append(s[h.Job], h)
	}
	return err
}

func inWorkflow(histories []History, workflow Workflow) []History {
	return slices.DeleteFunc(slices.Clone(histories), func(h History) bool { return !h.Workflow.couldBe(workflow) })
}

func (s shelf) lastRun(job string) (last LastRun) {
	for _, h := range s[job] {
		if len(h.LastRuns) > 0 && latestRunFirst(h.LastRuns[0], last) < 0 {
			last = h.LastRuns[0]
		}
	}
	return last
}

// recall returns the experience of each job that a request names, and under "" of its default.
// A workflow may show a job under another name than its key, so the names that the key last stood for count too.
func recall(ctx context.Context, r Reader, request Request) (map[string]Experience, error) {
	names := []string{""}
	folded := []string{""}
	for _, job := range request.Jobs {
		names = append(names, job.Name)
		folded = append(folded, domain.Normalize(job.Name))
	}
	workflow := Workflow{Path: request.WorkflowPath, Name: request.Workflow}
	histories := shelf{}
	if err := histories.load(ctx, r, request.Repository, workflow, folded); err != nil {
		return nil, err
	}
	var shownAs []string
	for _, name := range folded {
		shownAs = append(shownAs, histories.lastRun(name).Jobs...)
	}
	if err := histories.load(ctx, r, request.Repository, workflow, shownAs); err != nil {
		return nil, err
	}

	experience := map[string]Experience{}
	for i, name := range folded {
		last := histories.lastRun(name)
		own := slices.Clone(histories[name])
		for _, other := range last.Jobs {
			if other != name {
				own = append(own, histories[other]...)
			}
		}
		experience[names[i]] = NewExperience(own, last)
	}
	return experience, nil
}
