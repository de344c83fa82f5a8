package routing

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

// Store keeps each organization's decisions, jobs and job histories.
type Store interface {
	View(ctx context.Context, orgID string, read func(Reader) error) error
	// Update runs change in a transaction that excludes the organization's other CI writes, on any server.
	// It may run change again.
	Update(ctx context.Context, orgID string, change func(Tx) error) error
	// Waits returns, in milliseconds, the Wait of each job that has started on a runner since a time.
	Waits(ctx context.Context, orgID, runner string, since time.Time) ([]int64, error)
}

// Reader reads what a decision is based on.
type Reader interface {
	settings.ConfigReader
	HistoryReader
	Usage(ctx context.Context, since UsageWindows) (map[string]Usage, error)
	// WaitingSince returns each provider's latest Job.WaitingSince within a period.
	WaitingSince(ctx context.Context, within domain.Period) (map[string]time.Time, error)
}

// Tx stores one organization's decisions and events.
type Tx interface {
	Reader
	repositories.Tx
	runners.Reader
	RunReader
	JobWriter
	// AddDecision also does TouchLevel for the decision's level.
	AddDecision(ctx context.Context, decision Decision) error
	// SaveRun stores the run's WorkflowPath and EndedAttempt.
	SaveRun(ctx context.Context, run Run) error
	// TouchLevel remembers that a level exists.
	TouchLevel(ctx context.Context, level settings.Level) error
	// TouchWebhook updates the webhook's status with a delivery.
	TouchWebhook(ctx context.Context, event string, at time.Time, reportedJob bool) error
}

// RunReader reads workflow runs.
type RunReader interface {
	// Run returns a run, whose decisions lack their candidates. A run that is not stored has only its key.
	Run(ctx context.Context, key RunKey) (Run, error)
}

// HistoryReader reads job histories.
type HistoryReader interface {
	// Histories returns the histories of the jobs with the given keys, in every workflow of a repository.
	Histories(ctx context.Context, repository string, jobs []string) ([]History, error)
	// FailingHistories returns the histories whose FailingUntil is after now.
	FailingHistories(ctx context.Context, now time.Time) ([]History, error)
}

// HistoryWriter changes job histories.
type HistoryWriter interface {
	HistoryReader
	// SaveHistories adds or replaces each history, and deletes those that are empty.
	SaveHistories(ctx context.Context, histories []*History) error
}

// JobWriter stores jobs and everything that is derived from them.
type JobWriter interface {
	HistoryWriter
	// ApplyJobChanges stores jobs, and updates the rollups to match.
	ApplyJobChanges(ctx context.Context, changes []JobChange) error
	// ProvisionalJobs returns the runs of a history's job that have a provisional saving and one of the given defaults.
	ProvisionalJobs(ctx context.Context, history History, defaults []string, since time.Time) ([]Job, error)
	// TouchLabels moves each label's times forward, and never back.
	TouchLabels(ctx context.Context, labels []settings.SeenLabel) error
}
