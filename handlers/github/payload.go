package github

import (
	"bytes"
	"net/url"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/routing"
)

// The events that are read. Any other is acknowledged and ignored.
const (
	eventJob = "workflow_job"
	eventRun = "workflow_run"
)

// payload is the part of a delivery's body that is used.
type payload struct {
	Action     string       `json:"action"`
	Repository repository   `json:"repository"`
	Job        *workflowJob `json:"workflow_job"`
	Run        *workflowRun `json:"workflow_run"`
}

type repository struct {
	ID       int64  `json:"id"`
	FullName string `json:"full_name"`
	Private  *bool  `json:"private"`
}

type workflowJob struct {
	ID           int64     `json:"id"`
	RunID        int64     `json:"run_id"`
	RunAttempt   int       `json:"run_attempt"`
	Name         string    `json:"name"`
	WorkflowName string    `json:"workflow_name"`
	HeadSHA      string    `json:"head_sha"`
	HeadBranch   string    `json:"head_branch"`
	Labels       []string  `json:"labels"`
	Status       string    `json:"status"`
	Conclusion   string    `json:"conclusion"`
	RunnerName   string    `json:"runner_name"`
	RunnerGroup  string    `json:"runner_group_name"`
	CreatedAt    time.Time `json:"created_at"`
	StartedAt    time.Time `json:"started_at"`
	CompletedAt  time.Time `json:"completed_at"`
}

type workflowRun struct {
	ID         int64     `json:"id"`
	RunAttempt int       `json:"run_attempt"`
	Path       string    `json:"path"`
	UpdatedAt  time.Time `json:"updated_at"`
}

// stageByAction gives routing.Unreported for any other action, and the domain ignores such a job.
var stageByAction = map[string]routing.Stage{
	"queued":      routing.Queued,
	"waiting":     routing.Queued,
	"in_progress": routing.InProgress,
	"completed":   routing.Completed,
}

// ParseDelivery translates a delivery, given its X-GitHub-Event header and its body.
func ParseDelivery(eventName string, body []byte) (routing.Event, error) {
	eventName = domain.Normalize(eventName)
	event := routing.Event{Delivery: &routing.Delivery{EventName: eventName}}
	if eventName != eventJob && eventName != eventRun {
		return event, nil
	}

	var p payload
	if err := domain.DecodeJSON(unwrapForm(body), &p); err != nil {
		return routing.Event{}, err
	}

	event.Repository = p.Repository.FullName
	event.RepositoryID = p.Repository.ID
	event.Private = p.Repository.Private
	switch {
	case eventName == eventJob && p.Job != nil:
		event.RunID = p.Job.RunID
		event.Job = p.Job.toEvent(p.Action)
	case eventName == eventRun && p.Run != nil:
		event.RunID = p.Run.ID
		event.Run = &routing.RunEvent{
			Attempt:      p.Run.RunAttempt,
			WorkflowPath: p.Run.Path,
			Completed:    p.Action == "completed",
			Updated:      p.Run.UpdatedAt,
		}
	}
	return event, nil
}

func (j workflowJob) toEvent(action string) *routing.JobEvent {
	return &routing.JobEvent{
		ID:           j.ID,
		Attempt:      j.RunAttempt,
		Name:         j.Name,
		WorkflowName: j.WorkflowName,
		Commit:       j.HeadSHA,
		Branch:       j.HeadBranch,
		Labels:       j.Labels,
		RunnerName:   j.RunnerName,
		RunnerGroup:  j.RunnerGroup,
		Stage:        stageByAction[action],
		Gated:        action == "waiting" || j.Status == "waiting",
		Conclusion:   j.Conclusion,
		Created:      j.CreatedAt,
		Started:      j.StartedAt,
		Completed:    j.CompletedAt,
	}
}

// unwrapForm returns the JSON in a body. A new webhook sends it form-encoded unless its owner chooses otherwise.
func unwrapForm(body []byte) []byte {
	if !bytes.HasPrefix(body, []byte("payload=")) {
		return body
	}
	form, _ := url.ParseQuery(string(body)) // a malformed form is then refused as invalid JSON
	return []byte(form.Get("payload"))
}
