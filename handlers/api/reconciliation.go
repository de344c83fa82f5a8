package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/billing/reconcile"
)

// Reconciliation compares bills with estimates.
type Reconciliation struct {
	Service *reconcile.Service
}

// Register adds the routes.
func (h Reconciliation) Register(*echo.Group) {}
