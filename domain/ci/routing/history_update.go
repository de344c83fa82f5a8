package routing

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"autopilot/domain"
)

// updateHistories applies a run's job changes to the histories of those jobs.
func updateHistories(ctx context.Context, tx HistoryWriter, run Run, changes []JobChange, names map[string]LastRun) error {
	wanted := slices.AppendSeq(run.requestedNames(), maps.Keys(names))
	for _, c := range changes {
		wanted = append(wanted, c.Before.Key, c.After.Key)
	}
	slices.Sort(wanted)
	stored, err := tx.Histories(ctx, run.Repository, slices.Compact(wanted))
	if err != nil {
		return err
	}
	updates := historyUpdates{repository: run.Repository, stored: stored, changed: map[[2]string]*History{}}

	for _, c := range changes {
		if c.Before.isSample() {
			updates.edit(c.Before.Workflow, c.Before.Key).removeSample(c.Before)
		}
		if c.After.isSample() {
			updates.edit(c.After.Workflow, c.After.Key).addSample(c.After)
		}
	}
	workflow := changes[0].After.Workflow
	for _, h := range stored {
		// The run may have been stored under another job name, or before its workflow's path was known.
		noted := slices.ContainsFunc(h.LastRuns, func(last LastRun) bool { return last.ID == run.ID })
		_, named := names[h.Job]
		if noted && (!named || h.Workflow.Key() != workflow.Key()) {
			updates.edit(h.Workflow, h.Job).removeRun(run.ID)
		}
	}
	for name, last := range names {
		if !slices.ContainsFunc(updates.get(workflow, name).LastRuns, last.equal) {
			updates.edit(workflow, name).addRun(last)
		}
	}
	return tx.SaveHistories(ctx, slices.Collect(maps.Values(updates.changed)))
}

// requestedNames returns the normalized name of every placement in the run's decisions.
func (r Run) requestedNames() (names []string) {
	for _, d := range r.Decisions {
		for _, placement := range d.AllPlacements() {
			names = append(names, domain.Normalize(placement.Name))
		}
	}
	return names
}

// historyUpdates collects changed histories, so that only those are saved.
type historyUpdates struct {
	repository string
	stored     []History
	changed    map[[2]string]*History
}

func (u historyUpdates) get(workflow Workflow, job string) *History {
	if h := u.changed[[2]string{workflow.Key(), job}]; h != nil {
		return h
	}
	for _, h := range u.stored {
		if h.Job == job && h.Workflow.Key() == workflow.Key() {
			return &h
		}
	}
	return &History{Repository: u.repository, Workflow: workflow, Job: job}
}

// edit returns a job's history and marks it as changed.
func (u historyUpdates) edit(workflow Workflow, job string) *History {
	h := u.get(workflow, job)
	u.changed[[2]string{workflow.Key(), job}] = h
	return h
}

// lastRunsByName returns, for each name that a request might use, the jobs that it stood for in this run.
func (r Run) lastRunsByName(jobs []Job, matches []match) map[string]LastRun {
	names := map[string]LastRun{}
	counted := map[[2]string]bool{}
	for i, job := range jobs {
		name := job.Key
		m := matches[i]
		if m.target != nil && (m.byName || !m.target.matchedByName) {
			name = m.target.name
		}
		// Every attempt has the same jobs again, and a skipped matrix is reported as one job.
		leg := [2]string{name, job.Report.Name}
		if !counted[leg] && !job.Duplicate && job.Report.Conclusion != "skipped" {
			counted[leg] = true
			last := names[name]
			last.ID = r.ID
			last.Size++
			created := cmp.Or(job.Report.Created, job.At)
			if created.After(last.At) {
				last.At = created
			}
			if !slices.Contains(last.Jobs, job.Key) {
				last.Jobs = append(last.Jobs, job.Key)
			}
			names[name] = last
		}
	}
	return names
}
