package ci

import (
	"context"
	"maps"
	"slices"
	"time"

	"autopilot/domain/pricing"
)

// revisedFor is how far back provisional savings are put right, so that old months stay as they were reported.
const revisedFor = 31 * 24 * time.Hour

// price costs a job: by its real run time once it has one, and until then by its placement's estimate.
func (j *Job) price(t tie, catalog *Catalog) {
	report := j.Report
	runner, _ := catalog.Find(report.Label)
	switch {
	case report.Stage != Completed && t.slot != nil:
		j.Figures = t.slot.estimate(1, j.Moved > 0)
	case report.Ran() && !j.Repeat:
		j.Figures = Figures{Jobs: 1, Routed: j.Moved, RunMS: report.runTime().Milliseconds(), Cost: runner.cost(report.runTime(), report.Public)}
		switch {
		case !runner.Priced():
			j.Unpriced = 1
		case t.routing != nil:
			j.Overhead = j.Cost
			j.Saved = -j.Cost
		case j.Moved > 0:
			// A job that failed early would have failed early on its default too, so only a success is set against a median.
			j.compare(report.runTime(), catalog)
			j.Provisional = report.passed()
		}
	}
}

// costedLike reports whether two settlements of a finished job agree on what it is to be charged and credited for.
func (j Job) costedLike(other Job) bool {
	return j.Runner == other.Runner && j.Provider == other.Provider && j.Repeat == other.Repeat &&
		j.DecisionID == other.DecisionID && j.Default == other.Default && j.Moved == other.Moved
}

// compare sets a moved job's saving against a run of the given length on its default.
func (j *Job) compare(onDefault time.Duration, catalog *Catalog) {
	if usual, _ := catalog.Find(j.Default); usual.Priced() {
		j.Saved = usual.cost(onDefault, j.Report.Public) - j.Cost
	}
}

// estimate returns the figures of jobs that follow the placement, or that stay on its default.
func (p Placement) estimate(jobs int64, moved bool) Figures {
	times := pricing.Money(jobs)
	switch {
	case p.DefaultCost == nil:
		return Figures{Jobs: jobs, Unpriced: jobs}
	case moved:
		return Figures{Jobs: jobs, Routed: jobs, Cost: times * *p.Cost, Saved: times * (*p.DefaultCost - *p.Cost)}
	default:
		return Figures{Jobs: jobs, Cost: times * *p.DefaultCost}
	}
}

// measureSavings takes in a job's success. Where its default now has a median, provisional savings are set against that.
func measureSavings(ctx context.Context, l Ledger, catalog *Catalog, job Job) error {
	histories, err := l.Histories(ctx, job.Run.Repository, []string{job.Key})
	if err != nil {
		return err
	}
	var changes []Change
	// The success may have been reported without its workflow's path, and so bear on several.
	for _, h := range inWorkflow(histories, job.Workflow) {
		medians := NewExperience(inWorkflow(histories, h.Workflow), LastRun{}).medians
		provisional, err := l.Provisional(ctx, h, slices.Collect(maps.Keys(medians)), job.At.Add(-revisedFor))
		if err != nil {
			return err
		}
		for _, before := range provisional {
			after := before
			after.Provisional = false
			after.compare(medians[after.Default], catalog)
			changes = append(changes, Change{Before: before, After: after})
		}
	}
	return l.Apply(ctx, changes)
}
