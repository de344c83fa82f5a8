package routing

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/runners"
)

// RunKey names a workflow run.
type RunKey struct {
	Repository string
	ID         string
}

// Run is all that is known of a workflow run.
type Run struct {
	RunKey
	WorkflowPath string     // from a RunEvent
	EndedAttempt int        // the latest attempt that is known to be over
	Decisions    []Decision // oldest first
	Jobs         []Job
}

// withReport returns the run with one more job report merged in.
func (r Run) withReport(report JobReport, workflowName string) Run {
	r.Jobs = slices.Clone(r.Jobs)
	id := strconv.FormatInt(report.ID, 10)
	i := slices.IndexFunc(r.Jobs, func(j Job) bool { return j.ID == id })
	if i < 0 {
		i = len(r.Jobs)
		r.Jobs = append(r.Jobs, Job{ID: id})
	}
	r.Jobs[i].Report = r.Jobs[i].Report.merge(report)
	r.Jobs[i].Workflow.Name = max(r.Jobs[i].Workflow.Name, workflowName)
	return r
}

func (r Run) workflowPath() string {
	path := r.WorkflowPath
	for _, d := range r.Decisions {
		path = cmp.Or(d.WorkflowPath, path)
	}
	return path
}

// reconcile derives the run's jobs from its decisions and reports alone, so the order in which they arrived cannot matter.
// It also returns the jobs that each name stood for in this run.
func (r Run) reconcile(catalog *runners.Catalog) (jobs []Job, names map[string]LastRun) {
	jobs = r.reportedJobs(catalog)
	matches := matchJobs(jobs, r.Decisions, catalog)
	for i := range jobs {
		r.applyDecision(&jobs[i], matches[i], catalog)
		jobs[i].price(matches[i], catalog)
	}
	names = r.lastRunsByName(jobs, matches)
	return append(jobs, r.placeholderJobs(matches, catalog)...), names
}

// reportedJobs returns the jobs that GitHub has reported, in a fixed order, before any decision is applied to them.
func (r Run) reportedJobs(catalog *runners.Catalog) (jobs []Job) {
	path := r.workflowPath()
	for _, job := range r.Jobs {
		report := job.Report
		if report.Stage != Unreported {
			runner, known := catalog.Find(report.Label)
			if !known {
				runner.Provider = cmp.Or(job.Provider, runner.Provider) // it may be an own runner that has since been removed
			}
			jobs = append(jobs, Job{
				Run:      r.RunKey,
				ID:       job.ID,
				Report:   report,
				Workflow: Workflow{Path: path, Name: job.Workflow.Name},
				Key:      jobKey(report.Name),
				Provider: runner.Provider,
				Runner:   runner.Key(),
				At:       cmp.Or(report.Started, report.Created, time.UnixMilli(0).UTC()),
			})
		}
	}
	slices.SortFunc(jobs, func(a, b Job) int {
		return cmp.Or(
			cmp.Compare(a.Report.Attempt, b.Report.Attempt),
			cmp.Compare(a.Report.Name, b.Report.Name),
			cmp.Compare(a.Report.ID, b.Report.ID),
		)
	})
	markDuplicates(jobs)
	return jobs
}

// markDuplicates handles a job that several attempts report with the same start time. The first attempt that reports its end
// is counted, and the others are marked as duplicates.
func markDuplicates(jobs []Job) {
	type execution struct {
		name    string
		started time.Time
	}
	counted := map[execution]int{}
	for _, job := range jobs {
		if job.Report.Stage == Completed {
			key := execution{name: job.Report.Name, started: job.Report.Started}
			counted[key] = cmp.Or(counted[key], job.Report.Attempt)
		}
	}
	for i, job := range jobs {
		attempt, ended := counted[execution{name: job.Report.Name, started: job.Report.Started}]
		jobs[i].Duplicate = ended && attempt != job.Report.Attempt && !job.Report.Started.IsZero()
	}
}

// applyDecision copies to a job what its decision says of it, and sets how much it counts against its provider's limits.
func (r Run) applyDecision(job *Job, m match, catalog *runners.Catalog) {
	if m.routingJobOf != nil {
		job.DecisionID = m.routingJobOf.ID
	}
	if m.target == nil {
		return
	}
	job.DecisionID = m.target.decision.ID
	job.Default = catalog.KeyOf(m.target.Default)
	// A job that ran elsewhere did not follow the decision: for example, the action timed out and used the default.
	if !m.target.Moved || job.Runner != m.target.runner {
		return
	}
	report := job.Report
	job.RoutedAt = m.target.decision.At
	job.Moved = 1
	// Re-running failed jobs asks for no new decision, and may be done days after the first.
	if report.Attempt > m.target.decision.RunAttempt && report.Created.After(job.RoutedAt) {
		job.RoutedAt = report.Created
	}
	if report.Stage != Completed && report.Attempt > r.EndedAttempt {
		job.Concurrent = 1
	}
	gaveUp := report.Conclusion == "cancelled" && report.Completed.Sub(report.Created) >= stallAfter
	if !report.started() && !report.Gated && (job.Concurrent > 0 || gaveUp) {
		job.WaitingSince = report.Created
	}
}

// placeholderJobs returns a Job for each placement that has no reported job yet, unless a later decision replaced it.
func (r Run) placeholderJobs(matches []match, catalog *runners.Catalog) (jobs []Job) {
	type placementKey struct {
		attempt      int
		name         string
		defaultLabel string
	}
	reported := map[placementKey]bool{}
	for _, m := range matches {
		if m.target != nil {
			reported[placementKey{attempt: m.target.decision.RunAttempt, name: m.target.Name, defaultLabel: m.target.Default}] = true
		}
	}
	for i, d := range r.Decisions {
		if slices.ContainsFunc(r.Decisions[i+1:], func(later Decision) bool { return later.Fingerprint == d.Fingerprint }) {
			continue
		}
		for _, p := range d.JobPlacements() {
			if reported[placementKey{attempt: d.RunAttempt, name: p.Name, defaultLabel: p.Default}] {
				continue
			}
			job := Job{
				Run:        r.RunKey,
				ID:         d.ID + "/" + p.Name,
				Workflow:   Workflow{Path: r.workflowPath(), Name: d.Workflow},
				Key:        domain.Normalize(p.Name),
				Provider:   p.Provider,
				Runner:     catalog.KeyOf(p.Runner),
				At:         d.At,
				DecisionID: d.ID,
				Totals:     p.estimate(p.Count, p.Moved),
			}
			if p.Moved {
				job.RoutedAt = d.At
				job.Moved = p.Count
			}
			if d.RunAttempt > r.EndedAttempt {
				job.Concurrent = job.Moved
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
}
