package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/ci"
	"autopilot/handlers/auth"
	"autopilot/views/citab"
)

func (h CI) overview(c echo.Context) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	tab, err := h.tab(c, citab.OverviewPath)
	if err != nil {
		return err
	}
	var view citab.OverviewView
	if view.Report, err = h.Service.Report(ctx, caller, tab.Range.Query()); err != nil {
		return err
	}
	if view.Previous, err = h.Service.PreviousTotals(ctx, caller, view.Report.Period); err != nil {
		return err
	}
	if view.Webhook, err = h.Service.Webhook(ctx, caller); err != nil {
		return err
	}
	return h.page(c, "CI", citab.Overview(tab, view))
}

func (h CI) history(c echo.Context) error {
	tab, err := h.levelledTab(c, citab.HistoryPath)
	if err != nil {
		return err
	}
	query := ci.DecisionQuery{Period: tab.Range.Query(), Level: tab.Setup.Level, Cursor: c.QueryParam("cursor"), Brief: true}
	decisions, next, err := h.Service.Decisions(c.Request().Context(), auth.Caller(c), query)
	if err != nil {
		return err
	}
	return h.page(c, "CI history", citab.History(tab, decisions, next), tab.LevelForm)
}

func (h CI) decision(c echo.Context) error {
	decision, jobs, err := h.Service.Decision(c.Request().Context(), auth.Caller(c), c.Param("id"))
	if err != nil {
		return err
	}
	tab, err := h.tab(c, citab.HistoryPath)
	if err != nil {
		return err
	}
	return h.page(c, "CI decision", citab.Decision(tab, decision, jobs))
}
