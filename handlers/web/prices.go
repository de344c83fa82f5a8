package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/sandboxes"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

// Prices serves the Prices page, and the forms that change an organization's rates.
type Prices struct {
	Site
	Sandboxes *sandbox.Service
	Audit     *auditlog.Service
}

// Register adds the routes.
func (h Prices) Register(pages *echo.Group) {
	pages.GET(settings.PricesPath, h.show)
	pages.GET(settings.RepricingsPath, h.progress)
	pages.POST(settings.RatePath, withForm(h.saveRate), auth.Admin)
	pages.POST(settings.MachinePricePath, withForm(h.saveMachinePrice), auth.Admin)
	pages.GET(settings.RemoveRatePath, h.confirmRemove, auth.Admin)
	pages.POST(settings.RemoveRatePath, withForm(h.remove), auth.Admin)
	pages.GET(settings.RepricePath, h.showReprice, auth.Admin)
	pages.POST(settings.RepricePath, withForm(h.reprice), auth.Admin)

	// Release 0.1 had two forms, each with some of the rate form's fields.
	pages.POST(settings.PricesPath+"/discount", withForm(h.replacePrice), auth.Admin)
	pages.POST(settings.PricesPath+"/own", withForm(h.replacePrice), auth.Admin)
}

func (h Prices) prices(c echo.Context) (sandbox.Prices, error) {
	return h.Sandboxes.Prices(c.Request().Context(), auth.Caller(c))
}

func (h Prices) show(c echo.Context) error {
	prices, err := h.prices(c)
	if err != nil {
		return err
	}
	view := settings.PricesView{Prices: prices}

	// Release 0.1's links name the provider to edit as "provider".
	name := strings.TrimSpace(cmp.Or(c.QueryParam("edit"), c.QueryParam("provider")))
	if name != "" {
		provider, _ := prices.Resolve(name)
		form := newRateForm(provider, prices.Rate(provider))
		fillFromLink(form, c.QueryParams())
		view.RateForm = &form
	}
	return h.render(c, view)
}

// render completes a view that has its prices and any form that is open.
func (h Prices) render(c echo.Context, view settings.PricesView) (err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	view.Names = sandboxes.NamesOf(view.Prices)
	view.Zone = caller.Org.Zone
	view.Today = h.Now().In(view.Zone)
	view.IsAdmin = caller.IsAdmin()
	if view.Repricings, err = h.Sandboxes.Repricings(ctx, caller); err != nil {
		return err
	}
	if view.Changes, err = recentChanges(c, h.Audit, audit.Sandboxes, sandbox.RateSubjectPrefix); err != nil {
		return err
	}
	if view.Unpriced, err = h.Sandboxes.Unpriced(ctx, caller); err != nil {
		return err
	}

	// A machine that a repricing is about to price needs nothing more from anyone.
	view.Unpriced = slices.DeleteFunc(view.Unpriced, func(m sandbox.UnpricedMachine) bool {
		return m.Reason.Cause == sandbox.PricedSince && slices.ContainsFunc(view.Repricings, func(r sandbox.Repricing) bool {
			return r.Provider == m.Provider && !r.Since.After(m.FirstStarted)
		})
	})
	return h.page(c, "Prices", settings.Prices(view), domain.OrZero(view.RateForm), view.MachineForm)
}

func (h Prices) saveRate(c echo.Context, posted ui.Form) error {
	return h.mergeRate(c, posted, sandbox.Prices.Rate, "Rate saved.")
}

// replacePrice serves the forms of release 0.1, each of which replaced both the discount and the own price.
func (h Prices) replacePrice(c echo.Context, posted ui.Form) error {
	return h.mergeRate(c, posted, rateWithoutPrice, "Rate saved. It replaces any earlier discount or own price for this provider.")
}

// rateWithoutPrice returns a provider's saved rate, if it has one, less its discount and its own price.
func rateWithoutPrice(prices sandbox.Prices, provider string) *sandbox.Rate {
	saved := prices.Rate(provider)
	if saved == nil {
		return nil
	}
	rate := *saved
	rate.DiscountPercent = 0
	rate.SandboxProvider = nil
	return &rate
}

// mergeRate saves the posted fields, and takes the others from the rate that base returns.
func (h Prices) mergeRate(c echo.Context, posted ui.Form, base func(sandbox.Prices, string) *sandbox.Rate, flash string) error {
	prices, err := h.prices(c)
	if err != nil {
		return err
	}
	provider, _ := prices.Resolve(posted.Get("provider"))
	form, input := readRateForm(posted, provider, base(prices, provider), prices.Book.Sandbox(provider))

	save := h.Sandboxes.SetRate
	if form.Failed() {
		save = h.Sandboxes.CheckRate // so that the other bad fields are marked too
	}
	err = save(c.Request().Context(), auth.Caller(c), input)
	if err != nil && !form.Reject(onFormFields(err)) {
		return err
	}
	if form.Failed() {
		return h.render(c, settings.PricesView{Prices: prices, RateForm: &form})
	}
	if input.RepriceInput == (sandbox.RepriceInput{}) {
		flash += " Past runs keep their cost until you reprice them."
	}
	return h.redirectWithFlash(c, settings.PricesPath, flash)
}

func (h Prices) saveMachinePrice(c echo.Context, form ui.Form) error {
	prices, err := h.prices(c)
	if err != nil {
		return err
	}
	saved := settings.SavedMachinePrice(prices, form.Get("provider"), form.Get("machine"))
	form.RequireUnchanged(settings.MachinePriceField, saved, "the price of this machine")
	if form.Failed() {
		return h.render(c, settings.PricesView{Prices: prices, MachineForm: form})
	}

	dollars := form.Number("usd_per_hour")
	if dollars != nil {
		err := h.Sandboxes.SetMachinePrice(c.Request().Context(), auth.Caller(c), form.Get("provider"), form.Get("machine"), *dollars)
		if err == nil {
			return h.redirectWithFlash(c, settings.PricesPath, "Price saved. It applies to that machine's unpriced runs, and to new ones.")
		}
		problems := domain.FieldErrorsOf(err)
		if problems == nil {
			return err
		}
		form.Problems.Add("usd_per_hour", "%s", problems[0].Message) // the only field that the form shows
	}
	if !form.Failed() {
		form.Problems.Add("usd_per_hour", "is required; write 0 if it is free")
	}
	return h.render(c, settings.PricesView{Prices: prices, MachineForm: form})
}
