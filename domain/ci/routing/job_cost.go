package routing

import (
	"context"
	"maps"
	"slices"
	"time"

	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

// revisionWindow is how far back provisional savings are revised, so that older months stay as they were reported.
const revisionWindow = 31 * 24 * time.Hour

// price sets a job's totals: from its real run time once it has finished, and until then from its placement's estimate.
func (j *Job) price(m match, catalog *runners.Catalog) {
	report := j.Report
	runner, _ := catalog.Find(report.Label)
	switch {
	case report.Stage != Completed && m.target != nil:
		j.Totals = m.target.estimate(1, j.Moved > 0)
	case report.Ran() && !j.Duplicate:
		j.Totals = Totals{Jobs: 1, Routed: j.Moved, RunMS: report.runTime().Milliseconds(), Cost: runner.Cost(report.runTime(), report.Public)}
		switch {
		case !runner.Priced():
			j.Unpriced = 1
		case m.routingJobOf != nil:
			j.Overhead = j.Cost
			j.Saved = -j.Cost
		case j.Moved > 0:
			// A job that failed early would have failed early on its default too, so only a success is compared
			// with the median there.
			j.setSaving(report.runTime(), catalog)
			j.Provisional = report.passed()
		}
	}
}

// sameCostBasis reports whether two versions of a finished job agree on everything that its cost and saving depend on.
func (j Job) sameCostBasis(other Job) bool {
	return j.Runner == other.Runner && j.Provider == other.Provider && j.Duplicate == other.Duplicate &&
		j.DecisionID == other.DecisionID && j.Default == other.Default && j.Moved == other.Moved
}

// setSaving sets a moved job's saving, given how long it would have run on its default.
func (j *Job) setSaving(onDefault time.Duration, catalog *runners.Catalog) {
	defaultRunner, _ := catalog.Find(j.Default)
	if defaultRunner.Priced() {
		j.Saved = defaultRunner.Cost(onDefault, j.Report.Public) - j.Cost
	}
}

// estimate returns the totals of a number of jobs that either follow the placement or stay on its default.
func (p Placement) estimate(jobs int64, moved bool) Totals {
	times := pricing.Money(jobs)
	switch {
	case p.DefaultCost == nil:
		return Totals{Jobs: jobs, Unpriced: jobs}
	case moved:
		return Totals{Jobs: jobs, Routed: jobs, Cost: times * *p.Cost, Saved: times * (*p.DefaultCost - *p.Cost)}
	default:
		return Totals{Jobs: jobs, Cost: times * *p.DefaultCost}
	}
}

// reviseSavings is called when a job succeeds. If the job now has a median run time on its default, its provisional savings
// are recalculated against that median.
func reviseSavings(ctx context.Context, tx JobWriter, catalog *runners.Catalog, job Job) error {
	histories, err := tx.Histories(ctx, job.Run.Repository, []string{job.Key})
	if err != nil {
		return err
	}
	var changes []JobChange
	// The success may have been reported without its workflow's path, so it may belong to several histories.
	for _, h := range inWorkflow(histories, job.Workflow) {
		medians := NewJobStats(inWorkflow(histories, h.Workflow), LastRun{}).medians
		provisional, err := tx.ProvisionalJobs(ctx, h, slices.Collect(maps.Keys(medians)), job.At.Add(-revisionWindow))
		if err != nil {
			return err
		}
		for _, before := range provisional {
			after := before
			after.Provisional = false
			after.setSaving(medians[after.Default], catalog)
			changes = append(changes, JobChange{Before: before, After: after})
		}
	}
	return tx.ApplyJobChanges(ctx, changes)
}
