package opportunities

import (
	"cmp"
	"math"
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

func (a *Amount) add(other Amount) {
	a.Count += other.Count
	a.Cost += other.Cost
}

// Cause is one job's part of a Loss.
type Cause struct {
	reports.Group
	Amount
	Of int64 // how many times the job ran
}

func findWaste(workflows []workflowJobs) Waste {
	costIf := func(test func(execution) bool) func(*workflowJobs) lossRule {
		return sameRule(func(e execution) (pricing.Money, bool) { return e.cost, test(e) })
	}
	return Waste{
		Failed:    findLoss(workflows, costIf(func(e execution) bool { return e.is(routing.Failed) })),
		Cancelled: findLoss(workflows, costIf(func(e execution) bool { return e.is(routing.Cancelled) })),
		Rerun:     findLoss(workflows, costIf(func(e execution) bool { return e.is(routing.Passed) && e.attempt > 1 })),
		Rounding:  findLoss(workflows, sameRule(rounding)),
	}
}

func rounding(e execution) (pricing.Money, bool) {
	if e.roundedMS == 0 {
		return 0, false
	}
	share := float64(e.roundedMS) / (float64(e.runMS) + float64(e.roundedMS))
	return pricing.Money(math.Round(float64(e.cost) * share)), true
}

// findFlaky counts the failures of a job that then passed on the same commit. The pass was needed anyway, so it is no loss.
func findFlaky(workflows []workflowJobs) Loss {
	type jobOnCommit struct {
		name   uint32
		commit uint64
	}
	return findLoss(workflows, func(w *workflowJobs) lossRule {
		lastPass := map[jobOnCommit]execution{}
		w.each(routing.Failed, func(e execution) { lastPass[jobOnCommit{e.name, e.commit}] = execution{} })
		if len(lastPass) > 0 {
			w.each(routing.Passed, func(e execution) {
				key := jobOnCommit{e.name, e.commit}
				if last, hasFailed := lastPass[key]; hasFailed && e.endedAtMS > last.endedAtMS {
					lastPass[key] = e
				}
			})
		}

		return func(e execution) (pricing.Money, bool) {
			if !e.is(routing.Failed) {
				return 0, false
			}
			// Within one attempt, a pass under the same name is another leg, whose name GitHub has cut to the same text.
			pass := lastPass[jobOnCommit{e.name, e.commit}]
			return e.cost, pass.endedAtMS > e.endedAtMS && (pass.run != e.run || pass.attempt != e.attempt)
		}
	})
}

func (w *workflowJobs) each(outcome routing.Outcome, visit func(execution)) {
	for _, jobs := range w.jobs {
		for _, e := range jobs.executions {
			if e.is(outcome) {
				visit(e)
			}
		}
	}
}

// lossRule returns what an execution lost, and whether it counts at all. One that was free can count and lose nothing.
type lossRule func(execution) (lost pricing.Money, counts bool)

func sameRule(rule lossRule) func(*workflowJobs) lossRule {
	return func(*workflowJobs) lossRule { return rule }
}

func findLoss(workflows []workflowJobs, ruleFor func(*workflowJobs) lossRule) (loss Loss) {
	var causes []*Cause
	byJob := map[string]*Cause{}
	for i := range workflows {
		w := &workflows[i]
		rule := ruleFor(w)
		clear(byJob)
		for _, jobs := range w.jobs {
			if byJob[jobs.Job] == nil {
				byJob[jobs.Job] = &Cause{Group: jobs.OfJob()}
			}
			cause := byJob[jobs.Job]
			cause.Of += int64(len(jobs.executions))
			for _, e := range jobs.executions {
				if lost, counts := rule(e); counts {
					cause.add(Amount{Count: 1, Cost: lost})
				}
			}
		}
		for _, cause := range byJob {
			if cause.Count > 0 {
				loss.add(cause.Amount)
				causes = append(causes, cause)
			}
		}
	}

	slices.SortFunc(causes, func(a, b *Cause) int {
		if byFigures := cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Count, a.Count)); byFigures != 0 {
			return byFigures
		}
		return a.Compare(b.Group)
	})
	for _, cause := range causes[:min(len(causes), causesKept)] {
		loss.Causes = append(loss.Causes, *cause)
	}
	return loss
}
