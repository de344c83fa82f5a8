package rescue

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"autopilot/domain/ci/routing"
)

var versionName = regexp.MustCompile(`(?i)\bv\d|\d\.\d`)

// findObstacle returns the first thing that forbids a rescue whatever the run's jobs have done, or "" if nothing does.
func (s *step) findObstacle(ctx context.Context, run Run) (Cause, error) {
	wasRelease := slices.ContainsFunc(s.stored.Decisions, func(d routing.Decision) bool { return d.Settings.Effective.Release })
	switch {
	case s.stored.RescuedAttempt > 0:
		return AlreadyRescued, nil
	case wasRelease, s.effective.Release, run.Event == "release", run.Event == "deployment":
		return Release, nil
	case run.Event == "merge_group":
		// A cancelled check takes its pull request out of the queue, and no re-run puts it back.
		return MergeQueue, nil
	}

	if cause, err := checkWorkflows(ctx, s.api, s.rescue.Run.Repository, run); cause != "" || err != nil {
		return cause, err
	}
	if mayBeTag, err := s.mayBeOnTag(ctx, run); mayBeTag || err != nil {
		return Release, err
	}
	if hasNewer, err := s.api.HasNewerRun(ctx, run); hasNewer || err != nil {
		return NewerRun, err
	}
	return "", nil
}

// mayBeOnTag is also true for a name that is no longer a branch's, since deleting its tag is one way to call off a release.
func (s *step) mayBeOnTag(ctx context.Context, run Run) (bool, error) {
	if run.Branch == "" {
		return true, nil
	}
	if run.isForPullRequest() {
		return false, nil
	}
	isBranch, err := s.api.IsOnlyBranch(ctx, run.Branch)
	if isDenied(err) {
		// Only the name is left to go by. Taking every name for a tag's would turn rescue off for all pushes.
		return versionName.MatchString(run.Branch), nil
	}
	return !isBranch, err
}

func (r Run) isForPullRequest() bool {
	return strings.HasPrefix(r.Event, "pull_request")
}
