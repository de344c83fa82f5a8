package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci"
	"autopilot/domain/pricing"
	"autopilot/handlers/auth"
)

type workflowJSON struct {
	Repository string  `json:"repository"`
	Path       *string `json:"workflow_path"`
	Name       *string `json:"workflow"`
}

func toWorkflowJSON(repository string, workflow ci.Workflow) workflowJSON {
	return workflowJSON{Repository: repository, Path: orNull(workflow.Path), Name: orNull(workflow.Name)}
}

type (
	ciProviderRowJSON struct {
		Provider string `json:"provider"`
		ci.Figures
	}
	repositoryRowJSON struct {
		Repository string `json:"repository"`
		ci.Figures
	}
	workflowRowJSON struct {
		workflowJSON
		ci.Figures
	}
	jobRowJSON struct {
		workflowJSON
		Job string `json:"job"`
		ci.Figures
	}
)

func (h CI) report(c echo.Context) error {
	report, err := h.Service.Report(c.Request().Context(), auth.Caller(c), periodQuery(c))
	if err != nil {
		return err
	}
	return ok(c, map[string]any{
		"from": report.Period.From, "to": report.Period.To, "totals": report.Totals, "series": report.Series,
		"by_provider":   domain.Map(report.ByProvider, func(r ci.Row) any { return ciProviderRowJSON{Provider: r.Provider, Figures: r.Figures} }),
		"by_repository": domain.Map(report.ByRepository, func(r ci.Row) any { return repositoryRowJSON{Repository: r.Repository, Figures: r.Figures} }),
		"by_workflow": domain.Map(report.ByWorkflow, func(r ci.Row) any {
			return workflowRowJSON{workflowJSON: toWorkflowJSON(r.Repository, r.Workflow), Figures: r.Figures}
		}),
		"by_job": domain.Map(report.ByJob, func(r ci.Row) any {
			return jobRowJSON{workflowJSON: toWorkflowJSON(r.Repository, r.Workflow), Job: r.Job, Figures: r.Figures}
		}),
	})
}

type placementJSON struct {
	Default     string         `json:"default"`
	Runner      string         `json:"runner"`
	Provider    string         `json:"provider"`
	Reason      ci.Reason      `json:"reason"`
	Routed      bool           `json:"routed"`
	Count       int64          `json:"count"`
	Cost        *pricing.Money `json:"estimated_cost_usd"`
	DefaultCost *pricing.Money `json:"default_cost_usd"`
	Candidates  []ci.Candidate `json:"candidates"`
}

func toPlacementJSON(p ci.Placement) placementJSON {
	return placementJSON{
		Default:     p.Default,
		Runner:      p.Runner,
		Provider:    p.Provider,
		Reason:      p.Reason,
		Routed:      p.Moved,
		Count:       p.Count,
		Cost:        p.Cost,
		DefaultCost: p.DefaultCost,
		Candidates:  neverNull(p.Candidates),
	}
}

type ciDecisionJSON struct {
	DecisionID string    `json:"decision_id"`
	At         time.Time `json:"decided_at"`
	ci.Origin
	Private  bool     `json:"private"`
	Needs    ci.Needs `json:"needs"`
	SetInGit bool     `json:"set_in_git"`
	ci.Merged
	placementJSON
	Jobs map[string]placementJSON `json:"jobs"`
}

func toCIDecisionJSON(d ci.Decision) ciDecisionJSON {
	j := ciDecisionJSON{
		DecisionID:    d.ID,
		At:            d.At,
		Origin:        d.Origin,
		Private:       !d.Public,
		Needs:         d.Needs,
		SetInGit:      d.SetInGit,
		Merged:        d.Settings,
		placementJSON: toPlacementJSON(d.Default),
		Jobs:          map[string]placementJSON{},
	}
	for _, job := range d.Jobs {
		j.Jobs[job.Name] = toPlacementJSON(job)
	}
	return j
}

func (h CI) decisions(c echo.Context) error {
	query := ci.DecisionQuery{Period: periodQuery(c), Level: LevelQuery(c), Limit: c.QueryParam("limit"), Cursor: c.QueryParam("cursor")}
	decisions, next, err := h.Service.Decisions(c.Request().Context(), auth.Caller(c), query)
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"decisions": domain.Map(decisions, toCIDecisionJSON), "next_cursor": orNull(next)})
}
