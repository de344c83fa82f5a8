package routing

import (
	"cmp"
	"slices"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// placeholderState is all that a placement's placeholder takes from the evidence.
type placeholderState int

const (
	noPlaceholder placeholderState = iota
	awaited
	// inDoubt is for a job that may have been skipped, or have run elsewhere.
	inDoubt
)

// placeholderStates returns the state of each of the targets.
func (m *runMatcher) placeholderStates() []placeholderState {
	followed := m.followedByUnnamedJobs()
	latest := map[string]*Decision{}
	for i, d := range m.run.Decisions {
		latest[d.Fingerprint] = &m.run.Decisions[i]
	}

	return domain.Map(m.targets, func(t *target) placeholderState {
		d := t.decision
		named, _ := m.evidence.named(t)
		isOver := d.RunAttempt <= max(m.run.EndedAttempt, m.run.RescuedAttempt) || !d.At.After(m.run.ExpiredUpTo)
		switch {
		case named || followed[t] || isOver || t.isUnlisted() || latest[d.Fingerprint] != d:
			return noPlaceholder
		case m.evidence.Attempts[d.RunAttempt].inDoubt():
			return inDoubt
		default:
			return awaited
		}
	})
}

// placeholders returns a Job for each placement that is still waiting for its job, by the Job's ID.
func (m *runMatcher) placeholders() map[string]Job {
	jobs := map[string]Job{}
	for i, state := range m.placeholderStates() {
		if job := m.placeholder(m.targets[i], state); job.ID != "" {
			jobs[job.ID] = job
		}
	}
	return jobs
}

// placeholderChanges compares the placeholders with those of a matcher that has the same targets and workflow.
// It builds only those that differ, since a delivery seldom changes more than one of hundreds.
func (m *runMatcher) placeholderChanges(previous *runMatcher) (changes []JobChange) {
	before := previous.placeholderStates()
	for i, state := range m.placeholderStates() {
		if t := m.targets[i]; state != before[i] {
			changes = append(changes, JobChange{Before: m.placeholder(t, before[i]), After: m.placeholder(t, state)})
		}
	}
	return changes
}

// placeholder returns the zero Job for noPlaceholder.
func (m *runMatcher) placeholder(t *target, state placeholderState) Job {
	if state == noPlaceholder {
		return Job{}
	}
	d := t.decision
	job := Job{
		Run:        m.run.RunKey,
		ID:         d.ID + "/" + t.Name,
		Workflow:   Workflow{Path: m.run.workflowPath(), Name: d.Workflow},
		Group:      domain.Normalize(t.Name),
		Provider:   t.Provider,
		Runner:     t.runner,
		At:         d.At,
		DecisionID: d.ID,
		Totals:     t.estimate(t.Count, t.Moved),
	}
	if t.Moved {
		job.RoutedAt = d.At
		job.Moved = t.Count
		job.Concurrent = t.Count
	}
	// A job in doubt claims nothing in reports. It may yet come, so it keeps its share of the limits.
	if state == inDoubt {
		job.Reserved = job.Spend()
		job.Totals = Totals{}
	}
	return job
}

// followedByUnnamedJobs returns one placement for each job that no key names. Which is whose is unknown, so those that
// claim the largest saving go first.
func (m *runMatcher) followedByUnnamedJobs() map[*target]bool {
	followed := map[*target]bool{}
	for number, evidence := range m.evidence.Attempts {
		for runner, groups := range evidence.Unnamed {
			// A placement that a job may be named for has no placeholder left to drop.
			targets := slices.DeleteFunc(slices.Clone(m.targetsOf(number).byRunner[runner]), func(t *target) bool {
				named, _ := m.evidence.named(t)
				return named
			})
			slices.SortStableFunc(targets, func(a, b *target) int {
				// A request that was repeated after a pause has only its latest decision left to drop.
				return cmp.Or(b.decision.At.Compare(a.decision.At), cmp.Compare(b.estimate(1, b.Moved).Saved, a.estimate(1, a.Moved).Saved))
			})
			for _, t := range targets[:min(len(groups), len(targets))] {
				followed[t] = true
			}
		}
	}
	return followed
}

// estimate returns the totals of a number of jobs that either follow the placement or stay on its default.
func (p *Placement) estimate(jobs int64, moved bool) Totals {
	totals := Totals{Jobs: jobs, Estimated: jobs}
	times := pricing.Money(jobs)
	switch {
	case p.DefaultCost == nil:
		totals.Unpriced = jobs
	case moved:
		totals.Routed = jobs
		totals.Cost = times * *p.Cost
		totals.Saved = times * (*p.DefaultCost - *p.Cost)
	default:
		totals.Cost = times * *p.DefaultCost
	}
	return totals
}
