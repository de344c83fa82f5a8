package routing

import (
	"cmp"
	"slices"
	"time"

	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
)

// basis is all that a job's figures take from the placements that may be its own.
type basis struct {
	decision   *Decision
	defaults   []string // runner keys, in order
	moved      bool     // the job followed a placement that may have moved it
	restricted bool
	heldBack   bool   // the rollout kept every placement from moving
	estimate   Totals // with the smallest saving among the placements
}

func basisOf(targets []*target, followed bool) (b basis) {
	b.heldBack = len(targets) > 0
	for _, t := range targets {
		moved := followed && t.Moved
		estimate := t.estimate(1, moved)
		if b.decision == nil || estimate.Saved < b.estimate.Saved {
			b.decision = t.decision
			b.estimate = estimate
		}
		b.moved = b.moved || moved
		b.restricted = b.restricted || t.Restricted
		b.heldBack = b.heldBack && t.Observed != nil
		b.defaults = append(b.defaults, t.defaultRunner)
	}
	slices.Sort(b.defaults)
	b.defaults = slices.Compact(b.defaults)
	return b
}

func (b basis) equal(other basis) bool {
	return b.decision == other.decision && b.moved == other.moved && b.restricted == other.restricted && b.heldBack == other.heldBack &&
		b.estimate == other.estimate && slices.Equal(b.defaults, other.defaults)
}

// attemptRunner is the jobs of one attempt that no key names, on one runner.
type attemptRunner struct {
	attempt int
	runner  string
}

// unnamedBases returns the basis of the jobs that no key names. It narrows as other jobs claim their keys.
func (m *runMatcher) unnamedBases() map[attemptRunner]basis {
	bases := map[attemptRunner]basis{}
	for number, evidence := range m.evidence.Attempts {
		for runner := range evidence.Unnamed {
			bases[attemptRunner{attempt: number, runner: runner}] = basisOf(m.unclaimed(m.targetsOf(number).byRunner[runner]), true)
		}
	}
	return bases
}

// withReport returns the job with one more report merged in, and the runner that the report names.
// A finished job keeps its runner, since an own runner may have been removed since.
func (j Job) withReport(report JobReport, workflowName string, catalog *runners.Catalog) Job {
	before := j.Report
	j.ID = report.jobID()
	j.Report = before.merge(report)
	j.Workflow.Name = max(j.Workflow.Name, workflowName)
	if before.Stage != Completed {
		j.Legacy = j.Legacy && j.Report == before
	}
	if j.Report.Label != before.Label || j.Report.Stage != before.Stage {
		runner, _ := catalog.Find(j.Report.Label)
		j.Provider = runner.Provider
		j.Runner = runner.Key()
	}
	return j
}

// derive returns a reported job as its run's decisions and evidence make it. A moved job's saving is left for later, since
// it depends on earlier runs.
func (m *runMatcher) derive(job, stored Job, catalog *runners.Catalog) Job {
	job.Workflow.Path = m.run.workflowPath()
	if job.isFrozen() {
		return job
	}

	report := job.Report
	match := m.match(job)
	derived := Job{
		Run:       m.run.RunKey,
		ID:        job.ID,
		Report:    report,
		Workflow:  job.Workflow,
		Group:     match.group,
		Provider:  job.Provider,
		Runner:    job.Runner,
		At:        cmp.Or(report.Started, report.Created, time.UnixMilli(0).UTC()),
		Duplicate: job.Duplicate,
	}
	if derived.Duplicate {
		return derived
	}

	b := basisOf(match.targets, match.followed)
	switch {
	case match.routingJobOf != nil:
		derived.DecisionID = match.routingJobOf.ID
		derived.IsRouting = true
	case b.decision != nil:
		derived.DecisionID = b.decision.ID
		derived.Default = b.defaults[0]
		derived.Restricted = b.restricted
	}
	derived.Circumstance = m.run.circumstanceOf(derived, b)

	switch {
	case b.moved:
		m.countAgainstProvider(&derived, b.decision)
	case match.unlisted != nil:
		m.countAgainstProvider(&derived, match.unlisted.decision)
		derived.Reserved = pricing.Money(derived.Concurrent) * *match.unlisted.Cost
	}

	switch {
	case report.Ran():
		derived.price(b, stored, catalog)
	case report.Stage == Completed:
	case !m.run.isOverFor(derived) && report.Attempt > m.run.RescuedAttempt:
		derived.Totals = b.estimate
	case report.started():
		// The run is over or cancelled, and the job's end has not been reported. It did cost something, but it may have failed.
		derived.Totals = b.estimate
		derived.Saved = min(b.estimate.Saved, 0)
	default:
		// The run is over or cancelled, and nothing shows that the job ever had a runner.
		derived.Concurrent = 0
		derived.Moved = 0
		derived.RoutedAt = time.Time{}
	}
	return derived
}

func (r Run) circumstanceOf(job Job, b basis) Circumstance {
	// Counting from the rescued attempt, that one is 0 and its re-run is 1.
	attempt := job.Report.RanInAttempt() - r.RescuedAttempt
	isRescued := r.RescuedAttempt > 0 && !job.IsRouting
	switch {
	case isRescued && attempt == 0 && job.Report.cancelled() && job.Report.Ran():
		return CutShortByRescue
	case isRescued && attempt == 1:
		return RestartedByRescue
	case b.heldBack:
		return KeptByRollout
	default:
		return ""
	}
}

// countAgainstProvider sets what a moved job counts as against its provider's limits, and whether it shows a stall.
func (m *runMatcher) countAgainstProvider(job *Job, d *Decision) {
	report := job.Report
	if m.isWaiting(*job) {
		job.WaitingSince = report.Created
	}
	if report.neverRan() {
		return
	}

	job.RoutedAt = d.At
	job.Moved = 1
	// Re-running failed jobs asks for no new decision, and may be done days after the first.
	if report.RanInAttempt() > d.RunAttempt && report.Created.After(d.At) {
		job.RoutedAt = report.Created
	}
	if report.Stage != Completed && !m.run.isOverFor(*job) {
		job.Concurrent = 1
	}
}

// isWaiting reports whether a job is waiting for a runner, or ended after a long wait without getting one.
func (m *runMatcher) isWaiting(job Job) bool {
	report := job.Report
	switch {
	case report.started() || report.mayHaveAwaitedApproval() || report.skipped():
		return false
	case report.Stage == Completed:
		return report.Completed.Sub(report.Created) >= StallAfter
	default:
		return !m.run.isOverFor(job)
	}
}
