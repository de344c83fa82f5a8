package routing

import (
	"cmp"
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

// updateEvidence adds what the new reports show, loads the other jobs that this affects, and returns the changes to the
// run's placeholders.
func (u *runUpdate) updateEvidence(ctx context.Context) (*runMatcher, []JobChange, error) {
	matcher := newRunMatcher(u.run, u.catalog)
	sameContext := len(u.run.Decisions) == len(u.before.Decisions) && u.run.workflowPath() == u.before.workflowPath()
	if u.before.Evidence == nil || !sameContext {
		return u.rebuildEvidence(ctx, matcher)
	}

	// The copy keeps the evidence and the run as they were, and shares the targets.
	previous := *matcher
	previous.run = u.before
	previous.evidence = u.before.Evidence

	newRoutingJob, changed := matcher.observeAll(u.jobs)
	// A job that was matched before the routing job was known may be that job, or may belong to its reusable workflow.
	if newRoutingJob && (len(previous.evidence.RoutingJobs) > 0 || previous.evidence.hasUnnamed() || len(u.run.Decisions) > 1) {
		return u.rebuildEvidence(ctx, matcher)
	}
	if changed && narrowed(previous.unnamedBases(), matcher.unnamedBases()) {
		return u.rebuildEvidence(ctx, matcher)
	}

	if changed {
		u.run.Evidence = matcher.evidence
	}

	ended := u.run.EndedAttempt != u.before.EndedAttempt
	if ended {
		unfinished, err := u.tx.UnfinishedJobs(ctx, u.run.RunKey)
		if err != nil {
			return nil, nil, err
		}
		u.include(unfinished)
	}
	if !changed && !ended && u.run.ExpiredUpTo.Equal(u.before.ExpiredUpTo) {
		return matcher, nil, nil
	}

	changes := diffPlaceholders(previous.placeholders(), matcher.placeholders())
	return matcher, changes, u.readBefore(ctx, changes)
}

func narrowed(before, after map[attemptRunner]basis) bool {
	for key, b := range before {
		if !b.equal(after[key]) {
			return true
		}
	}
	return false
}

// rebuildEvidence is updateEvidence from nothing, over every job of the run.
func (u *runUpdate) rebuildEvidence(ctx context.Context, matcher *runMatcher) (*runMatcher, []JobChange, error) {
	if u.run.ID != "" {
		all, err := u.tx.RunJobs(ctx, u.run.RunKey)
		if err != nil {
			return nil, nil, err
		}
		u.include(all)
	}
	u.hasAllJobs = true
	matcher.evidence = new(Evidence).clone()
	matcher.observeAll(u.jobs)
	u.run.Evidence = matcher.evidence

	stored := maps.Clone(u.stored)
	maps.DeleteFunc(stored, func(_ string, job Job) bool { return job.Report.Stage != Unreported })
	return matcher, diffPlaceholders(stored, matcher.placeholders()), nil
}

// observeAll looks for the routing jobs first, since those show nothing about the placements.
func (m *runMatcher) observeAll(jobs map[string]Job) (newRoutingJob, changed bool) {
	for _, job := range jobs {
		newRoutingJob = m.observeRoutingJob(job.Report) || newRoutingJob
	}
	for _, job := range jobs {
		changed = m.observe(job) || changed
	}
	return newRoutingJob, changed || newRoutingJob
}

func diffPlaceholders(before, after map[string]Job) (changes []JobChange) {
	for id, job := range before {
		if _, kept := after[id]; !kept {
			changes = append(changes, JobChange{Before: job})
		}
	}
	for id, job := range after {
		old := before[id]
		if old.ID == "" || old.Totals != job.Totals || old.Reserved != job.Reserved || old.Concurrent != job.Concurrent ||
			old.Workflow != job.Workflow || old.Legacy {
			changes = append(changes, JobChange{Before: old, After: job})
		}
	}
	return changes
}

// readBefore replaces each change's Before with the stored job, which is what the rollups hold.
func (u *runUpdate) readBefore(ctx context.Context, changes []JobChange) error {
	positions := map[string]int{}
	for i, c := range changes {
		positions[cmp.Or(c.Before.ID, c.After.ID)] = i
		changes[i].Before = Job{}
	}
	stored, err := u.tx.Jobs(ctx, u.run.RunKey, slices.Collect(maps.Keys(positions)))
	for _, job := range stored {
		changes[positions[job.ID]].Before = job
	}
	return err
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
