package web

import (
	"errors"
	"fmt"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/rollout"
	"autopilot/handlers/auth"
	"autopilot/handlers/github/convert"
	"autopilot/views/citab"
	"autopilot/views/ui"
)

const pullRequestTitle = "Open a pull request"

// pullRequest shows a workflow's conversion, with the options in the address or else those of the last pull request.
func (h CI) pullRequest(c echo.Context) error {
	tab, err := h.tabForLevel(c, citab.PullRequestPath)
	if err != nil {
		return err
	}
	if c.QueryParams().Has("action") {
		return h.showPullRequest(c, tab, ui.Form{Values: c.QueryParams()}, nil)
	}

	options, found, err := h.Rollout.LastOptions(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	if !found {
		view := citab.PullRequestView{Options: citab.OptionsForm(tab.SuggestedOptions(h.PublicURL.For(c)))}
		return h.page(c, pullRequestTitle, citab.PullRequest(tab, view))
	}
	// Deploys are routed only when someone asks for it, each time.
	options.IncludeDeploys = false
	options.APIURL = h.PublicURL.For(c)
	return h.showPullRequest(c, tab, citab.OptionsForm(options), nil)
}

// showPullRequest puts any failure to open it above the change.
func (h CI) showPullRequest(c echo.Context, tab citab.Tab, options ui.Form, failure error) error {
	view := citab.PullRequestView{Options: options}
	proposal, err := h.Rollout.Propose(c.Request().Context(), auth.Caller(c), rolloutRequest(tab, options))
	switch {
	case err == nil:
		view.Proposal = &proposal
		view.Diff = convert.Diff(proposal.File.Path, proposal.File.Text, proposal.Conversion.Text)
	case domain.IsPurged(err):
		return err
	case view.Options.Reject(err):
		failure = nil
	default:
		failure = err
	}

	if failure != nil {
		shown, isShown := errors.AsType[*domain.Error](failure)
		if !isShown {
			return failure
		}
		view.Problem = shown.Message
	}
	return h.page(c, pullRequestTitle, citab.PullRequest(tab, view), view.Options)
}

func rolloutRequest(tab citab.Tab, options ui.Form) rollout.Request {
	return rollout.Request{Workflow: tab.Resolved.Level, Options: citab.ReadOptions(options), Period: tab.Range.Query()}
}

// openPullRequest takes both of the page's buttons. The one that opens it names the version of the change that was shown.
func (h CI) openPullRequest(c echo.Context, form ui.Form) error {
	tab, err := h.tabForLevel(c, citab.PullRequestPath)
	if err != nil {
		return err
	}
	request := rolloutRequest(tab, form)
	if form.Get("version") == "" {
		return redirect(c, tab.PullRequestLink(request.Options))
	}

	opened, err := h.Rollout.Open(c.Request().Context(), auth.Caller(c), request, form.Get("version"))
	if err != nil {
		return h.showPullRequest(c, tab, form, err)
	}
	return h.redirectWithFlash(c, tab.PullRequestLink(request.Options), fmt.Sprintf("Pull request #%d is open.", opened.Number))
}
