package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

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

// repriceRequest names a provider, and how far into the past a change of its prices should reach.
type repriceRequest struct {
	Provider string `json:"provider"`
	sandbox.RepriceInput
}

func (h Sandboxes) removeRate(c echo.Context) error {
	// The fields may be in the query or, as for a PUT, in a body.
	request := repriceRequest{
		Provider:     c.QueryParam("provider"),
		RepriceInput: sandbox.RepriceInput{RepriceSince: c.QueryParam("reprice_since"), RepriceOnly: c.QueryParam("reprice_only")},
	}
	if c.Request().ContentLength != 0 {
		if err := readStrictJSON(c, &request); err != nil {
			return err
		}
	}
	if err := h.Service.RemoveRate(c.Request().Context(), auth.Caller(c), request.Provider, request.RepriceInput); err != nil {
		return err
	}
	return h.rates(c)
}

func (h Sandboxes) reprice(c echo.Context) error {
	var request repriceRequest
	if err := readStrictJSON(c, &request); err != nil {
		return err
	}
	if err := h.Service.StartRepricing(c.Request().Context(), auth.Caller(c), request.Provider, request.RepriceInput); err != nil {
		return err
	}
	return h.rates(c)
}
