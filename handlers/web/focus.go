package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/billing/focus"
	"autopilot/domain/pricing"
)

// Focus serves that view of Billing.
type Focus struct {
	Site
	Service *focus.Service
	Prices  *pricing.Service
}

// Register adds the routes.
func (h Focus) Register(*echo.Group) {}
