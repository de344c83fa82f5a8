package github

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"autopilot/domain/ci/connection"
)

const (
	checkAddress = "If this lasts, check the server's --github-api-url."
	// maxWait is the length of a rate limit's window, with a margin. A header that asks for more is not believed.
	maxWait = time.Hour + time.Minute
)

// problemOf words an answer that is not a success.
func problemOf(call call, a answer, now time.Time) *connection.Problem {
	refusal := strings.ToLower(a.refusal)
	forbidden := a.status == http.StatusForbidden
	isRedirect := a.status/100 == 3
	isSpent := a.header.Get("X-RateLimit-Remaining") == "0"

	switch {
	case a.status == http.StatusTooManyRequests,
		forbidden && (isSpent || a.header.Get("Retry-After") != "" || strings.Contains(refusal, "rate limit") || strings.Contains(refusal, "abuse")):
		problem := &connection.Problem{Kind: connection.RateLimited, Message: "Waiting for GitHub's rate limit.", RetryAfter: a.retryAfter(now)}
		if problem.RetryAfter == 0 && isSpent {
			problem.RetryAfter = a.untilReset(now)
		}
		return problem
	case a.status == http.StatusUnauthorized:
		return &connection.Problem{
			Kind:    connection.TokenRefused,
			Message: "GitHub refuses the token, which has been revoked or has expired.",
			Fix:     "Create a new token on GitHub, and connect again with it.",
		}
	case forbidden && strings.Contains(refusal, "suspended") && strings.Contains(refusal, "installation"):
		return new(installationSuspended)
	case forbidden && a.header.Get("X-GitHub-SSO") != "":
		return &connection.Problem{
			Kind:    connection.SSORequired,
			Message: "The organization requires single sign-on for this token.",
			Fix:     "Authorize the token for the organization, under Configure SSO in its settings on GitHub.",
		}
	case forbidden:
		return &connection.Problem{
			Kind:    connection.MissingPermission,
			Message: "GitHub denies access.",
			Fix:     "Grant the token or App read access to Actions and Metadata, and check that the organization has approved it.",
		}
	case strings.HasPrefix(call.path, "/repos/") && (isRedirect || isGone(a.status)):
		return new(repositoryNotFound)
	case isGone(a.status):
		return &connection.Problem{
			Kind:    connection.NotFound,
			Message: "GitHub does not know the account.",
			Fix:     "If it was renamed, connect again under its new name.",
		}
	case a.status >= http.StatusInternalServerError:
		return &connection.Problem{Kind: connection.Unreachable, Message: fmt.Sprintf("GitHub answered with error %d.", a.status), RetryAfter: a.retryAfter(now)}
	default:
		return &connection.Problem{Kind: connection.Unreachable, Message: fmt.Sprintf("GitHub gave the unexpected status %d.", a.status), Fix: checkAddress}
	}
}

// repositoryNotFound also stands for a redirect. Following one would store a renamed repository's jobs under its old name.
var repositoryNotFound = connection.Problem{
	Kind:    connection.NotFound,
	Message: "GitHub says that it does not exist, which is also its answer when access is missing.",
	Fix:     "Give the token or App access to the repository, and check that Actions is enabled in it.",
}

func isGone(status int) bool {
	return status == http.StatusNotFound || status == http.StatusGone || status == http.StatusUnavailableForLegalReasons
}

// retryAfter returns 0 if the answer does not say.
func (a answer) retryAfter(now time.Time) time.Duration {
	value := a.header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return clampWait(time.Duration(seconds) * time.Second)
	}
	if at, err := http.ParseTime(value); err == nil {
		return clampWait(at.Sub(now))
	}
	return 0
}

// untilReset returns how long the primary limit's window has left, or 0 if the answer does not say.
func (a answer) untilReset(now time.Time) time.Duration {
	reset, err := strconv.ParseInt(a.header.Get("X-RateLimit-Reset"), 10, 64)
	if err != nil {
		return 0
	}
	// The header is cut to whole seconds.
	return clampWait(time.Unix(reset+1, 0).Sub(now))
}

func clampWait(wait time.Duration) time.Duration {
	return min(max(wait, time.Second), maxWait)
}
