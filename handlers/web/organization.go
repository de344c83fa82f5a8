package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/handlers/auth"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

const organizationPath = "/settings/organization"

// Organization serves the Organization page.
type Organization struct {
	Site
	Team *account.Team
}

// Register adds the routes.
func (h Organization) Register(pages *echo.Group) {
	pages.GET(organizationPath, h.show)
	pages.POST(organizationPath, withForm(h.save), auth.Admin)
}

func (h Organization) show(c echo.Context) error {
	return h.render(c, organizationForm(auth.Caller(c).Org))
}

func organizationForm(org account.Organization) ui.Form {
	return ui.EditForm("name", org.Name, "time_zone", org.Zone.String())
}

func (h Organization) render(c echo.Context, form ui.Form) error {
	caller := auth.Caller(c)
	form.ReadOnly = !caller.IsAdmin()
	return h.page(c, "Organization", settings.Organization(caller.Org, form), form)
}

func (h Organization) save(c echo.Context, form ui.Form) error {
	form.Merge(organizationForm(auth.Caller(c).Org))
	if form.Failed() {
		return h.render(c, form)
	}

	err := h.Team.UpdateOrganization(c.Request().Context(), auth.Caller(c), form.Get("name"), form.Get("time_zone"))
	if form.Reject(err) {
		return h.render(c, form)
	}
	if err != nil {
		return err
	}
	return h.redirectWithFlash(c, organizationPath, "Organization saved.")
}
