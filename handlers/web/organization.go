package web

import (
	"strconv"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/retention"
	"autopilot/handlers/auth"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

const organizationPath = settings.OrganizationPath

// Organization serves the Organization page.
type Organization struct {
	Site
	Team      *account.Team
	Retention *retention.Service
}

// Register adds the routes.
func (h Organization) Register(pages *echo.Group) {
	pages.GET(organizationPath, h.show)
	pages.POST(organizationPath, withForm(h.save), auth.Admin)
	pages.POST(settings.RetentionPath, withForm(h.saveRetention), auth.Admin)
}

func (h Organization) show(c echo.Context) error {
	return h.render(c, organizationForm(auth.Caller(c).Org), ui.Form{Values: c.QueryParams()})
}

func organizationForm(org account.Organization) ui.Form {
	return ui.EditForm("name", org.Name, "time_zone", org.Zone.String())
}

func (h Organization) render(c echo.Context, form, days ui.Form) error {
	caller := auth.Caller(c)
	form.ReadOnly = !caller.IsAdmin()
	view, err := h.retentionView(c, days)
	if err != nil {
		return err
	}
	return h.page(c, "Organization", settings.Organization(caller.Org, form, view), form, view.Form)
}

func (h Organization) save(c echo.Context, form ui.Form) error {
	form.Merge(organizationForm(auth.Caller(c).Org))
	if form.Failed() {
		return h.render(c, form, ui.Form{})
	}

	err := h.Team.UpdateOrganization(c.Request().Context(), auth.Caller(c), form.Get("name"), form.Get("time_zone"))
	if form.Reject(err) {
		return h.render(c, form, ui.Form{})
	}
	if err != nil {
		return err
	}
	return h.redirectWithFlash(c, organizationPath, "Organization saved.")
}

// retentionView has a review of the days in a form, if it holds any.
func (h Organization) retentionView(c echo.Context, form ui.Form) (view settings.RetentionView, err error) {
	ctx, caller := c.Request().Context(), auth.Caller(c)
	view = settings.RetentionView{Zone: caller.Org.Zone, Form: ui.NewForm("days", form.Get("days"))}
	view.Form.ID, view.Form.Problems, view.Form.ReadOnly = "retention", form.Problems, !caller.IsAdmin()
	if view.Status, err = h.Retention.Status(ctx, caller); err != nil || view.Form.ReadOnly || form.Failed() {
		return view, err
	}
	if !form.Values.Has("days") {
		if view.Days > 0 {
			view.Form.Values.Set("days", strconv.Itoa(view.Days))
		}
		return view, nil
	}

	days := domain.OrZero(view.Form.Int("days"))
	view.Previews, err = h.Retention.Preview(ctx, caller, days)
	if view.Form.Reject(err) {
		return view, nil
	}
	view.Proposed = days
	return view, err
}

// saveRetention turns retention off if the form has no days.
func (h Organization) saveRetention(c echo.Context, form ui.Form) error {
	ctx, caller := c.Request().Context(), auth.Caller(c)
	status, err := h.Retention.Status(ctx, caller)
	if err != nil {
		return err
	}

	form.RequireUnchanged(settings.ShownDaysField, strconv.Itoa(status.Days), "retention")
	days := form.Int("days")
	if !form.Failed() {
		_, err = h.Retention.Set(ctx, caller, days)
	}
	switch {
	case form.Reject(err), form.Failed():
		return h.render(c, organizationForm(caller.Org), form)
	case err != nil:
		return err
	case days == nil:
		return h.redirectWithFlash(c, organizationPath, "Retention is off.")
	default:
		return h.redirectWithFlash(c, organizationPath, "Retention saved. Older records are purged in the background.")
	}
}
