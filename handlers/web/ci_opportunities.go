package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/ci/opportunities"
	"autopilot/handlers/auth"
	"autopilot/views/citab"
)

func (h CI) opportunities(c echo.Context) error {
	const title = "CI opportunities"
	tab, err := h.tabForLevel(c, citab.OpportunitiesPath)
	if err != nil {
		return err
	}
	if tab.LevelForm.Failed() {
		return h.page(c, title, citab.InvalidLevel(tab), tab.LevelForm)
	}

	report, err := h.Opportunities.Find(c.Request().Context(), auth.Caller(c), opportunities.Query{Period: tab.Range.Query(), Level: tab.Resolved.Level})
	if err != nil {
		return err
	}
	return h.page(c, title, citab.Opportunities(tab, report))
}
