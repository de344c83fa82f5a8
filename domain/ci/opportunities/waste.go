package opportunities

import (
	"cmp"
	"slices"

	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// causesKept is how many of a loss's jobs are listed.
const causesKept = 50

// Waste is the money that bought no result. Rounding is part of every job's cost, so it overlaps the other three.
type Waste struct {
	Failed    Loss
	Cancelled Loss
	Rerun     Loss // later attempts that passed
	Rounding  Loss
}

// Loss is one kind of waste.
type Loss struct {
	Amount
	Causes []Cause // the jobs that lost the most, in that order
}

// Amount is some runs of jobs, and what they lost.
type Amount struct {
	Count int64
	Cost  pricing.Money
}

func (a *Amount) add(cost pricing.Money) {
	a.Count++
	a.Cost += cost
}

// Cause is one job's part of a Loss.
type Cause struct {
	reports.Group
	Amount
	Of       int64 // how many times the job ran
	Unpriced int64 // how many of those have no price
}

// losses sums each kind of loss, one workflow at a time.
type losses struct {
	failed, cancelled, rerun, rounding, flaky Loss
}

// jobLosses is what one job has lost in each way.
type jobLosses struct {
	runs, unpriced                            int64
	failed, cancelled, rerun, rounding, flaky Amount
}

func (l *losses) add(w workflowJobs) {
	passes := lastPassesAfterFailures(w)
	byJob := map[string]jobLosses{}
	for _, jobs := range w.jobs {
		lost := byJob[jobs.Job]
		for i := range jobs.executions {
			lost.add(&jobs.executions[i], jobs.Circumstance, passes)
		}
		lost.unpriced += jobs.totals.Unpriced
		byJob[jobs.Job] = lost
	}

	for job, lost := range byJob {
		cause := Cause{Group: reports.Group{Repository: w.Repository, Workflow: w.Workflow, Job: job}, Of: lost.runs, Unpriced: lost.unpriced}
		l.failed.add(cause, lost.failed)
		l.cancelled.add(cause, lost.cancelled)
		l.rerun.add(cause, lost.rerun)
		l.rounding.add(cause, lost.rounding)
		l.flaky.add(cause, lost.flaky)
	}
}

func (j *jobLosses) add(e *execution, circumstance routing.Circumstance, passes lastPasses) {
	j.runs++
	switch {
	case e.is(routing.Failed):
		j.failed.add(e.cost)
		// The pass was needed anyway, so only the failure is a loss.
		if passes.follows(e) {
			j.flaky.add(e.cost)
		}
	case e.is(routing.Cancelled):
		j.cancelled.add(e.cost)
	case e.is(routing.Passed) && e.attempt > 1 && circumstance != routing.RestartedByRescue:
		j.rerun.add(e.cost)
	}
	if e.roundingMS > 0 {
		share := float64(e.roundingMS) / (float64(e.runMS) + float64(e.roundingMS))
		j.rounding.add(e.cost.Times(share))
	}
}

// add keeps the Causes in order, and no more of them than are listed.
func (l *Loss) add(cause Cause, amount Amount) {
	if amount.Count == 0 {
		return
	}
	l.Count += amount.Count
	l.Cost += amount.Cost
	if len(l.Causes) == causesKept && amount.Cost < l.Causes[causesKept-1].Cost {
		return
	}

	cause.Amount = amount
	i, _ := slices.BinarySearchFunc(l.Causes, cause, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Count, a.Count), a.Compare(b.Group))
	})
	l.Causes = slices.Insert(l.Causes, i, cause)
	l.Causes = l.Causes[:min(len(l.Causes), causesKept)]
}
