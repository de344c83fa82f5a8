package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/billing/focus"
)

// Focus serves the export with FOCUS columns.
type Focus struct {
	Service *focus.Service
}

// Register adds the routes.
func (h Focus) Register(*echo.Group) {}
