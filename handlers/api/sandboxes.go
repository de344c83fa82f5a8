package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/handlers/auth"
)

// Sandboxes serves the sandbox routes.
type Sandboxes struct {
	Service *sandbox.Service
}

// Register adds the routes.
func (h Sandboxes) Register(g *echo.Group) {
	g.POST("/route", h.route, auth.Scope(account.ScopeSandboxRoute))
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

type decisionJSON struct {
	DecisionID         string          `json:"decision_id"`
	Provider           string          `json:"provider"`
	Order              []string        `json:"order"`
	Reason             sandbox.Reason  `json:"reason"`
	Policy             sandbox.Policy  `json:"policy"`
	ExpectedRunSeconds float64         `json:"expected_run_seconds"`
	Candidates         []candidateJSON `json:"candidates"`
}

type candidateJSON struct {
	Provider          string          `json:"provider"`
	USDPerHour        *float64        `json:"usd_per_hour"`
	ExpectedCost      *pricing.Money  `json:"expected_cost_usd"`
	StartTimeMS       *float64        `json:"start_time_ms"`
	StartTimeSource   *sandbox.Source `json:"start_time_source"`
	SuccessRate       *float64        `json:"success_rate"`
	SuccessRateSource *sandbox.Source `json:"success_rate_source"`
	Note              string          `json:"note"`
}

func toCandidateJSON(c sandbox.Candidate) candidateJSON {
	j := candidateJSON{Provider: c.Provider, Note: c.Note}
	if c.Terms != nil {
		j.USDPerHour, j.ExpectedCost = new(c.Terms.Hourly.Dollars()), &c.ExpectedCost
	}
	if c.StartTime.Known() {
		j.StartTimeMS, j.StartTimeSource = &c.StartTime.Value, &c.StartTime.Source
	}
	if c.SuccessRate.Known() {
		j.SuccessRate, j.SuccessRateSource = &c.SuccessRate.Value, &c.SuccessRate.Source
	}
	return j
}

func (h Sandboxes) route(c echo.Context) error {
	var request sandbox.RouteRequest
	if err := readJSON(c, &request); err != nil {
		return err
	}
	decision, err := h.Service.Route(c.Request().Context(), auth.Caller(c), request)
	if err != nil {
		return err
	}
	order := listOf(decision.Candidates, func(c sandbox.Candidate) string { return c.Provider })
	return ok(c, decisionJSON{
		DecisionID: decision.ID, Provider: order[0], Order: order, Reason: decision.Reason, Policy: decision.Policy,
		ExpectedRunSeconds: float64(decision.ExpectedRun.Microseconds()) / 1e6, Candidates: listOf(decision.Candidates, toCandidateJSON),
	})
}

func (h Sandboxes) record(c echo.Context) error {
	var batch sandbox.Batch
	if err := readJSON(c, &batch); err != nil {
		return err
	}
	receipt, err := h.Service.Record(c.Request().Context(), auth.Caller(c), batch)
	if err != nil {
		return err
	}
	return ok(c, receipt)
}
