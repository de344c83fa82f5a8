package web

import (
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/auth"
	"autopilot/views/citab"
	"autopilot/views/ui"
)

// decisionsSearchedForKeys is how many of a workflow's latest decisions give the keys that the form for a pin suggests.
const decisionsSearchedForKeys = "20"

// loadJobSettings fills in what the Settings view shows of single jobs at a level.
func (h CI) loadJobSettings(c echo.Context, level settings.Level, view *citab.JobSettingsView) (err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	if view.Workflows, err = h.Settings.JobSettings(ctx, caller, level); err != nil {
		return err
	}
	if view.Ambiguous, err = h.Routing.AmbiguousJobs(ctx, caller, level); err != nil {
		return err
	}

	if level.Tier() == settings.TierWorkflow {
		query := reports.DecisionQuery{Level: level, Limit: decisionsSearchedForKeys, OmitCandidates: true}
		view.Decisions, _, err = h.Reports.Decisions(ctx, caller, query)
	}
	return err
}

// postedWorkflow returns the workflow of a form's job. The level in the address is that of the page, which may be wider.
func postedWorkflow(form ui.Form) settings.Level {
	return settings.Level{Repository: form.Get("repository"), WorkflowPath: form.Get("workflow_path")}
}

func (h CI) setPinned(c echo.Context, form ui.Form) (notice string, err error) {
	key := strings.TrimSpace(form.Get("job"))
	notice = "Unpinned " + key + "."
	if form.On("pinned") {
		notice = "Pinned " + key + " to its default."
	}
	return notice, h.Settings.SetPinned(c.Request().Context(), auth.Caller(c), postedWorkflow(form), key, form.On("pinned"))
}

func (h CI) pinInSettings(c echo.Context, form ui.Form) error {
	notice, err := h.setPinned(c, form)
	if form.Reject(err) {
		return h.settings(c, citab.SettingsView{Jobs: citab.JobSettingsView{PinForm: form}})
	}
	return h.saved(c, citab.SettingsPath, notice, err)
}

func (h CI) pinInDecision(c echo.Context, form ui.Form) error {
	notice, err := h.setPinned(c, form)
	return h.saved(c, citab.HistoryPath+"/"+c.Param("id"), notice, err)
}

// checkAssignment refuses to replace an assignment that the form's page did not show, unless it is already the one wanted.
func (h CI) checkAssignment(c echo.Context, form ui.Form, wanted string) error {
	workflows, err := h.Settings.JobSettings(c.Request().Context(), auth.Caller(c), postedWorkflow(form))
	if err != nil {
		return err
	}

	var current string
	if len(workflows) > 0 {
		current = citab.AssignedKey(workflows, workflows[0].Level, form.Get("job"))
	}
	if current != wanted && form.IsStale("assignment", current) {
		return ui.ErrStale
	}
	return nil
}

func (h CI) assign(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	key := form.Get("key")
	err := h.checkAssignment(c, form, key)
	if err != nil {
		return err
	}

	switch key {
	case "":
		err = domain.Invalid("key", "choose the key that this job has in the workflow file")
	case citab.NotRouted:
		err = h.Settings.Assign(ctx, auth.Caller(c), postedWorkflow(form), form.Get("job"), "")
	default:
		err = h.Settings.Assign(ctx, auth.Caller(c), postedWorkflow(form), form.Get("job"), key)
	}

	if form.Reject(err) {
		return h.settings(c, citab.SettingsView{Jobs: citab.JobSettingsView{AssignForm: form}})
	}
	return h.saved(c, citab.SettingsPath, "Assigned. It applies from the workflow's next run.", err)
}

func (h CI) unassign(c echo.Context, form ui.Form) error {
	if err := h.checkAssignment(c, form, ""); err != nil {
		return err
	}
	err := h.Settings.Unassign(c.Request().Context(), auth.Caller(c), postedWorkflow(form), form.Get("job"))
	return h.saved(c, citab.SettingsPath, "Assignment removed.", err)
}
