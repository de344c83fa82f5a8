package routing

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
)

// historyEntry is what one job adds to a history. The zero value adds nothing.
type historyEntry struct {
	JobOnRunner
	provider string
	result   Result
}

func (j Job) historyEntry() historyEntry {
	report := j.Report
	if report.Stage == Unreported || j.Duplicate {
		return historyEntry{}
	}

	entry := historyEntry{
		JobOnRunner: j.onRunner(j.Runner),
		provider:    j.Provider,
		result:      Result{JobID: report.ID, RunID: j.Run.ID, Attempt: report.Attempt, AtMS: cmp.Or(report.Created, j.At).UnixMilli()},
	}
	switch {
	case report.neverRan():
		entry.Runner = ""
		entry.provider = ""
	case j.Provider == runners.UnknownProvider:
		// Some such labels hold the run's id, and would each make a history of their own.
		entry.Runner = runners.UnknownProvider
	}

	switch {
	case report.skipped():
		entry.result.Outcome = Skipped
	case report.Ran() && j.Circumstance != CutShortByRescue:
		entry.result.Outcome = report.Outcome()
		entry.result.AtMS = report.Completed.UnixMilli()
		entry.result.RunMS = j.RunMS
	}
	return entry
}

// fitOf returns the keys that a job could belong to, by its name or its runner, whatever the other jobs of its run are.
func (m *runMatcher) fitOf(job Job) Fit {
	match := m.match(job)
	fits := match.fits
	if len(fits) == 0 && match.unlisted != nil {
		fits = []*target{match.unlisted}
	}
	if len(fits) == 0 || job.Report.neverRan() {
		return Fit{}
	}

	fit := Fit{AtMS: fits[0].decision.At.UnixMilli(), Moved: (match.followed || !match.byName) && slices.ContainsFunc(fits, isMoved)}
	if len(fits) <= maxFitKeys {
		fit.Keys = domain.Map(fits, func(t *target) string { return t.Name })
		slices.Sort(fit.Keys)
		fit.Keys = slices.Compact(fit.Keys)
	}
	return fit
}

// updateHistories applies changes of reported jobs to their histories.
func updateHistories(ctx context.Context, tx HistoryWriter, changes []JobChange, fitOf func(Job) Fit) error {
	histories := historyEditor{reader: tx, edited: map[JobOnRunner]*History{}}
	for _, c := range changes {
		before := c.Before.historyEntry()
		after := c.After.historyEntry()
		if before == after && c.Before.DecisionID == c.After.DecisionID {
			continue
		}

		if before != (historyEntry{}) {
			h, err := histories.edit(ctx, before.JobOnRunner)
			if err != nil {
				return err
			}
			h.remove(before.result.JobID)
		}
		if after != (historyEntry{}) {
			h, err := histories.edit(ctx, after.JobOnRunner)
			if err != nil {
				return err
			}
			h.Workflow = after.Workflow
			h.Provider = after.provider
			h.add(after.result)
			if fit := fitOf(c.After); fit.compare(h.Fit) < 0 {
				h.Fit = fit
			}
		}
	}
	return tx.SaveHistories(ctx, slices.Collect(maps.Values(histories.edited)))
}

// historyEditor reads each history once.
type historyEditor struct {
	reader HistoryWriter
	edited map[JobOnRunner]*History
}

func (e historyEditor) edit(ctx context.Context, job JobOnRunner) (*History, error) {
	// Histories are stored under their workflow's Key.
	key := job
	key.Workflow = Workflow{Name: job.Workflow.Key()}
	if e.edited[key] == nil {
		h, err := e.reader.History(ctx, job)
		if err != nil {
			return nil, err
		}
		e.edited[key] = &h
	}
	return e.edited[key], nil
}
