package web

import (
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

const (
	changesShown = 20
	// maxUnaskedWhatIf is the most runs that are simulated before anyone asks, since each is read.
	maxUnaskedWhatIf = 200_000
)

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
	return h.redirectWithFlash(c, currentLink(c).String(), "Settings saved.")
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
	tab, err := h.summedTab(c)
	if err != nil {
		return err
	}
	if !form.Failed() {
		form = sandboxSettingsForm(tab.Settings)
	}
	form.ReadOnly = !caller.IsAdmin()
	view := sandboxes.SettingsView{Form: form}
	if view.WhatIf, err = h.whatIf(c, tab.Totals.AllRuns()); err != nil {
		return err
	}
	if view.Measurements, err = h.Service.Measurements(ctx, caller); err != nil {
		return err
	}
	if view.Changes, err = recentChanges(c, h.Audit, audit.Sandboxes, ""); err != nil {
		return err
	}
	if caller.IsAdmin() {
		if view.IngestWarnings, err = h.Service.IngestWarnings(ctx, caller); err != nil {
			return err
		}
	}
	return h.page(c, "Sandbox settings", sandboxes.Settings(tab, view), form, view.WhatIf.Form)
}

func (h Sandboxes) whatIf(c echo.Context, runsInPeriod int64) (whatIf sandboxes.WhatIf, err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	prices, err := h.Service.Prices(ctx, caller)
	if err != nil {
		return whatIf, err
	}

	asked := c.QueryParams().Has("providers")
	providers := prices.SplitProviders(c.QueryParam("providers"))
	if !asked {
		providers, err = h.Service.LastProviders(ctx, caller)
	}
	whatIf.Form = ui.NewForm("providers", domain.Join(providers))
	if err != nil || !asked && (len(providers) == 0 || runsInPeriod > maxUnaskedWhatIf) {
		return whatIf, err
	}

	simulation, err := h.Service.Simulate(ctx, caller, h.query(c), providers)
	if whatIf.Form.Reject(err) {
		return whatIf, nil
	}
	if err != nil {
		return whatIf, err
	}
	whatIf.Simulation = &simulation
	whatIf.FullCPUProviders, err = h.fullCPUProviders(c, simulation, prices)
	return whatIf, err
}

// fullCPUProviders returns the providers whose CPU setting would make a simulation's ceilings into estimates.
func (h Sandboxes) fullCPUProviders(c echo.Context, simulation sandbox.Simulation, prices sandbox.Prices) ([]string, error) {
	var providers []string
	for _, scenario := range append([]sandbox.Scenario{simulation.Baseline}, simulation.Policies...) {
		for _, choice := range scenario.Choices {
			if scenario.AssumesFullCPU && choice.Terms.AssumesFullCPU {
				providers = append(providers, domain.Normalize(choice.Provider))
			}
		}
	}

	// The runs as they ran have no choices, and may have been on providers that are not being compared.
	if simulation.Actual.AssumesFullCPU {
		summary, err := h.Service.Summary(c.Request().Context(), auth.Caller(c), h.query(c))
		if err != nil {
			return nil, err
		}
		for _, row := range summary.ByProvider {
			if row.Cost > 0 && domain.OrZero(prices.For(row.Provider).ActiveCPU) {
				providers = append(providers, row.Provider)
			}
		}
	}
	slices.Sort(providers)
	return slices.Compact(providers), nil
}
