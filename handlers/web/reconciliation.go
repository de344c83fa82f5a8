package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/billing/reconcile"
	"autopilot/handlers/auth"
	"autopilot/views/billingtab"
)

// Reconciliation serves that view of Billing.
type Reconciliation struct {
	Site
	Service *reconcile.Service
}

// Register adds the routes.
func (h Reconciliation) Register(pages *echo.Group) {
	pages.GET(billingtab.ReconciliationPath, h.show)
}

func (h Reconciliation) show(c echo.Context) error {
	tab, err := h.billingTab(c, billingtab.ReconciliationPath)
	if err != nil {
		return err
	}
	report, err := h.Service.Month(c.Request().Context(), auth.Caller(c), string(tab.Month))
	if err != nil {
		return err
	}
	return h.page(c, "Reconciliation", billingtab.Reconciliation(tab, report))
}
