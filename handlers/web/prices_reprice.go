package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/sandboxes"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

// readReprice reads which past runs a form asks to reprice. A date with no choice means all runs since then.
func readReprice(form *ui.Form) sandbox.RepriceInput {
	input := sandbox.RepriceInput{RepriceSince: strings.TrimSpace(form.Get("reprice_since"))}
	switch choice := form.Get("reprice"); choice {
	case "":
	case settings.RepriceNone:
		if input.RepriceSince != "" {
			form.Problems.Add("reprice_since", "has no effect unless you choose runs to reprice; choose some, or clear the date")
		}
	case settings.RepriceAll:
		if input.RepriceSince == "" {
			form.Problems.Add("reprice_since", "is required to reprice all runs")
		}
	default:
		input.RepriceOnly = choice
	}
	return input
}

func (h Prices) confirmRemove(c echo.Context) error {
	return h.renderRemove(c, ui.NewForm("provider", c.QueryParam("provider"), "reprice", settings.RepriceNone))
}

func (h Prices) renderRemove(c echo.Context, form ui.Form) error {
	prices, err := h.prices(c)
	if err != nil {
		return err
	}
	provider, _ := prices.Resolve(form.Get("provider"))
	rate := prices.Rate(provider)
	if rate == nil {
		return h.redirectWithFlash(c, settings.PricesPath, "There is no such rate. It may have been removed already.")
	}
	return h.page(c, "Remove a rate", settings.RemoveRate(form, *rate, prices, sandboxes.NamesOf(prices)), form)
}

func (h Prices) remove(c echo.Context, form ui.Form) error {
	prices, err := h.prices(c)
	if err != nil {
		return err
	}
	provider, _ := prices.Resolve(form.Get("provider"))
	form.RequireUnchanged(settings.RateField, domain.Version(domain.OrZero(prices.Rate(provider))), "this rate")
	input := readReprice(&form)
	if form.Failed() {
		return h.renderRemove(c, form)
	}

	err = h.Sandboxes.RemoveRate(c.Request().Context(), auth.Caller(c), form.Get("provider"), input)
	switch {
	case form.Reject(err):
		return h.renderRemove(c, form)
	case err != nil:
		return err
	case input == sandbox.RepriceInput{}:
		return h.redirectWithFlash(c, settings.PricesPath, "Rate removed. Past costs are unchanged.")
	default:
		return h.redirectWithFlash(c, settings.PricesPath, "Rate removed. Past costs are being restored.")
	}
}

func (h Prices) showReprice(c echo.Context) error {
	return h.renderReprice(c, ui.NewForm("provider", domain.Normalize(c.QueryParam("provider")), "reprice", string(sandbox.RepriceOwnRate)))
}

func (h Prices) renderReprice(c echo.Context, form ui.Form) error {
	prices, err := h.prices(c)
	if err != nil {
		return err
	}

	// A provider whose rate was removed may have no prices left, and be known only by its runs.
	longestPeriod := domain.PeriodQuery{From: sandboxes.AllTimeStart(h.Now().In(auth.Caller(c).Org.Zone))}
	summary, err := h.Sandboxes.Summary(c.Request().Context(), auth.Caller(c), sandbox.ReportRequest{Period: longestPeriod})
	if err != nil {
		return err
	}
	providers := prices.Providers()
	for _, row := range summary.ByProvider {
		providers = append(providers, row.Provider)
	}
	if chosen := form.Get("provider"); chosen != "" {
		providers = append(providers, chosen)
	}
	slices.Sort(providers)

	return h.page(c, "Reprice past runs", settings.Reprice(form, slices.Compact(providers), sandboxes.NamesOf(prices)), form)
}

func (h Prices) reprice(c echo.Context, form ui.Form) error {
	if strings.TrimSpace(form.Get("provider")) == "" {
		form.Problems.Add("provider", "is required")
	}
	input := readReprice(&form)
	if form.Failed() {
		return h.renderReprice(c, form)
	}

	err := h.Sandboxes.StartRepricing(c.Request().Context(), auth.Caller(c), form.Get("provider"), input)
	if form.Reject(err) {
		return h.renderReprice(c, form)
	}
	if err != nil {
		return err
	}
	return h.redirectWithFlash(c, settings.PricesPath, "Repricing has started.")
}

func (h Prices) progress(c echo.Context) error {
	caller := auth.Caller(c)
	repricings, err := h.Sandboxes.Repricings(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	if len(repricings) == 0 {
		return render(c, http.StatusOK, settings.Repriced())
	}
	prices, err := h.prices(c)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, settings.Repricings(repricings, sandboxes.NamesOf(prices), caller.Org.Zone))
}
