package connection

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
)

const (
	// goneNoticePeriod is how long after its last run a repository is missed. The notice must end, since it may have been deleted.
	goneNoticePeriod = 30 * 24 * time.Hour
	maxGoneNamed     = 10
)

var (
	onlyPublic = Problem{
		Kind:    OnlyPublic,
		Message: "Only public repositories are visible, so the jobs of any private ones are missing.",
		Fix: "If the account has some, check that it is the token's resource owner, that it has approved the token, " +
			"and that the token's repository access includes them.",
	}
	missingScope = Problem{
		Kind:    MissingScope,
		Message: "The token lacks the repo scope, so the jobs of any private repositories are missing.",
		Fix:     "Add that scope on GitHub, or connect with a fine-grained token.",
	}
	ssoPartial = Problem{
		Kind:    SSOPartial,
		Message: "GitHub leaves out repositories that need single sign-on, so their jobs are missing.",
		Fix:     "Authorize the token for the organization, under Configure SSO in its settings on GitHub.",
	}
	runnersUnreadable = Problem{
		Kind:    RunnersUnreadable,
		Message: "The sizes of larger runners cannot be read, so their jobs may have no price.",
		Fix:     "Grant read access to the organization's Administration, or define those runners yourself.",
	}
	workflowsUnreadable = Problem{
		Kind:    WorkflowsUnreadable,
		Message: "Workflow files cannot be read, so a routed job that has a name of its own may not be recognized, and waits may include approvals.",
		Fix:     "Grant read access to Contents.",
	}
)

// hidden returns the surest sign that the listing lacks repositories, or "". GitHub shows the public ones to any token, so a
// token that was given no access at all is not refused.
func (l Listing) hidden() ProblemKind {
	switch {
	case l.LacksScope:
		return MissingScope
	case l.LacksSSO:
		return SSOPartial
	case len(l.Repositories) > 0 && !slices.ContainsFunc(l.Repositories, func(r Repository) bool { return r.Private }):
		return OnlyPublic
	default:
		return ""
	}
}

func (c Connection) notices(gone []TrackedRepository) (notices []Problem) {
	p := c.Progress
	for _, notice := range []Problem{missingScope, ssoPartial, onlyPublic} {
		if notice.Kind != p.Hidden {
			continue
		}
		if c.App != nil {
			notice.Fix = "If the account has some, add them to the App's installation."
		}
		notices = append(notices, notice)
	}
	if len(gone) > 0 {
		notices = append(notices, goneNotice(gone))
	}
	if p.RunnersDenied {
		notices = append(notices, runnersUnreadable)
	}
	if p.WorkflowFilesDenied {
		notices = append(notices, workflowsUnreadable)
	}
	return notices
}

func goneNotice(gone []TrackedRepository) Problem {
	names := strings.Join(domain.Map(gone[:min(len(gone), maxGoneNamed)], func(r TrackedRepository) string { return r.Name }), ", ")
	if others := len(gone) - maxGoneNamed; others > 0 {
		names += fmt.Sprintf(" and %d more", others)
	}
	return Problem{
		Kind:    RepositoriesGone,
		Message: names + " had recent runs but can no longer be seen, so any new jobs there are missing.",
		Fix:     "Restore the connection's access to any that was not deleted or transferred.",
	}
}

// IsMissingRepositories reports whether GitHub itself has said that it hides repositories. The other notices may be false alarms:
// an account can have only public ones, or have deleted one.
func (i Import) IsMissingRepositories() bool {
	return slices.ContainsFunc(i.Notices, func(notice Problem) bool { return notice.Kind == MissingScope || notice.Kind == SSOPartial })
}
