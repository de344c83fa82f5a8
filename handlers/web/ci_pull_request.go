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

// pullRequest shows a workflow's conversion, with the options in the address or else those of the last pull request.
func (h CI) pullRequest(c echo.Context) error {
	return h.showPullRequest(c, nil)
}

// showPullRequest puts a failure to open it above the change.
func (h CI) showPullRequest(c echo.Context, failure error) error {
	ctx := c.Request().Context()
	tab, err := h.tabForLevel(c, citab.PullRequestPath)
	if err != nil {
		return err
	}
	view := citab.PullRequestView{}
	if view.Options, err = h.conversionOptions(c, tab); err != nil {
		return err
	}

	if view.Options.Get("action") != "" || c.QueryParams().Has("action") {
		proposal, err := h.Rollout.Propose(ctx, auth.Caller(c), rolloutRequest(tab, view.Options))
		switch {
		case err == nil:
			view.Proposal = &proposal
			view.Diff = convert.Diff(proposal.File.Path, proposal.File.Text, proposal.Conversion.Text)
		case !view.Options.Reject(err):
			failure = err
		}
	}

	if failure != nil {
		shown, isShown := errors.AsType[*domain.Error](failure)
		if !isShown {
			return failure
		}
		view.Problem = shown.Message
	}
	return h.page(c, "Open a pull request", citab.PullRequest(tab, view), view.Options)
}

func (h CI) conversionOptions(c echo.Context, tab citab.Tab) (ui.Form, error) {
	if c.QueryParams().Has("action") {
		return ui.Form{Values: c.QueryParams()}, nil
	}
	options, found, err := h.Rollout.LastOptions(c.Request().Context(), auth.Caller(c))
	if !found {
		options = tab.SuggestedOptions(h.PublicURL.For(c))
	}
	// Deploys are routed only when someone asks for it, each time.
	options.IncludeDeploys = false
	options.APIURL = h.PublicURL.For(c)
	return citab.OptionsForm(options), err
}

func rolloutRequest(tab citab.Tab, options ui.Form) rollout.Request {
	return rollout.Request{Workflow: tab.Resolved.Level, Options: citab.ReadOptions(options), Period: tab.Range.Query()}
}

func (h CI) openPullRequest(c echo.Context, form ui.Form) error {
	tab, err := h.tabForLevel(c, citab.PullRequestPath)
	if err != nil {
		return err
	}
	opened, err := h.Rollout.Open(c.Request().Context(), auth.Caller(c), rolloutRequest(tab, ui.Form{Values: c.QueryParams()}), form.Get("version"))
	if err != nil {
		return h.showPullRequest(c, err)
	}
	return h.saved(c, citab.PullRequestPath, fmt.Sprintf("Pull request #%d is open.", opened.Number), nil)
}
