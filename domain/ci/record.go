package ci

import (
	"context"
	"slices"
)

// Change is a job as it was stored and as it is now. Before is zero for a new one, and After for one that has gone.
type Change struct {
	Before, After Job
}

// record settles a run, writes what differs from the jobs that were stored, and learns from it.
func record(ctx context.Context, l Ledger, catalog *Catalog, run Run, stored []Job) error {
	jobs, names := run.settle(catalog)
	changes := differences(stored, jobs)
	if err := l.Apply(ctx, changes); err != nil {
		return err
	}
	reports := slices.DeleteFunc(changes, func(c Change) bool { return c.After.Report.Stage == Unreported })
	if len(reports) == 0 {
		return nil
	}
	if err := l.Sight(ctx, sightings(reports)); err != nil {
		return err
	}
	if err := learn(ctx, l, run, reports, names); err != nil {
		return err
	}
	for _, c := range reports {
		if c.After.isSample() && c.After.Report.passed() {
			if err := measureSavings(ctx, l, catalog, c.After); err != nil {
				return err
			}
		}
	}
	return nil
}

// differences returns what must be written. A finished job keeps the figures that it was recorded with,
// whatever has happened to prices and medians since, unless it turns out to have been another kind of job.
func differences(stored, settled []Job) (changes []Change) {
	old := map[string]Job{}
	for _, job := range stored {
		old[job.ID] = job
	}
	for _, job := range settled {
		before := old[job.ID]
		if before.Report.Stage == Completed && before.costedLike(job) {
			job.Figures = before.Figures
			job.Provisional = before.Provisional
		}
		if job != before {
			changes = append(changes, Change{Before: before, After: job})
		}
		delete(old, job.ID)
	}
	for _, gone := range old {
		changes = append(changes, Change{Before: gone})
	}
	return changes
}

func sightings(changes []Change) (seen []Sighting) {
	for _, c := range changes {
		if report := c.After.Report; report.began() && report.Label != "" {
			sighting := Sighting{Label: report.Label, StartedAt: report.Started}
			if report.passed() {
				sighting.PassedAt = report.Completed
			}
			seen = append(seen, sighting)
		}
	}
	return seen
}
