package opportunities

import (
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
	state       state
}

// state tells a job that ran from the two kinds that only show that their run took place.
type state uint8

const (
	skipped state = iota
	estimated
	ran
)

func stateOf(c *reports.Charge) state {
	switch {
	case c.Ran:
		return ran
	case c.Estimated > 0:
		return estimated
	default:
		return skipped
	}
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
		state:      stateOf(c),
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
	// runs tells, for each run, whether it asked AutoPilot where to go. A run whose jobs were all skipped is here too, since
	// it would still have a routing job.
	runs map[uint64]bool
	// isRouted means that the workflow had its routing job by the end of the period.
	isRouted bool
}

func newWorkflowJobs(group reports.Group, all []similarJobs) workflowJobs {
	w := workflowJobs{Group: group, jobs: all, runs: map[uint64]bool{}}
	var latestRun uint64
	var latestAtMS int64
	for i, jobs := range all {
		w.totals = w.totals.Plus(jobs.totals, 1)
		kept := jobs.executions[:0]
		for _, e := range jobs.executions {
			isRouted := jobs.IsRouting || jobs.isPlaced() || e.state == estimated
			if _, known := w.runs[e.run]; isRouted || !known {
				w.runs[e.run] = isRouted
			}
			if startedAtMS := e.endedAtMS - int64(e.runMS); (e.state == ran || isRouted) && startedAtMS >= latestAtMS {
				latestRun = e.run
				latestAtMS = startedAtMS
			}
			if e.state == ran {
				kept = append(kept, e)
			}
		}
		all[i].executions = kept
	}
	w.isRouted = w.runs[latestRun]
	return w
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
		executions = executions[:0]
		var jobs []similarJobs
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
