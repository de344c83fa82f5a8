package api

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/pricing"
	"autopilot/handlers/auth"
)

type workflowSavingJSON struct {
	workflowJSON
	Jobs        int64         `json:"jobs"`
	Unpriced    int64         `json:"unpriced"`
	Cost        pricing.Money `json:"estimated_cost_usd"`
	Saving      pricing.Money `json:"potential_saving_usd"`
	Runs        int64         `json:"runs"`
	RoutingCost pricing.Money `json:"added_routing_cost_usd"`
	Provider    *string       `json:"provider"`
	BreakEven   *int          `json:"break_even_slowdown_percent"`
	Routed      bool          `json:"already_routed"`
	Moves       []moveJSON    `json:"moves"`
	Stays       []stayJSON    `json:"stays"`
}

type stayJSON struct {
	Job    string               `json:"job"`
	Label  string               `json:"runner"`
	Reason opportunities.Reason `json:"reason"`
	Jobs   int64                `json:"jobs"`
	Cost   pricing.Money        `json:"estimated_cost_usd"`
}

type moveJSON struct {
	Job       string        `json:"job"`
	From      string        `json:"from"`
	To        string        `json:"to"`
	Provider  string        `json:"provider"`
	Connected bool          `json:"connected"`
	Jobs      int64         `json:"jobs"`
	Saving    pricing.Money `json:"saving_usd"`
}

func toWorkflowSavingJSON(w opportunities.Workflow) workflowSavingJSON {
	j := workflowSavingJSON{
		workflowJSON: toWorkflowJSON(w.Repository, w.Workflow),
		Jobs:         w.Totals.Jobs,
		Unpriced:     w.Totals.Unpriced,
		Cost:         w.Totals.Cost,
		Saving:       w.Saving,
		Runs:         w.Runs,
		RoutingCost:  w.RoutingCost,
		Provider:     domain.OrNil(w.Provider()),
		Routed:       w.Routed,
		Moves: domain.Map(w.Moves, func(m opportunities.Move) moveJSON {
			return moveJSON{Job: m.Job, From: m.From, To: m.To, Provider: m.Provider, Connected: m.Connected, Jobs: m.Jobs, Saving: m.Saving}
		}),
		Stays: domain.Map(w.Stays, func(s opportunities.Stay) stayJSON { return stayJSON(s) }),
	}
	if percent, found := w.BreakEvenSlowdown(); found {
		j.BreakEven = &percent
	}
	return j
}

type causeJSON struct {
	workflowJSON
	Job      string        `json:"job"`
	Count    int64         `json:"count"`
	Of       int64         `json:"jobs"`
	Unpriced int64         `json:"unpriced"`
	Cost     pricing.Money `json:"cost_usd"`
}

func toCausesJSON(loss opportunities.Loss) []causeJSON {
	return domain.Map(loss.Causes, func(c opportunities.Cause) causeJSON {
		return causeJSON{workflowJSON: toWorkflowJSON(c.Repository, c.Workflow), Job: c.Job, Count: c.Count, Of: c.Of, Unpriced: c.Unpriced, Cost: c.Cost}
	})
}

func (h CI) opportunities(c echo.Context) error {
	// The report takes these too, and ignoring one would give amounts that are too large.
	for _, name := range []string{"job", "provider", "workflow"} {
		if c.QueryParam(name) != "" {
			return domain.Invalid(name, "cannot narrow opportunities; use repository and workflow_path")
		}
	}
	query := opportunities.Query{Period: periodQuery(c), Level: LevelQuery(c)}
	report, err := h.Opportunities.Find(c.Request().Context(), auth.Caller(c), query)
	if err != nil {
		return err
	}
	estimate, err := h.Reconciliation.FirstEstimate(c.Request().Context(), auth.Caller(c), query)
	if err != nil {
		return err
	}

	waste := map[string]any{}
	for name, loss := range map[string]opportunities.Loss{
		"failed": report.Waste.Failed, "cancelled": report.Waste.Cancelled, "rerun": report.Waste.Rerun, "rounding": report.Waste.Rounding,
	} {
		waste[name+"_usd"] = loss.Cost
		waste[name+"_jobs"] = toCausesJSON(loss)
	}
	answer := map[string]any{
		"from": report.Period.From, "to": report.Period.To,
		"estimated_cost_usd": report.Totals.Cost, "unpriced": report.Totals.Unpriced, "estimated": report.Totals.Estimated,
		"potential_saving_usd": report.Saving, "workflows": domain.Map(report.Workflows, toWorkflowSavingJSON),
		"waste": waste, "flaky_usd": report.Flaky.Cost, "flaky": toCausesJSON(report.Flaky),
	}
	if estimate != nil {
		answer["first_estimate"] = toFirstEstimateJSON(*estimate)
	}
	return ok(c, answer)
}
