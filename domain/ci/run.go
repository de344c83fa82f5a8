package ci

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"autopilot/domain"
)

// RunKey names a workflow run.
type RunKey struct {
	Repository string
	ID         string
}

// Run is all that is known of a workflow run.
type Run struct {
	RunKey
	WorkflowPath string     // from a workflow_run event
	EndedAttempt int        // the latest attempt that is known to be over
	Decisions    []Decision // oldest first
	Jobs         []Job
}

// withReport returns the run once it has taken in one more report.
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

func (r Run) path() string {
	path := r.WorkflowPath
	for _, d := range r.Decisions {
		path = cmp.Or(d.WorkflowPath, path)
	}
	return path
}

// settle works out the run's books from its decisions and reports alone, so the order in which they came cannot matter.
// It also returns what each name stood for in this run.
func (r Run) settle(catalog *Catalog) (jobs []Job, names map[string]LastRun) {
	jobs = r.reported(catalog)
	ties := join(jobs, r.Decisions, catalog)
	for i := range jobs {
		r.place(&jobs[i], ties[i], catalog)
		jobs[i].price(ties[i], catalog)
	}
	names = r.roll(jobs, ties)
	return append(jobs, r.unreported(ties, catalog)...), names
}

// reported returns the jobs that GitHub told of, in a fixed order, with nothing yet taken from a decision.
func (r Run) reported(catalog *Catalog) (jobs []Job) {
	path := r.path()
	for _, job := range r.Jobs {
		if report := job.Report; report.Stage != Unreported {
			runner, known := catalog.Find(report.Label)
			if !known {
				runner.Provider = cmp.Or(job.Provider, runner.Provider) // it may be an own runner that has since been removed
			}
			jobs = append(jobs, Job{
				Run: r.RunKey, ID: job.ID, Report: report, Workflow: Workflow{Path: path, Name: job.Workflow.Name}, Key: spellings(report.Name)[2],
				Provider: runner.Provider, Runner: runner.Key(), At: cmp.Or(report.Started, report.Created, time.UnixMilli(0).UTC()),
			})
		}
	}
	slices.SortFunc(jobs, func(a, b Job) int {
		return cmp.Or(cmp.Compare(a.Report.Attempt, b.Report.Attempt), cmp.Compare(a.Report.Name, b.Report.Name), cmp.Compare(a.Report.ID, b.Report.ID))
	})
	markRepeats(jobs)
	return jobs
}

// markRepeats leaves one report of each job that several attempts tell of: the first that says how it ended.
func markRepeats(jobs []Job) {
	type execution struct {
		name    string
		started time.Time
	}
	counted := map[execution]int{}
	for _, job := range jobs {
		if r := job.Report; r.Stage == Completed {
			counted[execution{name: r.Name, started: r.Started}] = cmp.Or(counted[execution{name: r.Name, started: r.Started}], r.Attempt)
		}
	}
	for i, job := range jobs {
		attempt, ended := counted[execution{name: job.Report.Name, started: job.Report.Started}]
		jobs[i].Repeat = ended && attempt != job.Report.Attempt && !job.Report.Started.IsZero()
	}
}

// place fills in what a job's decision says of it, and what it counts for against its provider's limits.
func (r Run) place(job *Job, t tie, catalog *Catalog) {
	if t.routing != nil {
		job.DecisionID = t.routing.ID
	}
	if t.slot == nil {
		return
	}
	job.DecisionID = t.slot.decision.ID
	job.Default = catalog.keyOf(t.slot.Default)
	// A job that ran elsewhere did not follow the decision: the action gave up waiting for it, say.
	if !t.slot.Moved || job.Runner != t.slot.runner {
		return
	}
	report := job.Report
	job.RoutedAt = t.slot.decision.At
	job.Moved = 1
	// Re-running failed jobs asks for no new decision, and may be done days after the first.
	if report.Attempt > t.slot.decision.RunAttempt && report.Created.After(job.RoutedAt) {
		job.RoutedAt = report.Created
	}
	if report.Stage != Completed && report.Attempt > r.EndedAttempt {
		job.Holds = 1
	}
	gaveUp := report.Conclusion == "cancelled" && report.Completed.Sub(report.Created) >= stallAfter
	if !report.began() && !report.Gated && (job.Holds > 0 || gaveUp) {
		job.WaitingSince = report.Created
	}
}

// unreported returns a line for each placement that no job has joined, and no later decision has taken the place of.
func (r Run) unreported(ties []tie, catalog *Catalog) (jobs []Job) {
	type question struct {
		attempt     int
		name, usual string
	}
	reported := map[question]bool{}
	for _, t := range ties {
		if t.slot != nil {
			reported[question{attempt: t.slot.decision.RunAttempt, name: t.slot.Name, usual: t.slot.Default}] = true
		}
	}
	for i, d := range r.Decisions {
		if slices.ContainsFunc(r.Decisions[i+1:], func(later Decision) bool { return later.Fingerprint == d.Fingerprint }) {
			continue
		}
		for _, p := range d.Placed() {
			if reported[question{attempt: d.RunAttempt, name: p.Name, usual: p.Default}] {
				continue
			}
			job := Job{
				Run: r.RunKey, ID: d.ID + "/" + p.Name, Workflow: Workflow{Path: r.path(), Name: d.Workflow}, Key: domain.Normalize(p.Name),
				Provider: p.Provider, Runner: catalog.keyOf(p.Runner), At: d.At, DecisionID: d.ID, Figures: p.estimate(p.Count, p.Moved),
			}
			if p.Moved {
				job.RoutedAt = d.At
				job.Moved = p.Count
			}
			if d.RunAttempt > r.EndedAttempt {
				job.Holds = job.Moved
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
}
