package routing

import (
	"cmp"
	"maps"
	"slices"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
)

// Evidence is what a run's reported jobs have shown about its decisions. It is all that one job's figures can depend on in
// the other jobs of its run. It grows with the number of keys and not of jobs, and comes to the same whatever their order.
// It is stored as this JSON.
type Evidence struct {
	// Attempts is indexed by the attempt in which decisions were made.
	Attempts map[int]*AttemptEvidence `json:"attempts,omitempty"`
	// RoutingJobs is the job that most likely made each decision, by the decision's id.
	RoutingJobs map[string]RoutingJob `json:"routing_jobs,omitempty"`
}

// AttemptEvidence is the evidence about one attempt's placements.
type AttemptEvidence struct {
	// Named holds the placements that a job has been named for, by their position in the attempt. The value is true if
	// that job can only be the placement's own, so that jobs under unrelated names are not.
	Named map[int]bool `json:"named,omitempty"`
	// Unnamed holds, by runner key, jobs that no key names. It stops at as many as there are placements on the runner.
	Unnamed map[string][]string `json:"unnamed,omitempty"`
	// Doubt is set once a job that no key names has ended in a way that does not show which placement was its own.
	Doubt bool `json:"doubt,omitempty"`
}

// RoutingJob identifies a job by what a re-run's copy of it repeats.
type RoutingJob struct {
	Name      string `json:"name"`
	StartedMS int64  `json:"started"`
}

func routingJobOf(report JobReport) RoutingJob {
	return RoutingJob{Name: report.Name, StartedMS: report.Started.UnixMilli()}
}

func (e *Evidence) clone() *Evidence {
	c := &Evidence{Attempts: map[int]*AttemptEvidence{}, RoutingJobs: map[string]RoutingJob{}}
	if e == nil {
		return c
	}
	maps.Copy(c.RoutingJobs, e.RoutingJobs)
	for number, a := range e.Attempts {
		copied := c.attempt(number)
		copied.Doubt = a.Doubt
		maps.Copy(copied.Named, a.Named)
		for runner, groups := range a.Unnamed {
			copied.Unnamed[runner] = slices.Clone(groups)
		}
	}
	return c
}

func (e *Evidence) attempt(number int) *AttemptEvidence {
	if e.Attempts[number] == nil {
		e.Attempts[number] = &AttemptEvidence{Named: map[int]bool{}, Unnamed: map[string][]string{}}
	}
	return e.Attempts[number]
}

// named reports whether a job has been named for a target, and whether that job can only be the target's own.
func (e *Evidence) named(t *target) (named, certain bool) {
	if a := e.Attempts[t.decision.RunAttempt]; a != nil {
		certain, named = a.Named[t.position]
	}
	return named, certain
}

func (e *Evidence) hasUnnamed() bool {
	for _, a := range e.Attempts {
		if len(a.Unnamed) > 0 || a.Doubt {
			return true
		}
	}
	return false
}

// observeRoutingJob notes a job that may have made one of the decisions, and reports whether that is news.
// A runner of the team's own takes many jobs under one name, so the likeliest of them is kept.
func (m *runMatcher) observeRoutingJob(report JobReport) (changed bool) {
	for i := range m.run.Decisions {
		d := &m.run.Decisions[i]
		if d.RunnerName == "" || d.RunnerName != report.RunnerName || d.RunAttempt > report.Attempt || !report.started() {
			continue
		}
		job := routingJobOf(report)
		if !jobname.Parse(job.Name).EndsIn(d.RouteJob) && m.isNamedBy(d, report) {
			continue
		}
		if known, found := m.evidence.RoutingJobs[d.ID]; !found || likelierRoutingJob(d, job, known) < 0 {
			m.evidence.RoutingJobs[d.ID] = job
			changed = true
		}
	}
	return changed
}

func likelierRoutingJob(d *Decision, a, b RoutingJob) int {
	hasKeyAsName := func(job RoutingJob) bool { return jobname.Parse(job.Name).EndsIn(d.RouteJob) }
	distance := func(job RoutingJob) int64 {
		return max(job.StartedMS-d.At.UnixMilli(), d.At.UnixMilli()-job.StartedMS)
	}
	return cmp.Or(
		domain.TrueFirst(hasKeyAsName(a), hasKeyAsName(b)),
		cmp.Compare(distance(a), distance(b)),
		cmp.Compare(a.StartedMS, b.StartedMS),
		cmp.Compare(a.Name, b.Name),
	)
}

// observe adds what a job shows about the placements, and reports whether that is news.
func (m *runMatcher) observe(job Job) (changed bool) {
	report := job.Report
	match := m.match(job)
	switch {
	case match.attempt == nil || match.routingJobOf != nil || match.notRouted:
		return false
	case match.byName:
		// A job that ran neither where the key was sent nor on its default may be an unrouted one that only shares its name.
		certain := len(match.targets) == 1 && (match.followed || report.neverRan() || job.Runner == match.targets[0].defaultRunner)
		for _, t := range match.targets {
			named, wasCertain := m.evidence.named(t)
			changed = changed || !named || certain && !wasCertain
			m.evidence.attempt(t.decision.RunAttempt).Named[t.position] = certain || wasCertain
		}
		return changed
	}

	evidence := m.evidence.attempt(match.attempt.number)
	groups := evidence.Unnamed[job.Runner]
	if len(groups) < len(match.fits) && !slices.Contains(groups, match.group) {
		evidence.Unnamed[job.Runner] = append(groups, match.group)
		changed = true
	}

	// A job that ran on a placement's default may be that placement's own, if the action gave up waiting.
	inDoubt := report.neverRan() || report.Stage == Completed && match.attempt.namelessDefaults[job.Runner]
	if inDoubt && !evidence.Doubt {
		evidence.Doubt = true
		changed = true
	}
	return changed
}
