package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/billing/reconcile"
	"autopilot/domain/pricing"
)

// Reconciliation serves that view of Billing.
type Reconciliation struct {
	Site
	Service *reconcile.Service
	Prices  *pricing.Service
}

// Register adds the routes.
func (h Reconciliation) Register(*echo.Group) {}
