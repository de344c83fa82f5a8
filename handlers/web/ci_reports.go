package web

import (
	"maps"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views/citab"
)

func (h CI) overview(c echo.Context) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	tab, err := h.tabForLevel(c, citab.OverviewPath)
	if err != nil {
		return err
	}
	if tab.LevelForm.Failed() {
		return h.page(c, "CI", citab.InvalidLevel(tab), tab.LevelForm)
	}

	var view citab.OverviewView
	query := reportQuery(c, tab)
	if view.Report, err = h.Reports.Report(ctx, caller, query); err != nil {
		return err
	}
	if view.Report.Filter.Job != "" {
		latest, err := h.Reports.Jobs(ctx, caller, reports.JobQuery{Query: query, Params: url.Values{"limit": {strconv.Itoa(citab.LatestJobsShown)}}})
		if err != nil {
			return err
		}
		view.Latest = latest.Jobs
	}
	if view.Previous, err = h.Reports.PreviousTotals(ctx, caller, view.Report); err != nil {
		return err
	}
	if view.Webhook, err = h.Settings.WebhookStatus(ctx, caller); err != nil {
		return err
	}
	if view.Ambiguous, err = h.Routing.AmbiguousJobs(ctx, caller, tab.Resolved.Level); err != nil {
		return err
	}
	if view.Levels, err = h.levelValues(c); err != nil {
		return err
	}
	return h.page(c, "CI", citab.Overview(tab, view))
}

func (h CI) levelValues(c echo.Context) (citab.LevelValues, error) {
	levels, err := h.Settings.SetLevels(c.Request().Context(), auth.Caller(c))
	values := citab.LevelValues{}
	for _, level := range levels {
		values[level.Level] = level.Own
	}
	return values, err
}

// reportQuery reads the filter as the API does, and takes the period that the page shows.
func reportQuery(c echo.Context, tab citab.Tab) reports.Query {
	return reports.Query{Period: tab.Range.Query(), Filter: api.CIReportQuery(c).Filter}
}

func (h CI) jobs(c echo.Context) error {
	tab, err := h.tabForLevel(c, citab.JobsPath)
	if err != nil {
		return err
	}
	if tab.LevelForm.Failed() {
		return h.page(c, "CI jobs", citab.InvalidLevel(tab), tab.LevelForm)
	}

	// The page keeps its own size, whatever the address says.
	query := reports.JobQuery{Query: reportQuery(c, tab), Params: maps.Clone(c.QueryParams())}
	query.Params.Del("limit")
	list, err := h.Reports.Jobs(c.Request().Context(), auth.Caller(c), query)
	if err != nil {
		return err
	}
	return h.page(c, "CI jobs", citab.Jobs(tab, list))
}

func (h CI) run(c echo.Context) error {
	key := routing.RunKey{Repository: c.QueryParam("repository"), ID: c.QueryParam("run_id")}
	run, err := h.Reports.Run(c.Request().Context(), auth.Caller(c), key)
	if err != nil {
		return err
	}
	tab, err := h.tab(c, citab.RunPath)
	if err != nil {
		return err
	}
	return h.page(c, "CI run", citab.Run(tab, run))
}

func (h CI) history(c echo.Context) error {
	tab, err := h.tabForLevel(c, citab.HistoryPath)
	if err != nil {
		return err
	}
	query := reports.DecisionQuery{Period: tab.Range.Query(), Level: tab.Resolved.Level, Cursor: c.QueryParam("cursor"), OmitCandidates: true}
	decisions, next, err := h.Reports.Decisions(c.Request().Context(), auth.Caller(c), query)
	if err != nil {
		return err
	}
	rescues, err := h.Rescue.OfDecisions(c.Request().Context(), auth.Caller(c), decisions...)
	if err != nil {
		return err
	}
	if tab.Purged, err = h.Reports.Purged(c.Request().Context(), auth.Caller(c), query.Period); err != nil {
		return err
	}
	return h.page(c, "CI history", citab.History(tab, decisions, rescues, next), tab.LevelForm)
}

func (h CI) decision(c echo.Context) error {
	decision, jobs, err := h.Reports.Decision(c.Request().Context(), auth.Caller(c), c.Param("id"))
	if err != nil {
		return err
	}
	tab, err := h.tab(c, citab.HistoryPath+"/"+decision.ID)
	if err != nil {
		return err
	}
	rescues, err := h.Rescue.OfDecisions(c.Request().Context(), auth.Caller(c), decision)
	if err != nil {
		return err
	}

	view := citab.DecisionView{Decision: decision, Jobs: jobs, Rescue: rescues.Of(decision)}
	if decision.Tier() == settings.TierWorkflow {
		workflows, err := h.Settings.JobSettings(c.Request().Context(), auth.Caller(c), decision.Level)
		if err != nil {
			return err
		}
		if len(workflows) > 0 {
			view.JobSettings = workflows[0]
		}
	}
	return h.page(c, "CI decision", citab.Decision(tab, view))
}
