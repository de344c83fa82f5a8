package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/billing/bills"
)

// Bills imports providers' bills.
type Bills struct {
	Service *bills.Service
}

// Register adds the routes.
func (h Bills) Register(*echo.Group) {}
