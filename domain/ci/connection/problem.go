package connection

import (
	"errors"
	"time"
)

// ProblemKind says why GitHub could not be read. The values are stored, and are part of the JSON API.
type ProblemKind string

// The kinds of problem.
const (
	RateLimited           ProblemKind = "rate_limited"
	Unreachable           ProblemKind = "unreachable"
	TokenRefused          ProblemKind = "token_refused"
	TokenExpired          ProblemKind = "token_expired"
	AppRefused            ProblemKind = "app_refused"
	AppDenied             ProblemKind = "app_denied"
	InstallationRemoved   ProblemKind = "installation_removed"
	InstallationSuspended ProblemKind = "installation_suspended"
	MissingPermission     ProblemKind = "missing_permission"
	SSORequired           ProblemKind = "sso_required"
	NotFound              ProblemKind = "not_found"
	APIURLChanged         ProblemKind = "api_url_changed"
	NoRepositories        ProblemKind = "no_repositories"
	OnlyPublic            ProblemKind = "only_public_repositories"
	MissingScope          ProblemKind = "missing_scope"
	SSOPartial            ProblemKind = "sso_partial"
	RepositoriesGone      ProblemKind = "repositories_gone"
	RunnersUnreadable     ProblemKind = "runners_unreadable"
	WorkflowsUnreadable   ProblemKind = "workflow_files_unreadable"
)

// Problem is something that keeps GitHub from being read, in words that are safe to show. It holds no text from GitHub.
type Problem struct {
	Kind    ProblemKind `json:"kind"`
	Message string      `json:"message"`
	Fix     string      `json:"fix,omitempty"` // empty if it passes by itself
	// RetryAfter is how long GitHub asked to be left alone, if it said.
	RetryAfter time.Duration `json:"-"`
}

func (p *Problem) Error() string {
	if p.Fix == "" {
		return p.Message
	}
	return p.Message + " " + p.Fix
}

// IsTemporary reports whether the problem is expected to pass with nobody's help.
func (p *Problem) IsTemporary() bool {
	return p.Kind == RateLimited || p.Kind == Unreachable
}

// KindOf returns the kind of the Problem in an error, or "" if it has none.
func KindOf(err error) ProblemKind {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Kind
	}
	return ""
}

// MayHideJobs reports whether a notice is about repositories that the connection does not see.
func (p *Problem) MayHideJobs() bool {
	return p.Kind == OnlyPublic || p.Kind == MissingScope || p.Kind == SSOPartial || p.Kind == RepositoriesGone
}

// isDenial reports whether GitHub accepted the credentials, but refused the one thing that was asked for.
func (p *Problem) isDenial() bool {
	return p.Kind == MissingPermission || p.Kind == SSORequired || p.Kind == NotFound
}

func asProblem(err error) (*Problem, bool) {
	return errors.AsType[*Problem](err)
}
