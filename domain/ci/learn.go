package ci

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"autopilot/domain"
)

// learn brings the histories of a run's jobs up to date.
func learn(ctx context.Context, l Ledger, run Run, changes []Change, names map[string]LastRun) error {
	wanted := slices.AppendSeq(run.askedNames(), maps.Keys(names))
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
		noted := slices.ContainsFunc(h.LastRuns, func(last LastRun) bool { return last.ID == run.ID })
		if _, named := names[h.Job]; noted && (!named || h.Workflow.Key() != workflow.Key()) {
			notes.open(h.Workflow, h.Job).forgetRun(run.ID)
		}
	}
	for name, last := range names {
		if !slices.ContainsFunc(notes.read(workflow, name).LastRuns, last.equal) {
			notes.open(workflow, name).learnRun(last)
		}
	}
	return l.SaveHistories(ctx, slices.Collect(maps.Values(notes.touched)))
}

// askedNames returns, folded, every name that the run's decisions answered for.
func (r Run) askedNames() (names []string) {
	for _, d := range r.Decisions {
		for _, answer := range d.Answers() {
			names = append(names, domain.Normalize(answer.Name))
		}
	}
	return names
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
	names := map[string]LastRun{}
	counted := map[[2]string]bool{}
	for i, job := range jobs {
		name := job.Key
		t := ties[i]
		if t.slot != nil && (t.byName || !t.slot.byName) {
			name = t.slot.name
		}
		// Every attempt has the same jobs again, and a skipped matrix is reported as one job.
		if leg := [2]string{name, job.Report.Name}; !counted[leg] && !job.Repeat && job.Report.Conclusion != "skipped" {
			counted[leg] = true
			last := names[name]
			last.ID = r.ID
			last.Size = last.Size + 1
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
