package routing

import (
	"context"
	"slices"

	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

// JobChange is a job as it was stored and as it is now. Before is zero for a new one, and After for one that has gone.
type JobChange struct {
	Before, After Job
}

// updateRun reconciles a run, saves the jobs that differ from those stored, and updates what is derived from them: the
// labels seen, the job histories and provisional savings.
func updateRun(ctx context.Context, tx JobWriter, catalog *runners.Catalog, run Run, stored []Job) error {
	jobs, names := run.reconcile(catalog)
	changes := diffJobs(stored, jobs)
	if err := tx.ApplyJobChanges(ctx, changes); err != nil {
		return err
	}

	reported := slices.DeleteFunc(changes, func(c JobChange) bool { return c.After.Report.Stage == Unreported })
	if len(reported) == 0 {
		return nil
	}
	if err := tx.TouchLabels(ctx, seenLabels(reported)); err != nil {
		return err
	}
	if err := updateHistories(ctx, tx, run, reported, names); err != nil {
		return err
	}

	for _, c := range reported {
		if c.After.isSample() && c.After.Report.passed() {
			if err := reviseSavings(ctx, tx, catalog, c.After); err != nil {
				return err
			}
		}
	}
	return nil
}

// diffJobs returns the changes that must be saved. A finished job keeps the totals that it was recorded with, whatever has
// happened to prices and medians since, unless its cost basis has changed.
func diffJobs(stored, reconciled []Job) (changes []JobChange) {
	old := map[string]Job{}
	for _, job := range stored {
		old[job.ID] = job
	}
	for _, job := range reconciled {
		before := old[job.ID]
		if before.Report.Stage == Completed && before.sameCostBasis(job) {
			job.Totals = before.Totals
			job.Provisional = before.Provisional
		}
		if job != before {
			changes = append(changes, JobChange{Before: before, After: job})
		}
		delete(old, job.ID)
	}
	for _, gone := range old {
		changes = append(changes, JobChange{Before: gone})
	}
	return changes
}

func seenLabels(changes []JobChange) (seen []settings.SeenLabel) {
	for _, c := range changes {
		report := c.After.Report
		if report.started() && report.Label != "" {
			seenLabel := settings.SeenLabel{Label: report.Label, StartedAt: report.Started}
			if report.passed() {
				seenLabel.PassedAt = report.Completed
			}
			seen = append(seen, seenLabel)
		}
	}
	return seen
}
