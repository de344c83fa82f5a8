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

	whatIf, err := h.whatIf(c, tab.Totals.AllRuns())
	if err != nil {
		return err
	}
	return h.page(c, "Sandbox what-if", sandboxes.Comparison(tab, whatIf), whatIf.Form)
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
	if !domain.IsPurged(err) && whatIf.Form.Reject(err) {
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
