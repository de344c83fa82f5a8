package ci

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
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
		i, r.Jobs = len(r.Jobs), append(r.Jobs, Job{ID: id})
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
			runner, _ := catalog.Find(report.Label)
			jobs = append(jobs, Job{
				Run: r.RunKey, ID: job.ID, Report: report, Workflow: Workflow{Path: path, Name: job.Workflow.Name}, Key: spellings(report.Name)[2],
				Provider: runner.Provider, Runner: runner.Key(), At: cmp.Or(report.Started, report.Created, time.UnixMilli(0).UTC()),
			})
		}
	}
	slices.SortFunc(jobs, func(a, b Job) int {
		return cmp.Or(cmp.Compare(a.Report.Attempt, b.Report.Attempt), cmp.Compare(a.Report.Name, b.Report.Name), cmp.Compare(a.Report.ID, b.Report.ID))
	})

	type execution struct {
		name               string
		started, completed time.Time
	}
	firstAttempt := map[execution]int{}
	for i, job := range jobs {
		if ran := (execution{job.Report.Name, job.Report.Started, job.Report.Completed}); job.Report.Stage == Completed {
			firstAttempt[ran] = cmp.Or(firstAttempt[ran], job.Report.Attempt)
			jobs[i].Repeat = firstAttempt[ran] < job.Report.Attempt
		}
	}
	return jobs
}

// place fills in what a job's decision says of it, and what it counts for against its provider's limits.
func (r Run) place(job *Job, t tie, catalog *Catalog) {
	if t.routing != nil {
		job.DecisionID = t.routing.ID
	}
	if t.slot == nil {
		return
	}
	job.DecisionID, job.Default = t.slot.decision.ID, catalog.keyOf(t.slot.Default)
	// A job that ran elsewhere did not follow the decision: the action gave up waiting for it, say.
	if !t.slot.Moved || job.Runner != t.slot.runner {
		return
	}
	report := job.Report
	job.RoutedAt, job.Moved = t.slot.decision.At, 1
	if report.Stage != Completed && report.Attempt > r.EndedAttempt {
		job.Holds = 1
	}
	gaveUp := report.Conclusion == "cancelled" && report.Completed.Sub(report.Created) >= stallAfter
	if !report.began() && !report.Gated && (job.Holds > 0 || gaveUp) {
		job.WaitingSince = report.Created
	}
}

// price costs a job: by its real run time once it has one, and until then by its placement's estimate.
func (j *Job) price(t tie, catalog *Catalog) {
	report := j.Report
	runner, _ := catalog.Find(report.Label)
	switch {
	case report.Stage != Completed && t.slot != nil:
		j.Figures = t.slot.estimate(1, j.Moved > 0)
	case report.Ran() && !j.Repeat:
		j.Figures = Figures{Jobs: 1, Routed: j.Moved, RunMS: report.runTime().Milliseconds(), Cost: runner.cost(report.runTime(), report.Public)}
		switch {
		case !runner.Priced():
			j.Unpriced = 1
		case t.routing != nil:
			j.Overhead, j.Saved = j.Cost, -j.Cost
		case j.Moved > 0:
			// A job that failed early would have failed early on its default too, so only a success is set against a median.
			j.compare(report.runTime(), catalog)
			j.Provisional = report.passed()
		}
	}
}

// compare sets a moved job's saving against a run of the given length on its default.
func (j *Job) compare(onDefault time.Duration, catalog *Catalog) {
	if usual, _ := catalog.Find(j.Default); usual.Priced() {
		j.Saved = usual.cost(onDefault, j.Report.Public) - j.Cost
	}
}

// estimate returns the figures of jobs that follow the placement, or that stay on its default.
func (p Placement) estimate(jobs int64, moved bool) Figures {
	times := pricing.Money(jobs)
	switch {
	case p.DefaultCost == nil:
		return Figures{Jobs: jobs, Unpriced: jobs}
	case moved:
		return Figures{Jobs: jobs, Routed: jobs, Cost: times * *p.Cost, Saved: times * (*p.DefaultCost - *p.Cost)}
	default:
		return Figures{Jobs: jobs, Cost: times * *p.DefaultCost}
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
			reported[question{t.slot.decision.RunAttempt, t.slot.Name, t.slot.Default}] = true
		}
	}
	for i, d := range r.Decisions {
		if slices.ContainsFunc(r.Decisions[i+1:], func(later Decision) bool { return later.Fingerprint == d.Fingerprint }) {
			continue
		}
		for _, p := range d.Placed() {
			if reported[question{d.RunAttempt, p.Name, p.Default}] {
				continue
			}
			job := Job{
				Run: r.RunKey, ID: d.ID + "/" + p.Name, Workflow: Workflow{Path: r.path(), Name: d.Workflow}, Key: domain.Fold(p.Name),
				Provider: p.Provider, Runner: catalog.keyOf(p.Runner), At: d.At, DecisionID: d.ID, Figures: p.estimate(p.Count, p.Moved),
			}
			if p.Moved {
				job.RoutedAt, job.Moved = d.At, p.Count
			}
			if d.RunAttempt > r.EndedAttempt {
				job.Holds = job.Moved
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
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
