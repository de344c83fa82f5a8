package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
	"autopilot/handlers/auth"
)

// Spend serves the report of both products together.
type Spend struct {
	View *spend.View
}

// Register adds the route.
func (h Spend) Register(tenant *echo.Group) {
	tenant.GET("/spend", h.report)
}

type byProductJSON[T any] struct {
	Sandboxes T `json:"sandboxes"`
	CI        T `json:"ci"`
}

func costByProduct(t spend.Totals) byProductJSON[pricing.Money] {
	return byProductJSON[pricing.Money]{Sandboxes: t.Sandboxes.Cost, CI: t.CI.Cost}
}

type spendProviderJSON struct {
	Provider  string                       `json:"provider"`
	Cost      pricing.Money                `json:"estimated_cost_usd"`
	Saved     pricing.Money                `json:"saved_usd"`
	Unpriced  int64                        `json:"unpriced"`
	ByProduct byProductJSON[pricing.Money] `json:"by_product"`
}

func toSpendProviderJSON(r spend.ProviderRow) spendProviderJSON {
	return spendProviderJSON{Provider: r.Provider, Cost: r.Cost(), Saved: r.Saved(), Unpriced: r.Unpriced(), ByProduct: costByProduct(r.Totals)}
}

type spendPointJSON struct {
	pricing.Point
	ByProduct byProductJSON[pricing.Money] `json:"by_product"`
}

func toSpendPointJSON(p spend.Point) spendPointJSON {
	return spendPointJSON{Point: p.Point, ByProduct: byProductJSON[pricing.Money]{Sandboxes: p.Sandboxes, CI: p.CI}}
}

func (h Spend) report(c echo.Context) error {
	report, err := h.View.Report(c.Request().Context(), auth.Caller(c), periodQuery(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{
		"from":        report.Period.From,
		"to":          report.Period.To,
		"total_usd":   report.Cost(),
		"saved_usd":   report.Saved(),
		"by_product":  costByProduct(report.Totals),
		"by_provider": neverNull(domain.Map(report.ByProvider, toSpendProviderJSON)),
		"series":      domain.Map(report.Series, toSpendPointJSON),
		"unpriced":    byProductJSON[int64]{Sandboxes: report.Sandboxes.AllUnpriced(), CI: report.CI.Unpriced},
		"estimated": map[string]int64{
			"ci_jobs":                 report.CI.Estimated,
			"capped":                  report.Sandboxes.Capped,
			"default_size":            report.Sandboxes.DefaultSize,
			"cost_assumes_full_cpu":   report.Sandboxes.CostCeilings,
			"saving_assumes_full_cpu": report.Sandboxes.SavingCeilings,
		},
	})
}
