package web

import (
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/opportunities"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views/citab"
	"autopilot/views/ui"
)

const opportunitiesTitle = "CI opportunities"

// opportunitiesOrEstimate shows what GitHub's usage report can tell, until the first job arrives.
func (h CI) opportunitiesOrEstimate(c echo.Context) error {
	query := opportunities.Query{Level: api.LevelQuery(c)}
	if len(currentLink(c).Only(ui.RangeParams...).Query) > 0 {
		query.Period = h.dateRange(c).Query()
	}
	estimate, err := h.Reconciliation.FirstEstimate(c.Request().Context(), auth.Caller(c), query)
	if err != nil && domain.FieldErrorsOf(err) == nil {
		return err
	}
	if estimate == nil {
		// The views themselves ask again for a level that cannot be read.
		return h.orSetup(citab.OpportunitiesPath, h.opportunities)(c)
	}

	tab, err := h.tabForLevel(c, citab.OpportunitiesPath)
	if err != nil {
		return err
	}
	if query.Period == (domain.PeriodQuery{}) && !estimate.FirstDay.IsZero() {
		// The period's control would otherwise show the default, which the figures are not for.
		days := url.Values{"from": {estimate.FirstDay.Format(time.DateOnly)}, "to": {estimate.LastDay.Format(time.DateOnly)}}
		tab.Range = ui.ReadRange(days, tab.Now)
	}
	return h.page(c, opportunitiesTitle, citab.FirstEstimate(tab, *estimate))
}

func (h CI) opportunities(c echo.Context) error {
	tab, err := h.tabForLevel(c, citab.OpportunitiesPath)
	if err != nil {
		return err
	}
	if tab.LevelForm.Failed() {
		return h.page(c, opportunitiesTitle, citab.InvalidLevel(tab), tab.LevelForm)
	}

	report, err := h.Opportunities.Find(c.Request().Context(), auth.Caller(c), opportunities.Query{Period: tab.Range.Query(), Level: tab.Resolved.Level})
	if err != nil {
		return err
	}
	return h.page(c, opportunitiesTitle, citab.Opportunities(tab, report))
}
