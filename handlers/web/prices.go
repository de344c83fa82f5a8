package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
	"autopilot/views/sandboxes"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

// Prices serves the Prices page.
type Prices struct {
	Site
	Sandboxes *sandbox.Service
}

// Register adds the routes.
func (h Prices) Register(pages *echo.Group) {
	pages.GET(sandboxes.PricesPath, h.show)
	pages.GET(sandboxes.PricesPath+"/repricings", h.progress)
	pages.POST(sandboxes.PricesPath+"/discount", withForm(h.saveDiscount), auth.Admin)
	pages.POST(sandboxes.PricesPath+"/own", withForm(h.saveOwn), auth.Admin)
	pages.POST(sandboxes.PricesPath+"/remove", withForm(h.remove), auth.Admin)
}

func (h Prices) show(c echo.Context) error {
	return h.render(c, ui.Form{}, ownPriceForm(c))
}

func ownPriceForm(c echo.Context) ui.Form {
	return ui.NewForm("provider", c.QueryParam("provider"), "reprice_since", c.QueryParam("reprice_since"))
}

func (h Prices) render(c echo.Context, discount, own ui.Form) (err error) {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	discount.ID = "discount"
	discount.ReadOnly = !caller.IsAdmin()
	own.ID = "own"
	own.ReadOnly = !caller.IsAdmin()
	view := settings.PricesView{Range: h.dateRange(c), Discount: discount, Own: own}
	if view.Prices, err = h.Sandboxes.Prices(ctx, caller); err != nil {
		return err
	}
	if view.Repricings, err = h.Sandboxes.Repricings(ctx, caller); err != nil {
		return err
	}
	summary, err := h.Sandboxes.Summary(ctx, caller, sandbox.ReportRequest{Period: view.Range.Query()})
	if err != nil {
		return err
	}
	view.Names = sandboxes.NamesOf(view.Prices)
	view.Unpriced = slices.DeleteFunc(summary.ByProvider, func(row sandbox.ProviderRow) bool {
		return row.Unpriced == 0 || slices.ContainsFunc(view.Repricings, func(r sandbox.Repricing) bool { return r.Provider == row.Provider })
	})
	return h.page(c, "Prices", settings.Prices(view), discount, own)
}

func (h Prices) progress(c echo.Context) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	repricings, err := h.Sandboxes.Repricings(ctx, caller)
	if err != nil {
		return err
	}
	if len(repricings) == 0 {
		return render(c, http.StatusOK, settings.Repriced())
	}
	prices, err := h.Sandboxes.Prices(ctx, caller)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, settings.Repricings(repricings, sandboxes.NamesOf(prices), caller.Org.Zone))
}

func (h Prices) saveDiscount(c echo.Context, form ui.Form) error {
	input := sandbox.RateInput{DiscountPercent: form.Number("discount_percent")}
	return h.save(c, &form, input, func() error { return h.render(c, form, ownPriceForm(c)) })
}

func (h Prices) saveOwn(c echo.Context, form ui.Form) error {
	prices, err := h.Sandboxes.Prices(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	listed := prices.Book.LookupSandbox(form.Get("provider"))
	if listed.Name != "" {
		form.Values.Set("provider", listed.Name)
	}
	entry := pricing.SandboxProvider{
		Listing:        pricing.Listing{Source: "your own rate"},
		USDPerVCPUHour: form.Number("usd_per_vcpu_hour"), USDPerGiBHour: form.Number("usd_per_gib_hour"),
		// A negotiated price changes neither how a provider counts time nor what machines it has.
		BillingIncrementMS: cmp.Or(listed.BillingIncrementMS, time.Second.Milliseconds()), MinimumBilledMS: listed.MinimumBilledMS,
		MinMiBPerVCPU: listed.MinMiBPerVCPU, MaxVCPUs: listed.MaxVCPUs,
	}
	if step := form.Int("billing_increment_ms"); step != nil {
		entry.BillingIncrementMS = int64(*step)
	}
	if least := form.Int("minimum_billed_ms"); least != nil {
		entry.MinimumBilledMS = int64(*least)
	}
	if size := (pricing.Shape{VCPUs: domain.OrZero(form.Number("default_vcpus")), MemoryMiB: int64(domain.OrZero(form.Int("default_memory_mib")))}); size != (pricing.Shape{}) {
		entry.DefaultSize = &size
	}
	return h.save(c, &form, sandbox.RateInput{SandboxProvider: entry}, func() error { return h.render(c, ui.Form{}, form) })
}

func (h Prices) save(c echo.Context, form *ui.Form, input sandbox.RateInput, refuse func() error) error {
	input.Provider = form.Get("provider")
	input.RepriceSince = form.Get("reprice_since")
	apply := h.Sandboxes.SetRate
	if form.Failed() {
		apply = h.Sandboxes.CheckRate
	}
	err := apply(c.Request().Context(), auth.Caller(c), input)
	for _, problem := range domain.FieldErrorsOf(err) {
		fields := []string{problem.Field}
		if problem.Field == "default_size" {
			fields = []string{"default_vcpus", "default_memory_mib"}
		}
		for _, field := range fields {
			if form.Problems.For(field) == "" { // an unreadable number also looks like a missing one
				form.Problems.Add(field, "%s", problem.Message)
			}
		}
	}
	if form.Failed() {
		return refuse()
	}
	if err != nil {
		return err
	}
	return h.redirectWithFlash(c, sandboxes.PricesPath, "Rate saved.")
}

func (h Prices) remove(c echo.Context, form ui.Form) error {
	if err := h.Sandboxes.RemoveRate(c.Request().Context(), auth.Caller(c), form.Get("provider"), sandbox.RepriceInput{}); err != nil {
		return err
	}
	return h.redirectWithFlash(c, sandboxes.PricesPath, "Rate removed.")
}
