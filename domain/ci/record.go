package ci

import (
	"context"
	"maps"
	"slices"
	"time"
)

// revisedFor is how far back provisional savings are put right, so that old months stay as they were reported.
const revisedFor = 31 * 24 * time.Hour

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
	if err := learn(ctx, l, run.RunKey, reports, names); err != nil {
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

// differences leaves out a job of which only the figures differ: it keeps the prices that it was recorded at.
func differences(stored, settled []Job) (changes []Change) {
	old := map[string]Job{}
	for _, job := range stored {
		old[job.ID] = job
	}
	for _, job := range settled {
		before, repriced := old[job.ID], job
		repriced.Figures, repriced.Provisional = before.Figures, before.Provisional
		if repriced != before {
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

// learn brings the histories of a run's jobs up to date.
func learn(ctx context.Context, l Ledger, run RunKey, changes []Change, names map[string]LastRun) error {
	wanted := slices.Collect(maps.Keys(names))
	for _, c := range changes {
		wanted = append(wanted, c.Before.Key, c.After.Key)
	}
	slices.Sort(wanted)
	stored, err := l.Histories(ctx, run.Repository, slices.Compact(wanted))
	if err != nil {
		return err
	}
	notes := notebook{repository: run.Repository, stored: stored, touched: map[[2]string]*History{}}

	for _, c := range changes {
		if c.Before.isSample() {
			notes.open(c.Before.Workflow, c.Before.Key).forget(c.Before)
		}
		if c.After.isSample() {
			notes.open(c.After.Workflow, c.After.Key).learn(c.After)
		}
	}
	workflow := changes[0].After.Workflow
	for _, h := range stored {
		// What the run stood for may have been noted under another name, or before its workflow's path was known.
		if _, named := names[h.Job]; h.LastRun.ID == run.ID && (!named || h.Workflow.Key() != workflow.Key()) {
			notes.open(h.Workflow, h.Job).LastRun = LastRun{}
		}
	}
	for name, last := range names {
		if known := notes.read(workflow, name).LastRun; last.replaces(known) {
			notes.open(workflow, name).LastRun = last
		}
	}
	return l.SaveHistories(ctx, slices.Collect(maps.Values(notes.touched)))
}

func (l LastRun) replaces(known LastRun) bool {
	if l.ID == known.ID {
		return l.Size != known.Size || !l.At.Equal(known.At) || !slices.Equal(l.Jobs, known.Jobs)
	}
	return !l.At.Before(known.At)
}

// notebook tracks which histories have been written in.
type notebook struct {
	repository string
	stored     []History
	touched    map[[2]string]*History
}

func (n notebook) read(workflow Workflow, job string) *History {
	if h := n.touched[[2]string{workflow.Key(), job}]; h != nil {
		return h
	}
	for _, h := range n.stored {
		if h.Job == job && h.Workflow.Key() == workflow.Key() {
			return &h
		}
	}
	return &History{Repository: n.repository, Workflow: workflow, Job: job}
}

func (n notebook) open(workflow Workflow, job string) *History {
	h := n.read(workflow, job)
	n.touched[[2]string{workflow.Key(), job}] = h
	return h
}

// measureSavings sets the provisional savings of a job's runs against its median on their default, where it now has one.
func measureSavings(ctx context.Context, l Ledger, catalog *Catalog, job Job) error {
	histories := shelf{}
	if err := histories.load(ctx, l, job.Run.Repository, job.Workflow, []string{job.Key}); err != nil {
		return err
	}
	medians := NewExperience(histories[job.Key], LastRun{}).medians
	provisional, err := l.Provisional(ctx, job, slices.Collect(maps.Keys(medians)), job.At.Add(-revisedFor))
	if err != nil {
		return err
	}
	changes := make([]Change, len(provisional))
	for i, before := range provisional {
		after := before
		after.Provisional = false
		after.compare(medians[after.Default], catalog)
		changes[i] = Change{Before: before, After: after}
	}
	return l.Apply(ctx, changes)
}
