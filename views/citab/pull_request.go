package citab

import (
	"slices"
	"strconv"
	"strings"

	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/ci/rollout"
	"autopilot/views/ui"
)

// PullRequestPath is the page that converts the workflow in its address.
const PullRequestPath = OpportunitiesPath + "/pull-request"

// PullRequestView is what that page shows.
type PullRequestView struct {
	Options ui.Form
	// Proposal is nil until the options are complete, and if there is a Problem.
	Proposal *rollout.Proposal
	Diff     string
	Problem  string
}

// OptionsForm returns the form that holds some options.
func OptionsForm(o rollout.Options) ui.Form {
	return ui.NewForm("api_url", o.APIURL, "action", o.Action, "runs_on", o.RunsOn,
		"keyless", strconv.FormatBool(o.Keyless), "include_deploys", strconv.FormatBool(o.IncludeDeploys))
}

// ReadOptions is the inverse of OptionsForm.
func ReadOptions(form ui.Form) rollout.Options {
	return rollout.Options{
		APIURL: form.Get("api_url"), Action: form.Get("action"), RunsOn: form.Get("runs_on"),
		Keyless: form.On("keyless"), IncludeDeploys: form.On("include_deploys"),
	}
}

// PullRequestLink is the address that shows the change which some options make.
func (t Tab) PullRequestLink(options rollout.Options) string {
	link := t.shared().At(PullRequestPath)
	for name, values := range OptionsForm(options).Values {
		link = link.Set(name, values[0])
	}
	return link.String()
}

func (t Tab) offersPullRequest(w opportunities.Workflow) bool {
	return t.GitHub.Connected && !t.ReadOnly && w.Workflow.Path != ""
}

// asksOnlyToRead is true of an App that was created without write access. What a token may do shows only when it is tried.
func (t Tab) asksOnlyToRead() bool {
	return t.GitHub.App != nil && t.GitHub.App.Access == connection.ReadAccess
}

// SuggestedOptions are those that suit the organization, but for the action, whose address only a person knows.
func (t Tab) SuggestedOptions(server string) rollout.Options {
	options := rollout.Options{APIURL: server, RunsOn: rollout.DefaultRunsOn, Keyless: t.GitHub.Keyless.State == connection.KeylessAvailable}
	if t.Resolved.Config.EnterpriseServer {
		options.RunsOn = "self-hosted" // it has no runners of GitHub's
	}
	return options
}

func (t Tab) setupCommand(v SetupView) string {
	options := t.SuggestedOptions(v.Server)
	options.Action = "OWNER/autopilot/clients/action@main"
	return convertCommand(options, ".")
}

// convertCommand returns the command that makes the same change in a checkout.
func convertCommand(o rollout.Options, path string) string {
	words := []string{"autopilot ci convert --write", "--api-url " + shellQuoted(o.APIURL), "--action " + shellQuoted(o.Action)}
	if o.Keyless {
		words = append(words, "--keyless")
	}
	if o.IncludeDeploys {
		words = append(words, "--include-deploys")
	}
	if o.RunsOn != rollout.DefaultRunsOn {
		words = append(words, "--runs-on "+o.RunsOn)
	}
	return strings.Join(append(words, shellQuoted(path)), " \\\n  ")
}

func shellQuoted(word string) string {
	if !strings.ContainsAny(word, " \t\n'\"`$\\*?[]{}()<>|&;#~!") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// diffLines returns a diff's lines, without the two that name the file.
func diffLines(diff string) []string {
	return slices.Collect(strings.Lines(strings.ReplaceAll(diff, "\r", "")))[2:]
}
