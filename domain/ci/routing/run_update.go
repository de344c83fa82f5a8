package routing

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"autopilot/domain/ci/runners"
)

// JobChange is a job as it was stored and as it is now. Before is zero for a new one, and After for one that has gone.
type JobChange struct {
	Before, After Job
}

// runUpdate applies new decisions and reports to one run, in one transaction.
//
// A job's figures are a function of its report and its Run, so the order of events cannot matter. Usually only the reported
// jobs are read. The whole run is derived again only when something changes that all of its jobs depend on: a decision, the
// workflow's path, or evidence that alters how jobs already stored are matched.
type runUpdate struct {
	tx      Tx
	catalog *runners.Catalog
	before  Run
	run     Run // the caller changes this
	reports []namedReport

	stored     map[string]Job // every job that has been read
	jobs       map[string]Job // the reported jobs to derive
	hasAllJobs bool
}

type namedReport struct {
	JobReport
	workflowName string
}

func newRunUpdate(tx Tx, catalog *runners.Catalog, run Run) *runUpdate {
	return &runUpdate{tx: tx, catalog: catalog, before: run, run: run, stored: map[string]Job{}, jobs: map[string]Job{}}
}

func (u *runUpdate) save(ctx context.Context) error {
	if err := u.mergeReports(ctx); err != nil {
		return err
	}
	if len(u.jobs) == 0 && u.run.equal(u.before) {
		return nil
	}

	matcher, placeholders, err := u.updateEvidence(ctx)
	if err != nil {
		return err
	}
	if err := u.loadCopies(ctx); err != nil {
		return err
	}
	changes, err := u.deriveJobs(ctx, matcher)
	if err != nil {
		return err
	}

	// A run with no id is a single decision, and nothing can ever be added to it.
	if u.run.ID != "" && !u.run.equal(u.before) {
		if err := u.tx.SaveRun(ctx, u.run); err != nil {
			return err
		}
	}
	if err := u.tx.ApplyJobChanges(ctx, append(placeholders, changes...)); err != nil {
		return err
	}
	return afterJobChanges(ctx, u.tx, u.catalog, changes, matcher.fitOf)
}

// afterJobChanges updates what routing and other jobs' savings take from reported jobs.
func afterJobChanges(ctx context.Context, tx JobWriter, catalog *runners.Catalog, changes []JobChange, fitOf func(Job) Fit) error {
	if err := recordAccess(ctx, tx, catalog, changes); err != nil {
		return err
	}
	if err := updateHistories(ctx, tx, changes, fitOf); err != nil {
		return err
	}
	return reviseSavings(ctx, tx, changes)
}

// mergeReports puts in u.jobs those jobs of which a report says something new.
func (u *runUpdate) mergeReports(ctx context.Context) error {
	var ids []string
	for _, report := range u.reports {
		ids = append(ids, report.jobID())
	}
	slices.Sort(ids)
	stored, err := u.tx.Jobs(ctx, u.run.RunKey, slices.Compact(ids))
	if err != nil {
		return err
	}
	for _, job := range stored {
		u.stored[job.ID] = job
	}

	for _, report := range u.reports {
		job, found := u.jobs[report.jobID()]
		if !found {
			job = u.stored[report.jobID()]
		}
		merged := job.withReport(report.JobReport, report.workflowName, u.catalog)
		if merged.Report != job.Report || merged.Workflow != job.Workflow {
			u.jobs[merged.ID] = merged
			u.run.LastAttempt = max(u.run.LastAttempt, report.Attempt)
		}
	}
	return nil
}

// include adds stored jobs to those that are derived again.
func (u *runUpdate) include(jobs []Job) {
	for _, job := range jobs {
		u.stored[job.ID] = job
		if _, found := u.jobs[job.ID]; !found && job.Report.Stage != Unreported {
			u.jobs[job.ID] = job
			u.run.LastAttempt = max(u.run.LastAttempt, job.Report.Attempt)
		}
	}
}

// loadCopies includes the reports that other attempts have made of the same executions, and marks those that do not count.
func (u *runUpdate) loadCopies(ctx context.Context) error {
	if u.run.LastAttempt <= 1 {
		return nil
	}
	if !u.hasAllJobs {
		executions := map[Execution]bool{}
		for _, job := range u.jobs {
			if job.Report.started() {
				executions[job.Report.execution()] = true
			}
		}
		for execution := range executions {
			copies, err := u.tx.JobsOfExecution(ctx, u.run.RunKey, execution)
			if err != nil {
				return err
			}
			u.include(copies)
		}
	}
	markDuplicates(u.jobs)
	return nil
}

func (u *runUpdate) deriveJobs(ctx context.Context, matcher *runMatcher) (changes []JobChange, err error) {
	savings := newSavingsCalculator(u.tx)
	for _, id := range slices.Sorted(maps.Keys(u.jobs)) {
		before := u.stored[id]
		after := matcher.derive(u.jobs[id], before, u.catalog)

		sameInputs := before.isBilled() && before.Cost == after.Cost && before.Workflow == after.Workflow &&
			slices.Equal(before.Baselines, after.Baselines)
		if sameInputs && len(after.Baselines) > 0 {
			after.Saved = before.Saved
		} else if err := savings.setSaving(ctx, &after); err != nil {
			return nil, err
		}

		if !reflect.DeepEqual(before, after) {
			changes = append(changes, JobChange{Before: before, After: after})
		}
	}
	return changes, nil
}
