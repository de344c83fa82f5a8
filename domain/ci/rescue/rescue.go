// Package rescue restarts, on its defaults, a run whose moved job is left waiting by a stalled provider.
//
// Service.Find notes each such attempt of a run as a Rescue. One task for each organization, Service.Advance, then takes
// its rescues through their states a step at a time:
//
//	Checking ──▶ Cancelled ──▶ Rescued
//	   │             └───────▶ Abandoned
//	   └───────▶ Declined or Unneeded
//
// A call that changes a run is stored as an intention before it is made. After a crash, or an answer that was lost, the
// next step reads from GitHub what became of it.
package rescue

import (
	"time"

	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

// State is how far a rescue has got. The values are stored, and are part of the JSON API.
type State string

// The states. The first two have a next step.
const (
	Checking  State = "checking"
	Cancelled State = "cancelled" // and is to be re-run
	Rescued   State = "rescued"
	Declined  State = "declined"  // the run was left as it was
	Abandoned State = "abandoned" // the run was cancelled, or may have been, and was not re-run
	Unneeded  State = "unneeded"  // the wait ended by itself or by someone's hand, so nobody is told
)

// Cause is why a rescue ended as it did. The values are stored, and are part of the JSON API.
type Cause string

// The causes. A rescue that went as planned has none.
const (
	Release            Cause = "release"
	MergeQueue         Cause = "merge_queue"
	AlreadyRescued     Cause = "already_rescued"
	WorkflowUnreadable Cause = "workflow_unreadable"
	UsesEnvironment    Cause = "uses_environment"
	NewerRun           Cause = "newer_run"
	JobStarted         Cause = "job_started"
	NoConnection       Cause = "no_connection"
	NoWriteAccess      Cause = "no_write_access"
	GitHubFailed       Cause = "github_failed"
	Wedged             Cause = "wedged"
	CancelUnconfirmed  Cause = "cancel_unconfirmed"
	RerunByOther       Cause = "rerun_by_other"
)

// IsAboutAccess reports whether the cause lies in the organization's connection, and so holds for all of its runs.
func (c Cause) IsAboutAccess() bool {
	return c == NoConnection || c == NoWriteAccess
}

// Rescue is one stalled attempt of a run, and what was done about it. It is stored as this JSON.
type Rescue struct {
	ID string `json:"id"`
	// Version rises with each save, so that a server that has lost its task cannot act on what it read before.
	Version int64          `json:"-"`
	Run     routing.RunKey `json:"-"`
	Attempt int            `json:"attempt"`

	// These describe the job that has waited longest.
	DecisionID   string    `json:"decision_id"`
	WorkflowPath string    `json:"workflow_path"`
	Job          string    `json:"job"`
	Provider     string    `json:"provider"`
	QueuedAt     time.Time `json:"queued_at"`
	// Waiting holds GitHub's id of each job that was found waiting.
	Waiting []int64 `json:"waiting"`

	State State `json:"state"`
	Cause Cause `json:"cause,omitempty"`
	// Problem is what GitHub last refused, for the cause GitHubFailed.
	Problem *connection.Problem `json:"problem,omitempty"`
	// Started names the first few jobs that had started, apart from routing jobs.
	Started []string `json:"started,omitempty"`

	FoundAt time.Time `json:"found_at"`
	// CancelAt and RerunAt are when the last such call that may have acted was sent.
	CancelAt time.Time `json:"cancel_at,omitzero"`
	ForcedAt time.Time `json:"forced_at,omitzero"`
	RerunAt  time.Time `json:"rerun_at,omitzero"`
	EndedAt  time.Time `json:"ended_at,omitzero"`

	DueAt time.Time `json:"due_at,omitzero"`
	// Failures counts the steps in a row that GitHub has failed, since FailingSince.
	Failures     int       `json:"failures,omitempty"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	// LimitedUntil is when GitHub's rate limit allows another call, for any of the organization's rescues.
	LimitedUntil time.Time `json:"limited_until,omitzero"`
}

// Level returns the run's workflow.
func (r Rescue) Level() settings.Level {
	return settings.Level{Repository: r.Run.Repository, WorkflowPath: r.WorkflowPath}
}

// Rescues is the rescues of some runs.
type Rescues []Rescue

// Of returns the rescue of the latest attempt that a decision placed jobs for, or nil if it had none.
func (rs Rescues) Of(d routing.Decision) (latest *Rescue) {
	for i, r := range rs {
		applies := r.Run == d.RunKey() && r.State != Unneeded && (r.Attempt == d.RunAttempt || r.DecisionID == d.ID)
		if applies && (latest == nil || r.Attempt > latest.Attempt) {
			latest = &rs[i]
		}
	}
	return latest
}
