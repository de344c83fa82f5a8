package citab

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// whyNoSaving explains a job that was moved, ran, and was credited no saving. It is empty for any other job.
func whyNoSaving(job routing.Job) string {
	if job.Moved == 0 || !job.Report.Ran() || job.Saved > 0 {
		return ""
	}

	switch {
	case job.Unpriced > 0:
		return "its runner has no price"
	case job.Circumstance == routing.CutShortByRescue:
		return "a rescue cancelled it, so its work was done again"
	case job.Report.Conclusion == "failure":
		return "it failed"
	case job.Report.Conclusion == "timed_out":
		return "it timed out"
	case job.Routed == 0 && len(job.Baselines) == 0:
		return "it is not listed under jobs, so it may have this runner's label written in"
	case job.Routed == 0:
		return "it fits several keys, and this runner is the default of one of them"
	case len(job.Baselines) == 0:
		// A job from release 0.1 did not record what its saving was measured against.
		return ""
	case costOnDefault(job) <= job.Cost:
		return "the same run time would have cost no more on its default"
	case job.Report.Conclusion == "cancelled":
		return "it was cancelled after running at least a quarter longer than usual, which counts as a timeout"
	default:
		return "it ran longer than it usually does on its default"
	}
}

// costOnDefault returns what a moved job's own run time would have cost on the cheapest of its possible defaults.
func costOnDefault(job routing.Job) pricing.Money {
	run := time.Duration(job.RunMS) * time.Millisecond
	return slices.Min(domain.Map(job.Baselines, func(baseline routing.Baseline) pricing.Money { return baseline.Cost(run) }))
}
