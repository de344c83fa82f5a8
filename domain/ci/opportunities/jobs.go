package opportunities

import (
	"slices"
	"time"

	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// execution is one job that ran. It is kept small, since a period may have millions.
type execution struct {
	run, commit uint64
	endedAtMS   int64
	cost        pricing.Money
	runMS       uint32
	roundingMS  uint32 // billed but not used
	name        uint32
	attempt     uint16
	outcome     uint8
	// ran is false for an estimate or a skipped job, which only shows that its run took place.
	ran bool
}

func newExecution(c *reports.Charge) execution {
	return execution{
		run:        c.Run,
		commit:     c.Commit,
		endedAtMS:  c.AtMS + c.RunMS,
		cost:       c.Cost,
		runMS:      uint32(c.RunMS),
		roundingMS: uint32(max(c.BilledMS-c.RunMS, 0)),
		name:       c.Name,
		attempt:    uint16(c.Attempt),
		outcome:    uint8(c.Outcome),
		ran:        c.Ran,
	}
}

func (e *execution) runTime() time.Duration {
	return time.Duration(e.runMS) * time.Millisecond
}

func (e *execution) is(outcome routing.Outcome) bool {
	return routing.Outcome(e.outcome) == outcome
}

// similarJobs is the jobs that have the same facets.
type similarJobs struct {
	*reports.Facets
	totals     routing.Totals
	executions []execution // roughly oldest first
}

func (j similarJobs) isPlaced() bool {
	return j.Default != ""
}

// workflowJobs is what one workflow did in the period.
type workflowJobs struct {
	reports.Group
	totals routing.Totals
	jobs   []similarJobs
	// runs includes those whose jobs were all skipped, since they would still have a routing job.
	runs map[uint64]runKind
	// isRouted means that the workflow had its routing job by the end of the period.
	isRouted bool
	// hasRoutedRun is false if every run is unrouted, which then needs no looking up.
	hasRoutedRun bool
}

// runKind is how far a run got with routing. Of two kinds that its jobs suggest, the later one holds.
type runKind uint8

const (
	unrouted runKind = iota + 1
	// unanswered had its routing job, but no decision. It had no key, as a fork's run has none, or AutoPilot was down.
	unanswered
	routed
)

func newWorkflowJobs(group reports.Group, all []similarJobs) workflowJobs {
	w := workflowJobs{Group: group, jobs: all, runs: map[uint64]runKind{}}
	var routingJobs []string
	for _, jobs := range all {
		if jobs.IsRouting {
			routingJobs = append(routingJobs, jobs.Job)
		}
	}

	var latestRun uint64
	var latestAtMS int64
	for i, jobs := range all {
		w.totals = w.totals.Plus(jobs.totals, 1)
		kind := kindShownBy(jobs, routingJobs)
		w.hasRoutedRun = w.hasRoutedRun || kind > unrouted
		ran := jobs.executions[:0]
		for _, e := range jobs.executions {
			if e.run != 0 && kind > w.runs[e.run] {
				w.runs[e.run] = kind
			}
			if !e.ran {
				continue
			}
			ran = append(ran, e)
			if startedAtMS := e.endedAtMS - int64(e.runMS); startedAtMS >= latestAtMS {
				latestRun = e.run
				latestAtMS = startedAtMS
			}
		}
		all[i].executions = ran
	}
	w.isRouted = w.runs[latestRun] > unrouted
	return w
}

func kindShownBy(jobs similarJobs, routingJobs []string) runKind {
	switch {
	case jobs.IsRouting || jobs.isPlaced() || jobs.totals.Estimated > 0:
		return routed
	case slices.Contains(routingJobs, jobs.Job):
		return unanswered
	default:
		return unrouted
	}
}

// counts reports whether a run is part of the potential saving. Once a workflow is routed, its earlier runs would show a saving
// that is already being made, and its unanswered ones a saving that cannot be.
func (w workflowJobs) counts(run uint64) bool {
	if !w.hasRoutedRun {
		return run != 0
	}
	kind := w.runs[run]
	return kind == routed || kind == unrouted && !w.isRouted
}

// eachWorkflow reads the charges, and visits each workflow that has jobs. The executions are valid only during the visit.
func eachWorkflow(charges reports.Charges, visit func(workflowJobs) error) error {
	log := newExecutionLog(len(charges.Facets))
	totals := make([]routing.Totals, len(charges.Facets))
	err := charges.Each(func(facets int, c *reports.Charge) {
		totals[facets] = totals[facets].Plus(c.Totals, 1)
		log.add(facets, newExecution(c))
	})
	if err != nil {
		return err
	}

	groups, workflowOf := reports.Index(charges.Facets, reports.Facets.OfWorkflow)
	facetsOf := make([][]int, len(groups))
	for facets, workflow := range workflowOf {
		facetsOf[workflow] = append(facetsOf[workflow], facets)
	}

	positions := log.positionsByFacets()
	var executions []execution
	for workflow, group := range groups {
		count := 0
		for _, facets := range facetsOf[workflow] {
			count += len(positions[facets])
		}
		executions = slices.Grow(executions[:0], count)
		jobs := make([]similarJobs, 0, len(facetsOf[workflow]))
		for _, facets := range facetsOf[workflow] {
			first := len(executions)
			executions = log.appendAt(executions, positions[facets])
			jobs = append(jobs, similarJobs{Facets: &charges.Facets[facets], totals: totals[facets], executions: executions[first:]})
		}
		if w := newWorkflowJobs(group, jobs); w.totals.Jobs > 0 {
			if err := visit(w); err != nil {
				return err
			}
		}
	}
	return nil
}
