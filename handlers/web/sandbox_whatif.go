package web

import (
	"slices"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// maxUnaskedWhatIf is the most runs that are simulated before anyone asks, since each is read.
const maxUnaskedWhatIf = 200_000

func (h Sandboxes) showWhatIf(c echo.Context) error {
	tab, err := h.tab(c)
	if err != nil {
		return err
	}
	summary, err := h.Service.Summary(c.Request().Context(), auth.Caller(c), h.query(c))
	if err != nil {
		return err
	}
	tab.Totals = summary.Totals

	whatIf, err := h.whatIf(c, summary)
	if err != nil {
		return err
	}
	return h.page(c, "Sandbox what-if", sandboxes.Comparison(tab, whatIf), whatIf.Form)
}

func (h Sandboxes) whatIf(c echo.Context, summary sandbox.Report) (whatIf sandboxes.WhatIf, err error) {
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
	if err != nil || !asked && (len(providers) == 0 || summary.Totals.AllRuns() > maxUnaskedWhatIf) {
		return whatIf, err
	}

	simulation, err := h.Service.Simulate(ctx, caller, h.query(c), providers)
	if !domain.IsPurged(err) && whatIf.Form.Reject(err) {
		return whatIf, nil
	}
	if err != nil {
		return whatIf, err
	}
	whatIf.Simulation = &simulation
	whatIf.FullCPUProviders = fullCPUProviders(simulation, summary, prices)
	listed := domain.Map(simulation.Providers, domain.Normalize)
	for _, row := range summary.ByProvider {
		if row.Cost > 0 && !slices.Contains(listed, row.Provider) {
			whatIf.Unlisted = append(whatIf.Unlisted, row.Provider)
		}
	}
	return whatIf, nil
}

// fullCPUProviders returns the providers whose CPU setting would make a simulation's ceilings into estimates.
func fullCPUProviders(simulation sandbox.Simulation, summary sandbox.Report, prices sandbox.Prices) []string {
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
		for _, row := range summary.ByProvider {
			if row.Cost > 0 && domain.OrZero(prices.For(row.Provider).ActiveCPU) {
				providers = append(providers, row.Provider)
			}
		}
	}
	slices.Sort(providers)
	return slices.Compact(providers)
}
