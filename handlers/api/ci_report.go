package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/handlers/auth"
)

type workflowJSON struct {
	Repository string  `json:"repository"`
	Path       *string `json:"workflow_path"`
	Name       *string `json:"workflow"`
}

func toWorkflowJSON(repository string, workflow routing.Workflow) workflowJSON {
	return workflowJSON{Repository: repository, Path: domain.OrNil(workflow.Path), Name: domain.OrNil(workflow.Name)}
}

type (
	ciProviderRowJSON struct {
		Provider string `json:"provider"`
		routing.Totals
	}
	repositoryRowJSON struct {
		Repository string `json:"repository"`
		routing.Totals
	}
	workflowRowJSON struct {
		workflowJSON
		routing.Totals
	}
	jobRowJSON struct {
		workflowJSON
		Job string `json:"job"`
		routing.Totals
	}
)

func (h CI) report(c echo.Context) error {
	query := reports.Query{Period: periodQuery(c), Filter: reports.Filter{Level: LevelQuery(c)}}
	report, err := h.Reports.Report(c.Request().Context(), auth.Caller(c), query)
	if err != nil {
		return err
	}
	return ok(c, map[string]any{
		"from": report.Period.From, "to": report.Period.To, "totals": report.Totals, "series": report.Series,
		"by_provider": domain.Map(report.ByProvider, func(r reports.Row) any {
			return ciProviderRowJSON{Provider: r.Provider, Totals: r.Totals}
		}),
		"by_repository": domain.Map(report.ByRepository, func(r reports.Row) any {
			return repositoryRowJSON{Repository: r.Repository, Totals: r.Totals}
		}),
		"by_workflow": domain.Map(report.ByWorkflow, func(r reports.Row) any {
			return workflowRowJSON{workflowJSON: toWorkflowJSON(r.Repository, r.Workflow), Totals: r.Totals}
		}),
		"by_job": domain.Map(report.ByJob, func(r reports.Row) any {
			return jobRowJSON{workflowJSON: toWorkflowJSON(r.Repository, r.Workflow), Job: r.Job, Totals: r.Totals}
		}),
	})
}

type placementJSON struct {
	Default     any                 `json:"default"`
	Runner      any                 `json:"runner"`
	Provider    string              `json:"provider"`
	Reason      routing.Reason      `json:"reason"`
	Routed      bool                `json:"routed"`
	Count       int64               `json:"count"`
	Cost        *pricing.Money      `json:"estimated_cost_usd"`
	DefaultCost *pricing.Money      `json:"default_cost_usd"`
	Candidates  []routing.Candidate `json:"candidates"`
}

func toPlacementJSON(p routing.Placement) placementJSON {
	return placementJSON{
		Default:     runsOnJSON(p.Default, p),
		Runner:      runsOnJSON(p.Runner, p),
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
	routing.Origin
	Private        bool          `json:"private"`
	AssumedPrivate bool          `json:"assumed_private,omitempty"`
	Needs          routing.Needs `json:"needs"`
	SetInGit       bool          `json:"set_in_git"`
	settings.Merged
	placementJSON
	Jobs map[string]placementJSON `json:"jobs"`
}

func toCIDecisionJSON(d routing.Decision) ciDecisionJSON {
	j := ciDecisionJSON{
		DecisionID:     d.ID,
		At:             d.At,
		Origin:         d.Origin,
		Private:        !d.Public,
		AssumedPrivate: d.AssumedPrivate,
		Needs:          d.Needs,
		SetInGit:       d.SetInGit,
		Merged:         d.Settings,
		placementJSON:  toPlacementJSON(d.Default),
		Jobs:           map[string]placementJSON{},
	}
	for _, job := range d.Jobs {
		j.Jobs[job.Name] = toPlacementJSON(job)
	}
	return j
}

func (h CI) decisions(c echo.Context) error {
	query := reports.DecisionQuery{Period: periodQuery(c), Level: LevelQuery(c), Limit: c.QueryParam("limit"), Cursor: c.QueryParam("cursor")}
	decisions, next, err := h.Reports.Decisions(c.Request().Context(), auth.Caller(c), query)
	if err != nil {
		return err
	}
	return ok(c, map[string]any{"decisions": domain.Map(decisions, toCIDecisionJSON), "next_cursor": domain.OrNil(next)})
}
