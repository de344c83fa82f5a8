package connection

import (
	"context"
	"time"

	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/runners"
)

// GitHub is the API of one GitHub. What it refuses, or fails to answer, comes back as a *Problem.
type GitHub interface {
	GitHubApps
	APIURL() string
	// VerifyToken checks that a token can list an owner's repositories, and returns that owner.
	VerifyToken(ctx context.Context, owner string, token Secret) (Account, error)
	// Open calls nothing yet.
	Open(c Connection) Source
}

// Source reads from GitHub with one connection's credentials, a call at a time. Its errors are those of GitHub.
type Source interface {
	// Ping makes the cheapest call that needs the credentials.
	Ping(ctx context.Context) error
	// Proof asks whether the credentials are those of someone who controls the owner. It means nothing if there is an error.
	Proof(ctx context.Context) (Proof, error)
	Repositories(ctx context.Context) (Listing, error)
	HostedRunners(ctx context.Context) ([]runners.HostedRunner, error)

	// LatestRuns returns a repository's newest runs, unless they are as they were when it returned version.
	LatestRuns(ctx context.Context, repository Repository, version string) (RunPage, error)
	// RunsIn returns every run that was created from some time to the window's end. That time is the window's start,
	// unless GitHub will not list so many at once.
	RunsIn(ctx context.Context, repository Repository, window Window) (runs []Run, from time.Time, err error)
	Run(ctx context.Context, repository Repository, runID int64) (Run, error)
	// Jobs returns the jobs of all of a run's attempts.
	Jobs(ctx context.Context, repository Repository, runID int64) ([]routing.JobEvent, error)
	// WorkflowJobs reads a workflow's file on the default branch. A file that makes no sense has no jobs.
	WorkflowJobs(ctx context.Context, repository Repository, path string) (jobname.File, error)

	// Pause returns a *Problem if the last answer showed that no more of the rate limit should be used for now.
	Pause() error
	// TokenExpiry returns when the answers so far say that a user's token expires, or the zero time.
	TokenExpiry() time.Time
}

// Listing is the repositories of a connection's owner, and what GitHub told of the connection while it listed them.
type Listing struct {
	Repositories   []Repository
	Login          string // the owner's present one
	InstallationID int64  // an App's present one
	LacksScope     bool   // the token is a classic one that cannot see private repositories
	LacksSSO       bool   // GitHub left some out, because the token is not authorized for single sign-on
}

// Repository is a repository as GitHub lists it.
type Repository struct {
	ID       int64
	Name     string // with its owner
	Host     string // as its deliveries name it; empty if that is not certain
	Private  bool
	Archived bool
	PushedAt time.Time
}

// Run is a workflow run as GitHub lists it, in its latest attempt.
type Run struct {
	ID           int64
	Attempt      int
	WorkflowPath string
	Completed    bool
	CreatedAt    time.Time // of its first attempt
	UpdatedAt    time.Time
}

// RunPage is a repository's newest runs.
type RunPage struct {
	Unchanged bool // nothing else is set
	Runs      []Run
	HasOlder  bool
	Version   string
}
