package opportunities

import (
	"time"

	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// workflowJobs is what one workflow did in the period.
type workflowJobs struct {
	reports.Group
	totals routing.Totals
	jobs   []*similarJobs
	// runs tells, for each run, whether it asked AutoPilot where to go. A run whose jobs were all skipped is here too, since
	// it would still have a routing job.
	runs      map[uint64]bool
	latestRun uint64
	latestAt  int64
	// lastNoted spares most charges a write to runs, since the jobs of a run come together.
	lastNoted uint64
}

// similarJobs is the jobs that ran with the same facets.
type similarJobs struct {
	reports.Facets
	executions []execution
}

// execution is one job that ran. It is kept small, since a period may have millions.
type execution struct {
	run, commit uint64
	endedAtMS   int64
	cost        pricing.Money
	runMS       uint32
	roundedMS   uint32 // billed but not used
	name        uint32
	attempt     uint16
	outcome     uint8
}

func (e execution) runTime() time.Duration {
	return time.Duration(e.runMS) * time.Millisecond
}

func (e execution) is(outcome routing.Outcome) bool {
	return routing.Outcome(e.outcome) == outcome
}

func readWorkflows(charges reports.Charges) ([]workflowJobs, error) {
	groups, workflowOf := reports.Index(charges.Facets, reports.Facets.OfWorkflow)
	workflows := make([]workflowJobs, len(groups))
	for i, group := range groups {
		workflows[i] = workflowJobs{Group: group, runs: map[uint64]bool{}}
	}
	similar := make([]similarJobs, len(charges.Facets))
	for i, facets := range charges.Facets {
		similar[i].Facets = facets
		workflows[workflowOf[i]].jobs = append(workflows[workflowOf[i]].jobs, &similar[i])
	}

	err := charges.Each(func(facets int, c *reports.Charge) {
		jobs := &similar[facets]
		workflows[workflowOf[facets]].add(c, jobs.IsRouting || jobs.isPlaced())
		if c.Ran {
			jobs.executions = append(jobs.executions, execution{
				run:       c.Run,
				commit:    c.Commit,
				endedAtMS: c.AtMS + c.RunMS,
				cost:      c.Cost,
				runMS:     uint32(c.RunMS),
				roundedMS: uint32(max(c.BilledMS-c.RunMS, 0)),
				name:      c.Name,
				attempt:   uint16(c.Attempt),
				outcome:   uint8(c.Outcome),
			})
		}
	})
	return workflows, err
}

func (j *similarJobs) isPlaced() bool {
	return j.Default != ""
}

func (w *workflowJobs) add(c *reports.Charge, isRouted bool) {
	w.totals = w.totals.Plus(c.Totals, 1)
	if isRouted || c.Run != w.lastNoted {
		w.runs[c.Run] = isRouted || w.runs[c.Run]
		w.lastNoted = c.Run
	}
	if c.Jobs > 0 && c.AtMS >= w.latestAt {
		w.latestRun = c.Run
		w.latestAt = c.AtMS
	}
}

// isRouted reports whether the workflow had its routing job by the end of the period.
func (w *workflowJobs) isRouted() bool {
	return w.runs[w.latestRun]
}
