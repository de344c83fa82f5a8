package rescue

import (
	"context"
	"errors"
	"time"

	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/routing"
)

// ErrRefused is GitHub's answer that a run cannot be cancelled in the state that it is in.
var ErrRefused = errors.New("rescue: GitHub will not cancel the run as it stands")

// GitHub is the API of one GitHub.
type GitHub interface {
	// OpenRun calls nothing yet.
	OpenRun(c connection.Connection, run routing.RunKey) RunAPI
}

// RunAPI reads and changes one run. What GitHub refuses, or fails to answer, comes back as a *connection.Problem.
// A change that fails as connection.Unreachable may have been made all the same.
type RunAPI interface {
	Run(ctx context.Context) (Run, error)
	// Jobs returns the jobs of every attempt.
	Jobs(ctx context.Context) ([]routing.JobEvent, error)
	// HasNewerRun reports whether the run's workflow has a later run on the same branch.
	HasNewerRun(ctx context.Context, run Run) (bool, error)
	// IsOnlyBranch reports whether a name is that of a branch of the run's repository, and of no tag.
	IsOnlyBranch(ctx context.Context, name string) (bool, error)
	// Workflow returns the zero value for a file that is not a workflow.
	Workflow(ctx context.Context, file File) (Workflow, error)

	// Cancel may fail with ErrRefused. With force, it also ends the jobs that outlive a cancellation.
	Cancel(ctx context.Context, force bool) error
	// Rerun starts every job again.
	Rerun(ctx context.Context) error
}

// Run is a workflow run in its latest attempt.
type Run struct {
	ID         int64
	Attempt    int
	WorkflowID int64
	Path       string
	Event      string
	Commit     string
	// Branch is a tag's name for a run on a tag, and nothing else in a run tells the two apart.
	Branch           string
	HeadRepositoryID int64
	BaseCommits      []string // of the pull requests that it is for
	// CalledCommits has the commit that the run uses for each reusable workflow, by the text that calls it.
	CalledCommits map[string]string
	Completed     bool
	Conclusion    string
	CreatedAt     time.Time
	UpdatedAt     time.Time
}

// File is a file at a commit, a branch or a tag.
type File struct {
	Repository string
	Path       string
	Ref        string // empty for the default branch
}

// Workflow is what a workflow's file says that bears on a rescue.
type Workflow struct {
	Jobs            int
	UsesEnvironment bool
	Calls           []string // each job's uses, as it is written
}

// isDenied reports whether GitHub took the credentials, but has no such thing for them.
func isDenied(err error) bool {
	kind := connection.KindOf(err)
	return kind == connection.NotFound || kind == connection.MissingPermission
}
