package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/billing/reconcile"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
	"autopilot/handlers/auth"
)

// Reconciliation compares bills with estimates.
type Reconciliation struct {
	Service *reconcile.Service
}

// Register adds the route.
func (h Reconciliation) Register(tenant *echo.Group) {
	tenant.GET("/bills/reconciliation", h.month)
}

type comparisonJSON struct {
	Provider     string            `json:"provider"`
	Product      *spend.Product    `json:"product"`
	Gross        pricing.Money     `json:"gross_usd"`
	Billed       *pricing.Money    `json:"billed_usd"`
	Estimated    pricing.Money     `json:"estimated_usd"`
	Difference   *pricing.Money    `json:"difference_usd"`
	Unpriced     int64             `json:"unpriced"`
	FirstDay     *string           `json:"first_day"`
	LastDay      *string           `json:"last_day"`
	Parts        []partJSON        `json:"parts"`
	Rate         *rateOfferJSON    `json:"offered_rate"`
	RunnerPrices []runnerOfferJSON `json:"offered_runner_prices"`
}

type partJSON struct {
	Cause  reconcile.Cause `json:"cause"`
	Amount pricing.Money   `json:"amount_usd"`
}

type rateOfferJSON struct {
	DiscountPercent float64   `json:"discount_percent"`
	USDPerVCPUHour  *float64  `json:"usd_per_vcpu_hour,omitempty"`
	USDPerGiBHour   *float64  `json:"usd_per_gib_hour,omitempty"`
	RepriceSince    time.Time `json:"reprice_since"`
}

type runnerOfferJSON struct {
	Label string        `json:"label"`
	SKU   string        `json:"sku"`
	Price pricing.Money `json:"usd_per_minute"`
}

func toComparisonJSON(c reconcile.Comparison) comparisonJSON {
	j := comparisonJSON{
		Provider:  c.Provider,
		Product:   domain.OrNil(c.Product),
		Gross:     c.Gross,
		Estimated: c.Estimated,
		Unpriced:  c.Doubts.Unpriced,
		FirstDay:  dateOrNil(c.FirstDay),
		LastDay:   dateOrNil(c.LastDay),
		Parts:     domain.Map(c.Parts, func(p reconcile.Part) partJSON { return partJSON{Cause: p.Cause, Amount: p.Amount} }),
		RunnerPrices: domain.Map(c.RunnerPrices, func(o reconcile.RunnerOffer) runnerOfferJSON {
			return runnerOfferJSON{Label: o.Label, SKU: o.SKU, Price: o.Billed}
		}),
	}
	if !c.BilledUnknown {
		j.Billed = new(c.Billed)
		j.Difference = new(c.Difference())
	}
	if c.Rate != nil {
		price := domain.OrZero(c.Rate.Price)
		j.Rate = &rateOfferJSON{
			DiscountPercent: c.Rate.DiscountPercent, USDPerVCPUHour: price.USDPerVCPUHour, USDPerGiBHour: price.USDPerGiBHour, RepriceSince: c.Rate.Since.UTC(),
		}
	}
	return j
}

func dateOrNil(day time.Time) *string {
	if day.IsZero() {
		return nil
	}
	return new(day.Format(time.DateOnly))
}

type unbilledJSON struct {
	Provider  string        `json:"provider"`
	Product   spend.Product `json:"product"`
	Estimated pricing.Money `json:"estimated_usd"`
	Unpriced  int64         `json:"unpriced"`
}

func toUnbilledJSON(u reconcile.Unbilled) unbilledJSON {
	return unbilledJSON{Provider: u.Provider, Product: u.Product, Estimated: u.Estimated, Unpriced: u.Doubts.Unpriced}
}

func (h Reconciliation) month(c echo.Context) error {
	report, err := h.Service.Month(c.Request().Context(), auth.Caller(c), c.QueryParam("month"))
	if err != nil {
		return err
	}
	period := report.Month.Period(time.UTC)
	return ok(c, map[string]any{
		"month": report.Month, "from": period.From, "to": period.To,
		"providers": domain.Map(report.Providers, toComparisonJSON), "without_bill": domain.Map(report.Unbilled, toUnbilledJSON),
	})
}
