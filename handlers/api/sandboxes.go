package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

// Sandboxes serves the sandbox routes.
type Sandboxes struct {
	Service *sandbox.Service
}

// Register adds the routes.
func (h Sandboxes) Register(g *echo.Group) {
	g.POST("/route", h.route(newDecisionEncoder()), auth.Scope(account.ScopeSandboxRoute))
	g.POST("/events", h.record, auth.Scope(account.ScopeSandboxRoute))
	g.GET("/autopilot/settings", h.settings)
	g.PUT("/autopilot/settings", h.changeSettings, auth.Admin)
	g.GET("/autopilot/report", h.report)
	g.GET("/autopilot/history", h.history)
	g.GET("/autopilot/export.csv", h.export)
	g.GET("/autopilot/rates", h.rates)
	g.PUT("/autopilot/rates", h.setRate, auth.Admin)
	g.DELETE("/autopilot/rates", h.removeRate, auth.Admin)
	g.POST("/autopilot/simulate", h.simulate, auth.Scope(account.ScopeRead))
}

func (h Sandboxes) record(c echo.Context) error {
	var batch sandbox.Batch
	if err := readJSON(c, &batch); err != nil {
		return err
	}
	receipt, err := h.Service.Ingest(c.Request().Context(), auth.Caller(c), batch)
	if err != nil {
		return err
	}
	return ok(c, receipt)
}
