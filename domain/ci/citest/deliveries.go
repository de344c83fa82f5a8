// Package citest gives tests the deliveries that GitHub sends, and the labels that workflows use.
package citest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"
)

// Delivery is one call of the webhook.
type Delivery struct {
	Event string
	Body  []byte
}

// Run is one attempt of a workflow run.
type Run struct {
	Repository string
	Public     bool
	Path       string
	Workflow   string
	ID         int64
	Attempt    int

	RepositoryID int64     // left out if 0
	UpdatedAt    time.Time // left out if zero
	Commit       string    // left out if empty, with the Branch
	Branch       string
}

// Job is the whole life of a job. Each of its deliveries tells only what was known by then.
type Job struct {
	Run
	JobID      int64
	Name       string
	Labels     []string
	Conclusion string
	NoRunner   bool // none ever took it

	RunnerName  string // if empty, a name that no other job's runner has
	RunnerGroup string // left out if empty

	Created, Started, Completed time.Time
}

type object = map[string]any

func (r Run) delivery(event, action string, subject object) Delivery {
	subject["run_attempt"] = r.Attempt
	if r.Commit != "" {
		subject["head_sha"] = r.Commit
		subject["head_branch"] = r.Branch
	}
	repository := object{"full_name": r.Repository, "private": !r.Public}
	if r.RepositoryID != 0 {
		repository["id"] = r.RepositoryID
	}

	body, _ := json.Marshal(object{ // text, numbers and times cannot fail
		"action":     action,
		event:        subject,
		"repository": repository,
	})
	return Delivery{Event: event, Body: body}
}

// RunEvent is the workflow_run delivery with an action.
func (r Run) RunEvent(action string) Delivery {
	run := object{"id": r.ID, "name": r.Workflow, "path": r.Path}
	if !r.UpdatedAt.IsZero() {
		run["updated_at"] = r.UpdatedAt
	}
	return r.delivery("workflow_run", action, run)
}

// Event is the workflow_job delivery with an action.
func (j Job) Event(action string) Delivery {
	job := object{
		"id": j.JobID, "run_id": j.ID, "name": j.Name, "workflow_name": j.Workflow, "labels": j.Labels, "status": action,
		"created_at": j.Created, "started_at": j.Created, "completed_at": nil, "conclusion": nil, "runner_name": nil,
	}
	if !j.NoRunner && (action == "in_progress" || action == "completed") {
		job["started_at"] = j.Started
		job["runner_name"] = cmp.Or(j.RunnerName, fmt.Sprintf("runner-%d", j.JobID))
		if j.RunnerGroup != "" {
			job["runner_group_name"] = j.RunnerGroup
		}
	}
	if action == "completed" {
		job["conclusion"] = j.Conclusion
		if !j.Completed.IsZero() {
			job["completed_at"] = j.Completed
		}
	}
	return j.delivery("workflow_job", action, job)
}

// Life is the job's deliveries, in order.
func (j Job) Life() []Delivery {
	if j.NoRunner {
		return []Delivery{j.Event("queued"), j.Event("completed")}
	}
	return []Delivery{j.Event("queued"), j.Event("in_progress"), j.Event("completed")}
}
