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
	// ViewUrgently and UpdateUrgently are for what a workflow waits on. They do not queue behind reports or bulk work.
	ViewUrgently(ctx context.Context, orgID string, read func(Reader) error) error
	UpdateUrgently(ctx context.Context, orgID string, change func(Tx) error) error
	// Checkpoint does now, beside other writes, the upkeep that many updates would otherwise leave for some later one to wait for.
	Checkpoint(ctx context.Context) error
	// Waits returns, in milliseconds, the Wait of each job that has started on a runner since a time. It is urgent too.
	Waits(ctx context.Context, orgID, runner string, since time.Time) ([]int64, error)
	// RunsWithStalePlacements returns runs that have reported a job, and that have a placeholder, or an unfinished job
	// with a saving, from a period. It ignores Legacy jobs.
	RunsWithStalePlacements(ctx context.Context, placed domain.Period, limit int) ([]OrgRun, error)
}

// Reader reads what a decision is based on.
type Reader interface {
	WorkflowFileReader
	repositories.Reader
	settings.ConfigReader
	settings.JobSettingsReader
	HistoryReader
	Usage(ctx context.Context, since UsageWindows) (map[string]Usage, error)
	Trials(ctx context.Context, level settings.Level) (map[Trial]time.Time, error)
	// WaitingJobs returns the jobs whose WaitingSince is within a period, by repository and provider.
	WaitingJobs(ctx context.Context, within domain.Period) ([]WaitingJobs, error)
	// RunningJobName returns the display name of the run's unfinished job on a runner, or "" if there is none.
	RunningJobName(ctx context.Context, run RunKey, runnerName string) (string, error)
	// LatestDecisions returns the decisions of a workflow's latest routed run, without their candidates.
	LatestDecisions(ctx context.Context, workflow settings.Level) ([]Decision, error)
}

// Tx stores one organization's decisions and events.
type Tx interface {
	Reader
	repositories.Tx
	runners.Reader
	RunWriter
	JobWriter
	RepricingWriter
	// Horizon returns how far jobs have been purged.
	Horizon(ctx context.Context) (domain.Horizon, error)
	// AddDecision also does TouchLevel for the decision's level, and records its Trials.
	AddDecision(ctx context.Context, decision Decision) error
	// TouchLevel remembers that a level exists.
	TouchLevel(ctx context.Context, level settings.Level) error
	// TouchWebhook updates the webhook's status with a delivery.
	TouchWebhook(ctx context.Context, event string, at time.Time, reportedJob bool) error
}

// RunReader reads the jobs of workflow runs.
type RunReader interface {
	// RunJobs returns all of a run's jobs, placeholders included.
	RunJobs(ctx context.Context, key RunKey) ([]Job, error)
}

// RunWriter changes runs, and reads as little of them as an update needs.
type RunWriter interface {
	RunReader
	// Run returns a run, whose decisions lack their candidates. A run that is not stored has only its key.
	Run(ctx context.Context, key RunKey) (Run, error)
	// SaveRun stores all of a run but its decisions.
	SaveRun(ctx context.Context, run Run) error
	Jobs(ctx context.Context, key RunKey, ids []string) ([]Job, error)
	// UnfinishedJobs returns the jobs that are queued or in progress.
	UnfinishedJobs(ctx context.Context, key RunKey) ([]Job, error)
	JobsOfExecution(ctx context.Context, key RunKey, execution Execution) ([]Job, error)
}

// HistoryReader reads job histories.
//
// A job's reports may lack its workflow's path. Two workflows are therefore taken for the same one if their paths are equal
// or, where either path is unknown, unless their names are known to differ.
type HistoryReader interface {
	// Histories returns a workflow's most recently updated histories.
	Histories(ctx context.Context, repository string, workflow Workflow) ([]History, error)
	// WorkflowsWithFailures returns the workflows that have a history whose FailedAt is after a time, the latest first.
	WorkflowsWithFailures(ctx context.Context, since time.Time, limit int) ([]RepositoryWorkflow, error)
	// WorkflowsWithAmbiguousJobs does the same for AmbiguousAt, at a level or below it.
	WorkflowsWithAmbiguousJobs(ctx context.Context, level settings.Level, since time.Time, limit int) ([]RepositoryWorkflow, error)
}

// HistoryWriter changes job histories.
type HistoryWriter interface {
	// History returns the history that is kept under the Key of a job's workflow. One that is not stored is empty.
	History(ctx context.Context, job JobOnRunner) (History, error)
	// SaveHistories adds or replaces each history, and deletes those that have no results.
	SaveHistories(ctx context.Context, histories []*History) error
}

// SuccessReader reads the successes that savings are measured against. It compares workflows as a HistoryReader does.
type SuccessReader interface {
	// Successes returns a job's latest successes that had ended by a time, newest first.
	Successes(ctx context.Context, job JobOnRunner, endedBy time.Time, limit int) ([]Success, error)
}

// AccessWriter records where jobs have run. Each method moves times forward, and never back.
type AccessWriter interface {
	TouchLabels(ctx context.Context, uses []LabelUse) error
	TouchProviders(ctx context.Context, starts []ProviderStart) error
}

// JobWriter stores jobs and everything that is derived from them.
type JobWriter interface {
	HistoryWriter
	SuccessReader
	AccessWriter
	// ApplyJobChanges stores jobs, and updates the rollups to match.
	ApplyJobChanges(ctx context.Context, changes []JobChange) error
	// MovedJobsAfter returns the finished, moved jobs of the same name that a success which ended at a time can be among the
	// last few successes of, newest first. It leaves out Legacy jobs, and those on the same runner that were not cancelled.
	MovedJobsAfter(ctx context.Context, success JobOnRunner, ended time.Time, few int) ([]Job, error)
}

// RepricingWriter keeps the progress of repricings.
type RepricingWriter interface {
	// Repricing returns a label's unfinished repricing, or nil.
	Repricing(ctx context.Context, label string) (*Repricing, error)
	SaveRepricing(ctx context.Context, repricing Repricing) error
	DeleteRepricing(ctx context.Context, label string) error
	// JobsToReprice returns the jobs after a repricing's cursor that have no price or count from its Since onward, oldest first.
	JobsToReprice(ctx context.Context, repricing Repricing, limit int) ([]Job, error)
}
