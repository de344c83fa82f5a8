package routing

import (
	"slices"

	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/runners"
)

// runMatcher links a run's reported jobs to its decisions.
type runMatcher struct {
	run      Run
	evidence *Evidence
	targets  []*target
	attempts map[int]*attemptTargets
}

func newRunMatcher(run Run, catalog *runners.Catalog) *runMatcher {
	return &runMatcher{
		run:      run,
		evidence: run.Evidence.clone(),
		targets:  newTargets(run.Decisions, catalog),
		attempts: map[int]*attemptTargets{},
	}
}

// match is how a job is linked to its run's decisions.
type match struct {
	group        string
	attempt      *attemptTargets // nil if no decision had been made by the job's attempt
	routingJobOf *Decision       // set if the job is the one that asked
	notRouted    bool            // an admin has said that the job belongs to no key

	// targets is the placements that may be the job's own. Which one is never guessed.
	targets  []*target
	byName   bool
	followed bool // the job is on the runner that the targets were given
	// fits is the targets before those that other jobs are named for were ruled out.
	fits []*target
	// unlisted is set if the job fits no key, but is on the runner to which the request's own default was moved. It may be using
	// that answer, or have the label written in, so it counts against the provider's limits and is credited no saving.
	unlisted *target
}

// targetsOf returns the placements that apply in an attempt, or nil if there are none.
func (m *runMatcher) targetsOf(attempt int) *attemptTargets {
	number := 0
	for _, d := range m.run.Decisions {
		if d.RunAttempt <= attempt {
			number = max(number, d.RunAttempt)
		}
	}
	if number > 0 && m.attempts[number] == nil {
		m.attempts[number] = newAttemptTargets(number, m.targets)
	}
	return m.attempts[number]
}

// match links a job by its name or, if no key names it, by the runner that it asked for.
func (m *runMatcher) match(job Job) match {
	report := job.Report
	name := jobname.Parse(report.Name)
	result := match{group: name.Group(), attempt: m.targetsOf(report.RanInAttempt())}
	if result.attempt == nil {
		return result
	}
	if result.routingJobOf = m.decisionMadeBy(job, name); result.routingJobOf != nil {
		return result
	}

	named := result.attempt.names.Match(report.Name)
	result.group = named.Group
	result.notRouted = named.NotRouted
	result.byName = len(named.Keys) > 0
	switch {
	case result.notRouted:
	case result.byName:
		for _, i := range named.Keys {
			result.targets = append(result.targets, result.attempt.named[i])
		}
		// A reusable workflow that is called twice asks twice, with the same keys.
		result.targets, _ = prefer(result.targets, func(t *target) bool { return name.CalledBy(m.callerOf(t.decision)) })
		result.targets, result.followed = preferRunner(result.targets, job.Runner)
		result.fits = result.targets
	default:
		onRunner := result.attempt.byRunner[job.Runner]
		// Until a job has finished, its report may lack the runner group that shows what a default label really is.
		if report.Stage == Completed || slices.ContainsFunc(onRunner, isMoved) {
			result.fits = onRunner
			result.targets = m.unclaimed(onRunner)
			result.followed = len(result.targets) > 0
		}
		if unlisted := result.attempt.unlisted[job.Runner]; !result.followed && unlisted != nil && unlisted.Moved {
			result.unlisted = unlisted
		}
	}
	return result
}

// preferRunner narrows targets to those that were given a runner, if any was. Where that was a move, it also keeps those
// whose default the runner is, since their job would be there too if the action gave up waiting.
func preferRunner(targets []*target, runner string) (preferred []*target, followed bool) {
	preferred, followed = prefer(targets, func(t *target) bool { return t.runner == runner })
	if followed && slices.ContainsFunc(preferred, isMoved) {
		preferred, _ = prefer(targets, func(t *target) bool { return t.runner == runner || t.defaultRunner == runner })
	}
	return preferred, followed
}

func isMoved(t *target) bool { return t.Moved }

// unclaimed returns the targets that no job is known by name to belong to.
func (m *runMatcher) unclaimed(targets []*target) []*target {
	return slices.DeleteFunc(slices.Clone(targets), func(t *target) bool {
		_, certain := m.evidence.named(t)
		return certain
	})
}

// decisionMadeBy returns the decision that a job asked for, or nil. The routing job is known by the runner that the request
// came from or, until that is reported, by having its key as its name.
func (m *runMatcher) decisionMadeBy(job Job, name jobname.Name) (made *Decision) {
	for i := range m.run.Decisions {
		d := &m.run.Decisions[i]
		known, found := m.evidence.RoutingJobs[d.ID]
		switch {
		case d.RunAttempt > job.Report.RanInAttempt():
		case found && known.Name == job.Report.Name, !found && name.EndsIn(d.RouteJob) && !m.isPlacedBy(d, job):
			made = d
		}
	}
	return made
}

// callerOf returns the job that called the reusable workflow in which a decision was made, or "" if none is known.
func (m *runMatcher) callerOf(d *Decision) string {
	return jobname.Parse(m.evidence.RoutingJobs[d.ID].Name).Caller()
}

// isPlacedBy reports whether one of a decision's keys names a job, and the job is on that key's runner or default.
func (m *runMatcher) isPlacedBy(d *Decision, job Job) bool {
	attempt := m.targetsOf(d.RunAttempt)
	return slices.ContainsFunc(attempt.names.Match(job.Report.Name).Keys, func(i int) bool {
		t := attempt.named[i]
		return t.decision == d && (t.runner == job.Runner || t.defaultRunner == job.Runner)
	})
}
