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
	// Named holds the placements that a job has been named for, by their decision's id and their position in it. The value is
	// true if that job can only be the placement's own, so that jobs under unrelated names are not.
	Named map[string]map[int]bool `json:"named,omitempty"`
	// Attempts is indexed by the attempt in which decisions were made.
	Attempts map[int]*AttemptEvidence `json:"attempts,omitempty"`
	// RoutingJobs is the job that most likely made each decision, by the decision's id.
	RoutingJobs map[string]Requester `json:"routing_jobs,omitempty"`
}

// AttemptEvidence is the evidence about one attempt's placements.
type AttemptEvidence struct {
	// Unnamed holds, by runner key, jobs that no key names. It stops at as many as there are placements on the runner.
	Unnamed map[string][]string `json:"unnamed,omitempty"`
	// Doubt is set once a job that no key names has ended in a way that does not show which placement was its own.
	Doubt bool `json:"doubt,omitempty"`
	// RoutingStartedMS is when the first routing job started, and OnDefaultMS is when the latest job was created that no key
	// names and that ran on a key's default.
	RoutingStartedMS int64 `json:"routing_started,omitempty"`
	OnDefaultMS      int64 `json:"on_default,omitempty"`
}

// inDoubt reports whether a placement that no job has followed may have had its job already. A job that came after the routing
// job and ran on a key's default may be that key's own, if the action gave up waiting.
func (a *AttemptEvidence) inDoubt() bool {
	return a != nil && (a.Doubt || a.RoutingStartedMS != 0 && a.OnDefaultMS > a.RoutingStartedMS)
}

// Requester is a job that was on the runner from which a request came.
type Requester struct {
	Name      string `json:"name"`
	StartedMS int64  `json:"started"`
}

func (e *Evidence) clone() *Evidence {
	c := &Evidence{Named: map[string]map[int]bool{}, Attempts: map[int]*AttemptEvidence{}, RoutingJobs: map[string]Requester{}}
	if e == nil {
		return c
	}
	maps.Copy(c.RoutingJobs, e.RoutingJobs)
	for id, named := range e.Named {
		c.Named[id] = maps.Clone(named)
	}
	for number, a := range e.Attempts {
		copied := c.attempt(number)
		copied.Doubt = a.Doubt
		copied.RoutingStartedMS = a.RoutingStartedMS
		copied.OnDefaultMS = a.OnDefaultMS
		for runner, groups := range a.Unnamed {
			copied.Unnamed[runner] = slices.Clone(groups)
		}
	}
	return c
}

func (e *Evidence) attempt(number int) *AttemptEvidence {
	if e.Attempts[number] == nil {
		e.Attempts[number] = &AttemptEvidence{Unnamed: map[string][]string{}}
	}
	return e.Attempts[number]
}

// named reports whether a job has been named for a target, and whether that job can only be the target's own.
func (e *Evidence) named(t *target) (named, certain bool) {
	certain, named = e.Named[t.decision.ID][t.position]
	return named, certain
}

func (e *Evidence) setNamed(t *target, certain bool) {
	if e.Named[t.decision.ID] == nil {
		e.Named[t.decision.ID] = map[int]bool{}
	}
	e.Named[t.decision.ID][t.position] = certain
}

// observeRoutingJob notes a job that may have made one of the decisions, and reports whether that is news.
// A runner of the team's own takes many jobs under one name, so the likeliest of them is kept.
func (m *runMatcher) observeRoutingJob(job Job) (changed bool) {
	report := job.Report
	for i := range m.run.Decisions {
		d := &m.run.Decisions[i]
		if d.RunnerName == "" || d.RunnerName != report.RunnerName || d.RunAttempt > report.Attempt || !report.started() {
			continue
		}
		if m.isPlacedBy(d, job) && !jobname.Parse(report.Name).EndsIn(d.RouteJob) {
			continue
		}
		candidate := Requester{Name: report.Name, StartedMS: report.Started.UnixMilli()}
		if known, found := m.evidence.RoutingJobs[d.ID]; !found || likelierRoutingJob(d, candidate, known) < 0 {
			m.evidence.RoutingJobs[d.ID] = candidate
			changed = true
		}
	}
	return changed
}

func likelierRoutingJob(d *Decision, a, b Requester) int {
	hasKeyAsName := func(job Requester) bool { return jobname.Parse(job.Name).EndsIn(d.RouteJob) }
	distance := func(job Requester) int64 {
		return max(job.StartedMS-d.At.UnixMilli(), d.At.UnixMilli()-job.StartedMS)
	}
	return cmp.Or(
		domain.TrueFirst(hasKeyAsName(a), hasKeyAsName(b)),
		domain.TrueFirst(a.StartedMS <= d.At.UnixMilli(), b.StartedMS <= d.At.UnixMilli()),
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
	case match.attempt == nil || match.notRouted:
		return false
	case match.routingJobOf != nil:
		evidence := m.evidence.attempt(match.attempt.number)
		started := report.Started.UnixMilli()
		changed = report.Ran() && (evidence.RoutingStartedMS == 0 || started < evidence.RoutingStartedMS)
		if changed {
			evidence.RoutingStartedMS = started
		}
		return changed
	case match.byName:
		certain := len(match.targets) == 1 && isSurelyOwnJob(job, match.targets[0])
		for _, t := range match.targets {
			named, wasCertain := m.evidence.named(t)
			changed = changed || !named || certain && !wasCertain
			m.evidence.setNamed(t, certain || wasCertain)
		}
		return changed
	}

	evidence := m.evidence.attempt(match.attempt.number)
	groups := evidence.Unnamed[job.Runner]
	if len(groups) < len(match.fits) && !slices.Contains(groups, match.group) {
		evidence.Unnamed[job.Runner] = append(groups, match.group)
		changed = true
	}

	// A request that names no job stands for any, so one that ran on its default may be the very job.
	inDoubt := report.neverRan() || report.Ran() && match.attempt.namelessDefaults[job.Runner]
	if inDoubt && !evidence.Doubt {
		evidence.Doubt = true
		changed = true
	}
	if created := report.Created.UnixMilli(); report.Ran() && match.attempt.keyDefaults[job.Runner] && created > evidence.OnDefaultMS {
		evidence.OnDefaultMS = created
		changed = true
	}
	return changed
}

// isSurelyOwnJob reports whether a job that a key names is that key's, and not an unrouted one that only shares its name.
// A namesake is typically in a reusable workflow, and runs on the default or is skipped.
func isSurelyOwnJob(job Job, t *target) bool {
	if job.Runner == t.runner && !job.Report.skipped() {
		return true
	}
	return jobname.Parse(job.Report.Name).Caller() == "" && (job.Report.neverRan() || job.Runner == t.defaultRunner)
}
