package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/billing/focus"
	"autopilot/handlers/auth"
	"autopilot/views/billingtab"
)

// Focus serves Billing's Export view.
type Focus struct {
	Site
	Service *focus.Service
}

// Register adds the route.
func (h Focus) Register(pages *echo.Group) {
	pages.GET(billingtab.ExportPath, h.show)
}

func (h Focus) show(c echo.Context) error {
	tab, err := h.billingTab(c, billingtab.ExportPath)
	if err != nil {
		return err
	}
	query := focus.Query{Period: tab.Range.Period, TagKey: c.QueryParam("group_by")}
	summary, err := h.Service.Summarize(c.Request().Context(), auth.Caller(c), query)
	if err != nil {
		return err
	}
	view := billingtab.ExportView{Tab: tab, TagKey: query.TagKey, Summary: summary}
	return h.page(c, "Billing export", billingtab.Export(view), tab.Range.Form)
}
