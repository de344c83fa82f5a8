package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/alert"
	"autopilot/domain/audit/auditlog"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views/alerts"
)

// Alerts serves the Alerts pages.
type Alerts struct {
	Site
	Service *alert.Service
	Audit   *auditlog.Service
}

// Register adds the routes.
func (h Alerts) Register(pages, unlocked *echo.Group) {
	pages.GET(alerts.Path, h.list)
	pages.GET(alerts.DeliveriesPath, h.deliveries)
	pages.GET(alerts.DestinationsPath, h.showDestinations, auth.Admin)
	pages.POST(alerts.DestinationsPath, withForm(h.add), auth.Admin)
	pages.GET(alerts.EditPath, h.showEdit, auth.Admin)
	pages.POST(alerts.EditPath, withForm(h.edit), auth.Admin)
	pages.POST(alerts.SecretPath, withForm(h.replaceSecret), auth.Admin)
	pages.POST(alerts.RemovePath, withForm(h.remove), auth.Admin)
	unlocked.POST(alerts.TestPath, withForm(h.sendTest), auth.Admin)
}

func alertsFrame(c echo.Context) alerts.Frame {
	caller := auth.Caller(c)
	return alerts.Frame{Here: currentLink(c), Zone: caller.Org.Zone, IsAdmin: caller.IsAdmin()}
}

func (h Alerts) list(c echo.Context) (err error) {
	ctx := c.Request().Context()
	view := alerts.ListView{Frame: alertsFrame(c)}
	if view.Alerts, view.Next, err = h.Service.List(ctx, auth.Caller(c), api.AlertFilter(c)); err != nil {
		return err
	}
	if view.IsAdmin {
		destinations, err := h.Service.Destinations(ctx, auth.Caller(c))
		if err != nil {
			return err
		}
		view.Unsent = len(destinations) == 0
	}
	return h.page(c, "Alerts", alerts.List(view))
}

func (h Alerts) deliveries(c echo.Context) (err error) {
	view := alerts.DeliveriesView{Frame: alertsFrame(c)}
	if view.Messages, view.Next, err = h.Service.Messages(c.Request().Context(), auth.Caller(c), api.AlertFilter(c)); err != nil {
		return err
	}
	return h.page(c, "Deliveries", alerts.Deliveries(view))
}
