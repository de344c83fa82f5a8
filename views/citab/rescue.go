package citab

import (
	"strings"

	"autopilot/domain/ci/rescue"
	"autopilot/domain/ci/routing"
	"autopilot/views/format"
	"autopilot/views/ui"
)

var rescueBadges = map[rescue.State]struct {
	tone  ui.Tone
	label string
}{
	rescue.Checking:  {ui.Warn, "Stalled"},
	rescue.Cancelled: {ui.Warn, "Being rescued"},
	rescue.Rescued:   {ui.Info, "Rescued"},
	rescue.Declined:  {ui.Warn, "Stalled, not rescued"},
	rescue.Abandoned: {ui.Bad, "Cancelled, not re-run"},
}

// refusals complete "AutoPilot left the run alone, because".
var refusals = map[rescue.Cause]string{
	rescue.Release:            "it is a release, or may be one",
	rescue.MergeQueue:         "cancelling it would take its pull request out of the merge queue",
	rescue.AlreadyRescued:     "it has been rescued once already",
	rescue.WorkflowUnreadable: "its workflow file, or one that it calls, could not be read",
	rescue.UsesEnvironment:    "its workflow uses an environment",
	rescue.NewerRun:           "its workflow has a newer run on the same branch",
	rescue.JobStarted:         "a re-run would repeat what its other jobs have done",
	rescue.NoConnection:       "it is not connected to the repository's owner on GitHub",
	rescue.NoWriteAccess:      "its connection to GitHub may not cancel runs",
	rescue.GitHubFailed:       "its calls to GitHub kept failing",
	rescue.Wedged:             "GitHub would not cancel it",
}

var accessFixes = map[rescue.Cause]string{
	rescue.NoConnection:  "Connect GitHub under CI › Setup, with write access to Actions.",
	rescue.NoWriteAccess: "Give the token write access to Actions, or create an App with write access under CI › Setup.",
}

// ExplainRescue says what stalled, what AutoPilot did, and what is left to do. provider is its display name.
func ExplainRescue(r rescue.Rescue, provider string) string {
	sentences := []string{
		"The job “" + r.Job + "” had waited " + format.Duration(max(r.FoundAt.Sub(r.QueuedAt), routing.StallAfter)) + " for a runner on " + provider + ".",
		rescueOutcome(r),
	}
	started := "“" + strings.Join(r.Started, "”, “") + "”"
	switch {
	case len(r.Started) == 0:
	case r.Cause == rescue.JobStarted:
		sentences = append(sentences, "Already started: "+started+".")
	case r.State != rescue.Declined:
		sentences = append(sentences, "Started while it was being cancelled, so a re-run may repeat what they did: "+started+".")
	}
	if r.Problem != nil {
		sentences = append(sentences, r.Problem.Error())
	}
	if next := afterRescue(r); next != "" {
		sentences = append(sentences, next)
	}
	return strings.Join(sentences, " ")
}

func rescueOutcome(r rescue.Rescue) string {
	switch {
	case r.State == rescue.Checking:
		return "AutoPilot is checking whether the run can safely be restarted."
	case r.State == rescue.Cancelled:
		return "AutoPilot has cancelled the run, and will re-run it on its defaults once GitHub has ended it."
	case r.State == rescue.Declined:
		return "AutoPilot left the run alone, because " + refusals[r.Cause] + "."
	case r.Cause == rescue.RerunByOther:
		return "AutoPilot cancelled the run, and someone else re-ran it first."
	case r.State == rescue.Rescued:
		return "AutoPilot cancelled the run, and re-ran it on its defaults."
	case r.Cause == rescue.NewerRun:
		return "AutoPilot cancelled the run, and did not re-run it because a newer run had appeared on its branch."
	case r.Cause == rescue.Wedged:
		return "AutoPilot cancelled the run, but GitHub did not end it even when forced to, so it could not be re-run."
	case r.Cause == rescue.CancelUnconfirmed:
		return "The run was cancelled, but perhaps by a person and not by AutoPilot, so it was not re-run."
	default:
		return "AutoPilot asked GitHub to cancel the run, and could not then re-run it."
	}
}

// afterRescue returns what a person should do, if anything.
func afterRescue(r rescue.Rescue) string {
	const byHand = "To move it off that provider, cancel it on GitHub and choose “Re-run all jobs”."
	switch {
	case r.Cause == rescue.NewerRun:
		return ""
	case r.Cause.IsAboutAccess():
		return byHand + " No run can be rescued until this is fixed. " + accessFixes[r.Cause]
	case r.State == rescue.Declined:
		return byHand
	case r.State == rescue.Abandoned:
		return "If it is still needed, choose “Re-run all jobs” on GitHub once it has ended."
	default:
		return ""
	}
}
