package ci

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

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
	return cmp.Or(l.At.Compare(known.At), cmp.Compare(l.ID, known.ID)) > 0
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

// roll returns, for each name that a request might use, the jobs that it stood for.
func (r Run) roll(jobs []Job, ties []tie) map[string]LastRun {
	names, counted := map[string]LastRun{}, map[[2]string]bool{}
	for i, job := range jobs {
		name, t := job.Key, ties[i]
		if t.slot != nil && (t.byName || !t.slot.byName) {
			name = t.slot.name
		}
		// Every attempt has the same jobs again, and a skipped matrix is reported as one job.
		if leg := [2]string{name, job.Report.Name}; !counted[leg] && !job.Repeat && job.Report.Conclusion != "skipped" {
			counted[leg] = true
			last := names[name]
			last.ID, last.Size = r.ID, last.Size+1
			if created := cmp.Or(job.Report.Created, job.At); created.After(last.At) {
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
