package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

func (h Sandboxes) settings(c echo.Context) error {
	settings, err := h.Service.Settings(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	return ok(c, settings)
}

func (h Sandboxes) changeSettings(c echo.Context) error {
	var change sandbox.SettingsChange
	if err := readStrictJSON(c, &change); err != nil {
		return err
	}
	settings, err := h.Service.ChangeSettings(c.Request().Context(), auth.Caller(c), change)
	if err != nil {
		return err
	}
	return ok(c, settings)
}

type repricingJSON struct {
	Provider string    `json:"provider"`
	Since    time.Time `json:"since"`
	Progress float64   `json:"progress"`
}

func (h Sandboxes) rates(c echo.Context) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	prices, err := h.Service.Prices(ctx, caller)
	if err != nil {
		return err
	}
	repricings, err := h.Service.Repricings(ctx, caller)
	if err != nil {
		return err
	}
	return ok(c, map[string]any{
		"rates": neverNull(prices.Rates),
		"repricing": domain.Map(repricings, func(r sandbox.Repricing) repricingJSON {
			return repricingJSON{Provider: r.Provider, Since: r.Since.UTC(), Progress: r.Progress()}
		}),
	})
}

func (h Sandboxes) setRate(c echo.Context) error {
	var input sandbox.RateInput
	if err := readStrictJSON(c, &input); err != nil {
		return err
	}
	if err := h.Service.SetRate(c.Request().Context(), auth.Caller(c), input); err != nil {
		return err
	}
	return h.rates(c)
}

func (h Sandboxes) removeRate(c echo.Context) error {
	// The fields may be in the query or, as for a PUT, in a body.
	request := struct {
		Provider     string `json:"provider"`
		RepriceSince string `json:"reprice_since"`
	}{Provider: c.QueryParam("provider"), RepriceSince: c.QueryParam("reprice_since")}
	if c.Request().ContentLength != 0 {
		if err := readStrictJSON(c, &request); err != nil {
			return err
		}
	}
	if err := h.Service.RemoveRate(c.Request().Context(), auth.Caller(c), request.Provider, request.RepriceSince); err != nil {
		return err
	}
	return h.rates(c)
}
