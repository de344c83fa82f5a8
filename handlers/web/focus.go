package web

import (
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/billing/focus"
	"autopilot/handlers/auth"
	"autopilot/views/billingtab"
	"autopilot/views/ui"
)

// Focus serves Billing's Export view.
type Focus struct {
	Site
	Service *focus.Service
}

// Register adds the route.
func (h Focus) Register(pages *echo.Group) {
	pages.GET(billingtab.ExportPath, h.show, h.explainPurged)
}

func (h Focus) show(c echo.Context) error {
	tab, err := h.billingTab(c, billingtab.ExportPath)
	if err != nil {
		return err
	}
	if params := c.QueryParams(); params.Has("month") && !slices.ContainsFunc(ui.RangeParams, params.Has) {
		month := tab.Month.Period(tab.Now.Location())
		tab.Here = tab.Here.With("from", month.From.Format(time.DateOnly), "to", domain.DayOffset(month.To, -1).Format(time.DateOnly))
		tab.Range = ui.ReadRange(tab.Here.Query, tab.Now)
	}
	query := focus.Query{Period: tab.Range.Period, TagKey: c.QueryParam("group_by")}
	summary, err := h.Service.Summarize(c.Request().Context(), auth.Caller(c), query)
	if err != nil {
		return err
	}
	view := billingtab.ExportView{Tab: tab, TagKey: query.TagKey, Summary: summary}
	return h.page(c, "Billing export", billingtab.Export(view), tab.Range.Form)
}
