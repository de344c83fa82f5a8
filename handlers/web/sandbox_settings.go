package web

import (
	"strconv"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

const changesShown = 20

func (h Sandboxes) showSettings(c echo.Context) error {
	// Release 0.1 had the what-if on this page.
	if c.QueryParams().Has("providers") {
		return redirect(c, currentLink(c).At(sandboxes.WhatIfPath).String())
	}
	return h.settings(c, ui.Form{})
}

func (h Sandboxes) saveSettings(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	current, err := h.Service.Settings(ctx, auth.Caller(c))
	if err != nil {
		return err
	}

	form.Merge(sandboxSettingsForm(current))
	change := sandbox.SettingsChange{
		Enabled:         new(domain.OrZero(form.Bool("enabled"))),
		Policy:          new(form.Get("policy")),
		OwnMeasurements: new(domain.OrZero(form.Bool("own_measurements"))),
	}
	if form.Failed() {
		return h.settings(c, form)
	}

	_, err = h.Service.ChangeSettings(ctx, auth.Caller(c), change)
	if form.Reject(err) {
		return h.settings(c, form)
	}
	if err != nil {
		return err
	}
	return h.redirectWithFlash(c, currentLink(c).With("providers", "").String(), "Settings saved.")
}

func sandboxSettingsForm(s sandbox.Settings) ui.Form {
	return ui.EditForm(
		"enabled", strconv.FormatBool(s.Enabled),
		"policy", string(s.Policy),
		"own_measurements", strconv.FormatBool(s.OwnMeasurements),
	)
}

// settings shows a refused form again, or else the settings as they are.
func (h Sandboxes) settings(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	tab, err := h.tab(c)
	if err != nil {
		return err
	}
	if !form.Failed() {
		form = sandboxSettingsForm(tab.Settings)
	}
	form.ReadOnly = !caller.IsAdmin()
	view := sandboxes.SettingsView{Form: form}
	if view.Changes, err = recentChanges(c, h.Audit, audit.Sandboxes, ""); err != nil {
		return err
	}
	if caller.IsAdmin() {
		if view.IngestWarnings, err = h.Service.IngestWarnings(ctx, caller); err != nil {
			return err
		}
	}
	return h.page(c, "Sandbox settings", sandboxes.Settings(tab, view), form)
}
