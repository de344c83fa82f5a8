package rollout

import (
	"context"

	"autopilot/domain/ci/connection"
)

// GitHub opens pull requests. What it refuses, or fails to answer, comes back as a *connection.Problem.
type GitHub interface {
	// Repository calls nothing yet.
	Repository(c connection.Connection, name string) Repository
}

// Repository is one repository on GitHub.
type Repository interface {
	// DefaultBranch returns that branch as it is now.
	DefaultBranch(ctx context.Context) (Branch, error)
	Branch(ctx context.Context, name string) (b Branch, found bool, err error)
	CreateBranch(ctx context.Context, b Branch) error
	File(ctx context.Context, commit, path string) (f File, found bool, err error)
	// Commit gives a file new text on a branch, unless the file has changed there.
	Commit(ctx context.Context, branch string, f File, text, message string) error

	// FindPullRequest returns the open pull request from a branch, or nil.
	FindPullRequest(ctx context.Context, branch string) (*PullRequest, error)
	OpenPullRequest(ctx context.Context, branch, base string, description Description) (PullRequest, error)
}

// Branch is a branch and its latest commit.
type Branch struct {
	Name, Commit string
}

// File is a file at some commit.
type File struct {
	Path, Text string
	Hash       string // Git's, of its content
}

// PullRequest is one that is open on GitHub.
type PullRequest struct {
	Number int
	URL    string
}

// Description is the words of a pull request. Its Body is Markdown.
type Description struct {
	Title, Body string
}
