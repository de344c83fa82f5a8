package connection

import (
	"context"
	"time"

	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

// Store keeps each organization's connection, and how far its import has got.
type Store interface {
	View(ctx context.Context, orgID string, read func(Reader) error) error
	// Update runs change in a transaction that excludes the organization's other CI writes. It may run change again.
	Update(ctx context.Context, orgID string, change func(Tx) error) error

	ClaimReader
	// HasConnections reports whether any organization is connected to a GitHub.
	HasConnections(ctx context.Context, apiURL string) (bool, error)
}

// Reader reads one organization's connection.
type Reader interface {
	Connection(ctx context.Context) (c Connection, found bool, err error)
	PendingApp(ctx context.Context) (app PendingApp, found bool, err error)
	AppReader
	ClaimReader
	// HasJobsButNoWebhook reports whether GitHub has reported jobs in the past, and the organization has no plain webhook.
	HasJobsButNoWebhook(ctx context.Context) (bool, error)
	routing.WorkflowFileReader

	// These include repositories that are gone, which the methods after them leave out.

	TrackedRepositories(ctx context.Context) ([]TrackedRepository, error)
	TrackedRepository(ctx context.Context, id int64) (TrackedRepository, error)
	// GoneRepositories returns, by name, those that are no longer listed and had a run after some time.
	GoneRepositories(ctx context.Context, activeAfter time.Time) ([]TrackedRepository, error)

	// RepositoriesToPoll returns those that are due, the longest overdue first and then the most recently pushed to.
	RepositoriesToPoll(ctx context.Context, now time.Time, limit int) ([]TrackedRepository, error)

	// These leave out repositories that have a problem, and their runs.

	HasUnpolledRepository(ctx context.Context) (bool, error)
	// RepositoryToScan returns the one whose unlisted windows end last, if that is after some time.
	RepositoryToScan(ctx context.Context, after time.Time) (r TrackedRepository, found bool, err error)
	// UnreadRuns returns the due runs that have never been read, newest first.
	UnreadRuns(ctx context.Context, now, createdAfter time.Time, limit int) ([]TrackedRun, error)
	// RunsToFollow returns the other due runs, newest first.
	RunsToFollow(ctx context.Context, now time.Time, limit int) ([]TrackedRun, error)

	// NextDue returns when the next poll or run is due, or the zero time if none ever is.
	NextDue(ctx context.Context) (time.Time, error)
	Tally(ctx context.Context) (Tally, error)
	// IncompleteRepositories returns, by name, those that are skipped or have a run that is.
	IncompleteRepositories(ctx context.Context, limit int) ([]TrackedRepository, error)
	// HasImportSince reports whether a repository that is neither imported nor skipped may have unread runs from some time on.
	HasImportSince(ctx context.Context, since time.Time) (bool, error)
}

// Tx changes one organization's connection.
type Tx interface {
	Reader
	AppWriter
	ClaimWriter
	repositories.Tx
	SaveConnection(ctx context.Context, c Connection) error
	DeleteConnection(ctx context.Context) error
	SavePendingApp(ctx context.Context, app PendingApp) error
	DeletePendingApp(ctx context.Context) error
	// ForgetImport drops what Sync knows of repositories and runs. Their jobs stay.
	ForgetImport(ctx context.Context) error
	// RetrySkipped makes due the repositories and runs that could not be read. A denied workflow file is read again with its next run.
	RetrySkipped(ctx context.Context) error
	// EnqueueSync makes the organization's SyncTask due at once.
	EnqueueSync(ctx context.Context) error

	SaveTrackedRepositories(ctx context.Context, repositories ...TrackedRepository) error
	// MarkImported marks each repository that has been polled, and has no window to list and no run to wait for.
	MarkImported(ctx context.Context) error
	// NoteRuns makes due those of some distinct runs that are new or have changed.
	NoteRuns(ctx context.Context, repositoryID int64, runs []Run, now time.Time) error
	SaveTrackedRuns(ctx context.Context, runs []TrackedRun) error
	// ForgetRuns drops some of the runs that were created before a time and are no longer due.
	ForgetRuns(ctx context.Context, repositoryID int64, before time.Time) error
	SaveWorkflowFile(ctx context.Context, workflow settings.Level, file routing.WorkflowFile) error
}
