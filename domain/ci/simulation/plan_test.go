package simulation_test

import (
	"slices"
	"time"

	"pgregory.net/rapid"
)

// The shapes of a run.
const (
	unroutedRun       shape = "a run without the routing job"
	actionTimeout     shape = "an action that times out"
	canceledEarly     shape = "a run that is canceled before its jobs are created"
	canceledInQueue   shape = "a job that is canceled before it has a runner"
	canceledOnRunner  shape = "a job that is canceled while it runs"
	canceledByFailure shape = "a leg that is canceled by fail-fast"
	finishedByItself  shape = "a leg that outlives a failed one, without fail-fast"
	skippedJob        shape = "a skipped job"
	rerunOfFailedJobs shape = "a re-run of the failed jobs"
	rerunOfAllJobs    shape = "a re-run of all jobs"
)

// attemptPlan is what happens in one attempt of a run, apart from how each job behaves on its runner.
type attemptPlan struct {
	unrouted       bool // the workflow has no routing job, as on an older branch
	actionTimesOut bool // the server decides, but its answer never reaches the workflow
	canceledEarly  bool
	cancelAfter    time.Duration // from when the jobs are queued; zero for a run that is not canceled
	skipped        []*job
	onlyFailedJobs bool // for a re-run
}

// runPlan holds the attempts of one run.
type runPlan []attemptPlan

func drawRunPlan(t *rapid.T, w *workflow) runPlan {
	first := drawAttemptPlan(t, w)
	switch {
	case oneIn(t, 4, "re-run failed jobs") && !first.canceledEarly:
		return runPlan{first, {onlyFailedJobs: true, skipped: first.skipped}}
	case oneIn(t, 6, "re-run all jobs"):
		return runPlan{first, drawAttemptPlan(t, w)}
	default:
		return runPlan{first}
	}
}

func drawAttemptPlan(t *rapid.T, w *workflow) attemptPlan {
	plan := attemptPlan{
		actionTimesOut: oneIn(t, 8, "the action times out"),
		canceledEarly:  oneIn(t, 12, "canceled early"),
	}
	if oneIn(t, 6, "canceled") {
		plan.cancelAfter = rapid.SampledFrom([]time.Duration{time.Second, 100 * time.Second, 11 * time.Minute}).Draw(t, "canceled after")
	}

	// Skipping a caller skips every job that it calls.
	if oneIn(t, 4, "skip a job") {
		name := w.jobs[rapid.IntRange(0, len(w.jobs)-1).Draw(t, "skipped job")].skippedName
		plan.skipped = slices.DeleteFunc(slices.Clone(w.jobs), func(j *job) bool { return j.skippedName != name })
	}
	return plan
}
