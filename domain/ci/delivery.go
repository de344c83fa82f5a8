package ci

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// The GitHub events that are read. Any other is acknowledged and ignored.
const (
	eventJob = "workflow_job"
	eventRun = "workflow_run"
)

// delivery is the part of GitHub's payloads that is used.
type delivery struct {
	Action     string `json:"action"`
	Repository struct {
		FullName string `json:"full_name"`
		Private  *bool  `json:"private"`
	} `json:"repository"`
	Job *struct {
		ID           int64     `json:"id"`
		RunID        int64     `json:"run_id"`
		RunAttempt   int       `json:"run_attempt"`
		Name         string    `json:"name"`
		WorkflowName string    `json:"workflow_name"`
		Labels       []string  `json:"labels"`
		Status       string    `json:"status"`
		Conclusion   string    `json:"conclusion"`
		RunnerName   string    `json:"runner_name"`
		CreatedAt    time.Time `json:"created_at"`
		StartedAt    time.Time `json:"started_at"`
		CompletedAt  time.Time `json:"completed_at"`
	} `json:"workflow_job"`
	Run *struct {
		ID         int64  `json:"id"`
		RunAttempt int    `json:"run_attempt"`
		Path       string `json:"path"`
	} `json:"workflow_run"`
}

var stages = map[string]Stage{"queued": Queued, "waiting": Queued, "in_progress": InProgress, "completed": Completed}

// runKey returns the run that the delivery is about, if it is about one.
func (d delivery) runKey(event string) (key RunKey, ok bool) {
	var id int64
	switch {
	case event == eventJob && d.Job != nil && d.Job.ID != 0 && stages[d.Action] != Unreported:
		id = d.Job.RunID
	case event == eventRun && d.Run != nil:
		id = d.Run.ID
	}
	key = RunKey{Repository: cleanRepository(domain.Normalize(d.Repository.FullName)), ID: strconv.FormatInt(id, 10)}
	return key, key.Repository != "" && id != 0
}

func (d delivery) report(catalog *Catalog) JobReport {
	job := d.Job
	report := JobReport{
		ID: job.ID, Attempt: max(job.RunAttempt, 1), Name: domain.Truncate(job.Name, maxNameBytes), Label: catalog.identify(job.Labels),
		Stage: stages[d.Action], Gated: d.Action == "waiting" || job.Status == "waiting", HadRunner: job.RunnerName != "",
		Public: d.Repository.Private != nil && !*d.Repository.Private, Created: asStored(job.CreatedAt),
	}
	// While a job is queued its started_at only repeats its created_at.
	if report.Stage >= InProgress {
		report.Started = asStored(job.StartedAt)
	}
	if report.Stage == Completed {
		report.Completed = asStored(job.CompletedAt)
		report.Conclusion = domain.Truncate(job.Conclusion, 32)
	}
	return report
}

// withRunEvent returns the run once it has taken in a workflow_run event.
func (d delivery) withRunEvent(run Run) Run {
	// GitHub's own workflows, such as Dependabot's, have paths that are no file.
	run.WorkflowPath = cmp.Or(cleanWorkflowPath(d.Run.Path), domain.Truncate(d.Run.Path, maxNameBytes), run.WorkflowPath)
	if d.Action == "completed" {
		run.EndedAttempt = max(run.EndedAttempt, d.Run.RunAttempt, 1)
	}
	return run
}

// stockLabels are those that GitHub gives every self-hosted runner of a kind.
var stockLabels = []string{"self-hosted", "linux", "macos", "windows", "x64", "arm", "arm64"}

// identify returns the one of a job's labels that says most of its machine.
func (c *Catalog) identify(labels []string) string {
	selfHosted := slices.ContainsFunc(labels, func(label string) bool { return domain.Normalize(label) == "self-hosted" })
	best := ""
	bestRank := 0
	for _, label := range labels {
		r, known := c.Find(domain.Truncate(label, pricing.MaxLabelBytes))
		rank := 1
		switch {
		case selfHosted && r.Provider == GitHub:
			continue // a machine of the team's own that borrows one of GitHub's labels
		case r.Own:
			rank = 4
		case known:
			rank = 3
		case !slices.Contains(stockLabels, r.Label):
			rank = 2
		}
		// Of labels that all fit, the last is by custom the most particular.
		if rank > bestRank || rank == bestRank && !known {
			best = domain.Normalize(r.Label)
			bestRank = rank
		}
	}
	return best
}

// asStored returns a time as it will come back from the store, so that the two compare equal.
func asStored(t time.Time) time.Time {
	return t.UTC().Truncate(time.Millisecond)
}
