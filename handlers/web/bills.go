package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
)

// Bills serves that view of Billing.
type Bills struct {
	Site
	Service *bills.Service
	Prices  *pricing.Service
}

// Register adds the routes.
func (h Bills) Register(*echo.Group) {}
