package opportunities

import (
	"cmp"
	"slices"

	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

// Reason is why a job would stay where it is. The values are part of the JSON API.
type Reason string

// The reasons, in the order that they are tested.
const (
	Pinned     Reason = "pinned"
	Restricted Reason = "restricted" // its workflow file states its needs, or limits where it may go
	Unpriced   Reason = "unpriced"
	Free       Reason = "free"
	// FixedRunner is a runner group, or a label with options, for which routing knows no substitute.
	FixedRunner  Reason = "fixed_runner"
	UnknownImage Reason = "unknown_image"
	NoCheaper    Reason = "no_cheaper_runner"
)

// Stay is one job that would not be moved.
type Stay struct {
	Job    string
	Label  string
	Reason Reason
	Jobs   int64
	Cost   pricing.Money
}

// obstacleOf returns what keeps any job on a runner from being compared with others, or "" if nothing does.
func obstacleOf(current, defaultRunner runners.Runner, public bool) Reason {
	switch {
	case !current.Priced():
		return Unpriced
	case current.Terms(public).Hourly == 0:
		return Free
	case defaultRunner.HasOptions || !defaultRunner.Sendable():
		return FixedRunner
	case defaultRunner.Image == "":
		return UnknownImage
	default:
		return ""
	}
}

func (w *Workflow) addStay(jobs similarJobs, reason Reason, counts func(run uint64) bool) {
	stay := Stay{Job: jobs.Job, Label: jobs.Label, Reason: reason}
	for i := range jobs.executions {
		if e := &jobs.executions[i]; counts(e.run) {
			stay.Jobs++
			stay.Cost += e.cost
		}
	}

	if stay.Jobs > 0 {
		w.Stays = append(w.Stays, stay)
	}
}

// mergeStays adds together those of one job, label and reason, and puts the most expensive first.
func mergeStays(stays []Stay) []Stay {
	byName := func(a, b Stay) int {
		return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.Label, b.Label), cmp.Compare(a.Reason, b.Reason))
	}
	stays = merge(stays, byName, func(sum *Stay, stay Stay) {
		sum.Jobs += stay.Jobs
		sum.Cost += stay.Cost
	})
	slices.SortFunc(stays, func(a, b Stay) int { return cmp.Or(cmp.Compare(b.Cost, a.Cost), byName(a, b)) })
	return stays
}

// WithUnknownImage returns the jobs that could not be compared because their runner's image is not known, which an admin can fix.
func (r Report) WithUnknownImage() (jobs Amount) {
	for _, w := range r.Workflows {
		for _, stay := range w.Stays {
			if stay.Reason == UnknownImage {
				jobs.Count += stay.Jobs
				jobs.Cost += stay.Cost
			}
		}
	}
	return jobs
}
