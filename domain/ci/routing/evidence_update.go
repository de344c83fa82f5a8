package routing

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// updateEvidence adds what the new reports show, loads the other jobs that this affects, and returns the changes to the
// run's placeholders.
func (u *runUpdate) updateEvidence(ctx context.Context) (*runMatcher, []JobChange, error) {
	matcher := newRunMatcher(u.run, u.catalog)
	sameContext := len(u.run.Decisions) == len(u.before.Decisions) && u.run.workflowPath() == u.before.workflowPath() &&
		u.run.ExpiredUpTo.Equal(u.before.ExpiredUpTo) && u.run.RescuedAttempt == u.before.RescuedAttempt
	if u.before.Evidence == nil || !sameContext {
		return u.rebuildEvidence(ctx, matcher)
	}

	// The copy keeps the evidence and the run as they were, and shares the targets.
	previous := *matcher
	previous.run = u.before
	previous.evidence = u.before.Evidence

	newRoutingJob, changed := matcher.observeAll(u.jobs)
	// A job that was matched before the routing job was known may be that job, or may belong to its reusable workflow.
	if newRoutingJob || changed && narrowed(previous.unnamedBases(), matcher.unnamedBases()) {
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
	if !changed && !ended {
		return matcher, nil, nil
	}

	changes := matcher.placeholderChanges(&previous)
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
		newRoutingJob = m.observeRoutingJob(job) || newRoutingJob
	}
	for _, job := range jobs {
		changed = m.observe(job) || changed
	}
	return newRoutingJob, changed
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
