package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/rescue"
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

// maxJobRows cuts by_job, which can have a row for every job of every workflow.
const maxJobRows = 50

// ciStatsJSON has null for what no job has shown.
type ciStatsJSON struct {
	BilledMinutes float64  `json:"billed_minutes"`
	Failed        int64    `json:"failed"`
	FailureRate   *float64 `json:"failure_rate"`
	MedianRun     *float64 `json:"median_run_seconds"`
	P95Run        *float64 `json:"p95_run_seconds"`
	MedianWait    *float64 `json:"median_wait_seconds"`
	P95Wait       *float64 `json:"p95_wait_seconds"`
}

func toCIStatsJSON(s reports.Stats) ciStatsJSON {
	j := ciStatsJSON{BilledMinutes: s.Billed.Minutes(), Failed: s.Failed}
	if rate, known := s.FailureRate(); known {
		j.FailureRate = &rate
	}
	if s.Run.Count > 0 {
		j.MedianRun = new(s.Run.Median.Seconds())
		j.P95Run = new(s.Run.P95.Seconds())
	}
	if s.Wait.Count > 0 {
		j.MedianWait = new(s.Wait.Median.Seconds())
		j.P95Wait = new(s.Wait.P95.Seconds())
	}
	return j
}

type (
	ciFiguresJSON struct {
		routing.Totals
		ciStatsJSON
	}
	ciProviderRowJSON struct {
		Provider string `json:"provider"`
		ciFiguresJSON
	}
	repositoryRowJSON struct {
		Repository string `json:"repository"`
		ciFiguresJSON
	}
	workflowRowJSON struct {
		workflowJSON
		ciFiguresJSON
	}
	jobRowJSON struct {
		workflowJSON
		Job string `json:"job"`
		ciFiguresJSON
	}
	trendPointJSON struct {
		Start time.Time `json:"start"`
		ciStatsJSON
	}
)

func toCIFiguresJSON(r reports.Row) ciFiguresJSON {
	return ciFiguresJSON{Totals: r.Totals, ciStatsJSON: toCIStatsJSON(r.Stats)}
}

// CIReportQuery reads a report's period and filter.
func CIReportQuery(c echo.Context) reports.Query {
	filter := reports.Filter{Level: LevelQuery(c), WorkflowName: c.QueryParam("workflow"), Job: c.QueryParam("job"), Provider: c.QueryParam("provider")}
	return reports.Query{Period: periodQuery(c), Filter: filter}
}

func (h CI) report(c echo.Context) error {
	report, err := h.Reports.Report(c.Request().Context(), auth.Caller(c), CIReportQuery(c))
	if err != nil {
		return err
	}
	return ok(c, withPurged(map[string]any{
		"from": report.Period.From, "to": report.Period.To, "series": report.Series,
		"totals": toCIFiguresJSON(reports.Row{Totals: report.Totals, Stats: report.Stats}),
		"trend": domain.Map(report.Trend, func(p reports.TrendPoint) any {
			return trendPointJSON{Start: p.Start, ciStatsJSON: toCIStatsJSON(p.Stats)}
		}),
		"by_provider": domain.Map(report.ByProvider, func(r reports.Row) any {
			return ciProviderRowJSON{Provider: r.Provider, ciFiguresJSON: toCIFiguresJSON(r)}
		}),
		"by_repository": domain.Map(report.ByRepository, func(r reports.Row) any {
			return repositoryRowJSON{Repository: r.Repository, ciFiguresJSON: toCIFiguresJSON(r)}
		}),
		"by_workflow": domain.Map(report.ByWorkflow, func(r reports.Row) any {
			return workflowRowJSON{workflowJSON: toWorkflowJSON(r.Repository, r.Workflow), ciFiguresJSON: toCIFiguresJSON(r)}
		}),
		"by_job": domain.Map(report.ByJob[:min(len(report.ByJob), maxJobRows)], func(r reports.Row) any {
			return jobRowJSON{workflowJSON: toWorkflowJSON(r.Repository, r.Workflow), Job: r.Job, ciFiguresJSON: toCIFiguresJSON(r)}
		}),
	}, report.Purged))
}

type placementJSON struct {
	Default     any                   `json:"default"`
	Runner      any                   `json:"runner"`
	Provider    string                `json:"provider"`
	Reason      routing.Reason        `json:"reason"`
	Routed      bool                  `json:"routed"`
	Count       int64                 `json:"count"`
	Cost        *pricing.Money        `json:"estimated_cost_usd"`
	DefaultCost *pricing.Money        `json:"default_cost_usd"`
	Observed    *routing.ObservedMove `json:"observed,omitempty"`
	Candidates  []routing.Candidate   `json:"candidates"`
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
		Observed:    p.Observed,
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
	Jobs   map[string]placementJSON `json:"jobs"`
	Rescue *rescueJSON              `json:"rescue,omitempty"`
}

func toCIDecisionJSON(d routing.Decision, rescues rescue.Rescues) ciDecisionJSON {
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
		Rescue:         toRescueJSON(rescues.Of(d)),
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
	rescues, err := h.Rescue.OfDecisions(c.Request().Context(), auth.Caller(c), decisions...)
	if err != nil {
		return err
	}
	purged, err := h.Reports.Purged(c.Request().Context(), auth.Caller(c), query.Period)
	if err != nil {
		return err
	}
	page := domain.Map(decisions, func(d routing.Decision) ciDecisionJSON { return toCIDecisionJSON(d, rescues) })
	return ok(c, withPurged(map[string]any{"decisions": page, "next_cursor": domain.OrNil(next)}, purged))
}
