package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/handlers/auth"
	"autopilot/views/billingtab"
)

// billingTab gathers what every view of Billing needs.
func (s Site) billingTab(c echo.Context, path string) (billingtab.Tab, error) {
	caller := auth.Caller(c)
	now := s.Now().In(caller.Org.Zone)
	tab := billingtab.Tab{Here: currentLink(c).At(path), Range: s.dateRange(c), Now: now, Month: billing.MonthOf(now).Add(-1), ReadOnly: !caller.IsAdmin()}

	var problems domain.FieldErrors
	if month := c.QueryParam("month"); month != "" {
		tab.Month = billing.ParseMonth("month", month, &problems)
	}
	return tab, problems.Err()
}
