package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/domain/feed"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

// Sandboxes serves the sandbox routes.
type Sandboxes struct {
	Service *sandbox.Service
	Feeds   *feed.Service
}

// Register adds the routes.
func (h Sandboxes) Register(g *echo.Group) {
	g.POST("/route", h.route(newDecisionEncoder()), auth.Scope(account.ScopeSandboxRoute))
	g.POST("/events", h.ingest, auth.Scope(account.ScopeSandboxRoute), noteClientDelivery(h.Feeds))
	g.GET("/autopilot/settings", h.settings)
	g.PUT("/autopilot/settings", h.changeSettings, auth.Admin)
	g.GET("/autopilot/report", h.report)
	g.GET("/autopilot/history", h.history)
	g.GET("/autopilot/export.csv", h.export)
	g.POST("/autopilot/end", h.endRun, auth.Admin)
	g.POST("/autopilot/reopen", h.reopenRun, auth.Admin)
	g.POST("/autopilot/void", h.setVoided(true), auth.Admin)
	g.POST("/autopilot/restore", h.setVoided(false), auth.Admin)
	g.GET("/autopilot/unpriced", h.unpriced)
	g.GET("/autopilot/rates", h.rates)
	g.PUT("/autopilot/rates", h.setRate, auth.Admin)
	g.DELETE("/autopilot/rates", h.removeRate, auth.Admin)
	g.POST("/autopilot/reprice", h.reprice, auth.Admin)
	g.POST("/autopilot/simulate", h.simulate, auth.Scope(account.ScopeRead))
}
