package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/alert"
	"autopilot/domain/audit"
	"autopilot/handlers/auth"
	"autopilot/views/alerts"
	"autopilot/views/ui"
)

func (h Alerts) showDestinations(c echo.Context) error {
	return h.destinationsPage(c, alerts.DestinationsView{})
}

func (h Alerts) destinationsPage(c echo.Context, view alerts.DestinationsView) (err error) {
	view.Frame = alertsFrame(c)
	if view.Form.Values == nil {
		view.Form = ui.NewForm("kind", string(alert.Slack))
	}
	if view.Destinations, err = h.Service.Destinations(c.Request().Context(), auth.Caller(c)); err != nil {
		return err
	}
	if view.Changes, err = recentChanges(c, h.Audit, audit.Alerts, ""); err != nil {
		return err
	}
	return h.page(c, "Destinations", alerts.Destinations(view), view.Form)
}

func (h Alerts) find(c echo.Context, name string) (alert.Summary, error) {
	return h.Service.Destination(c.Request().Context(), auth.Caller(c), name)
}

func destinationInput(name string, form ui.Form) alert.DestinationInput {
	return alert.DestinationInput{Name: name, Kind: form.Get("kind"), URL: form.Get("url"), Types: form.Values["types"]}
}

// save renders the page itself if there is a new secret, because a redirect would have to carry it in a cookie.
func (h Alerts) save(c echo.Context, input alert.DestinationInput) error {
	saved, err := h.Service.PutDestination(c.Request().Context(), auth.Caller(c), input, h.PublicURL.For(c))
	switch {
	case err != nil:
		return err
	case saved.Secret != "":
		return h.destinationsPage(c, alerts.DestinationsView{Saved: saved})
	default:
		return h.redirectWithFlash(c, alerts.DestinationsPath, "Destination saved.")
	}
}

func (h Alerts) add(c echo.Context, form ui.Form) error {
	_, err := h.find(c, form.Get("name"))
	switch {
	case err == nil:
		err = domain.Invalid("name", "is taken by another destination; choose another name, or edit that one")
	case domain.CodeOf(err) == domain.CodeNotFound:
		err = h.save(c, destinationInput(form.Get("name"), form))
	}
	if form.Reject(err) {
		return h.destinationsPage(c, alerts.DestinationsView{Form: form})
	}
	return err
}

func (h Alerts) showEdit(c echo.Context) error {
	current, err := h.find(c, c.QueryParam("name"))
	if err != nil {
		return err
	}
	return h.editPage(c, current, alerts.EditForm(current))
}

func (h Alerts) editPage(c echo.Context, current alert.Summary, form ui.Form) error {
	return h.page(c, "Edit "+current.Name, alerts.Edit(alerts.EditView{Frame: alertsFrame(c), Destination: current, Form: form}), form)
}

func (h Alerts) edit(c echo.Context, form ui.Form) error {
	current, err := h.find(c, c.QueryParam("name"))
	if err != nil {
		return err
	}
	form.Merge(alerts.EditForm(current))
	if !form.Failed() {
		if err := h.save(c, destinationInput(current.Name, form)); !form.Reject(err) {
			return err
		}
	}
	return h.editPage(c, current, form)
}

func (h Alerts) replaceSecret(c echo.Context, form ui.Form) error {
	current, err := h.find(c, form.Get("name"))
	if err != nil {
		return err
	}
	if current.Kind != alert.Webhook {
		return ui.ErrStale
	}
	input := destinationInput(current.Name, alerts.EditForm(current))
	input.ReplaceSecret = true
	return h.save(c, input)
}

func (h Alerts) remove(c echo.Context, form ui.Form) error {
	current, err := h.find(c, form.Get("name"))
	if err != nil {
		return err
	}
	if form.IsStale("host", current.Host) {
		return ui.ErrStale
	}
	if err := h.Service.DeleteDestination(c.Request().Context(), auth.Caller(c), current.Name); err != nil {
		return err
	}
	return h.redirectWithFlash(c, alerts.DestinationsPath, "Destination removed.")
}

func (h Alerts) sendTest(c echo.Context, form ui.Form) error {
	sent, err := h.Service.SendTest(c.Request().Context(), auth.Caller(c), form.Get("name"))
	if err != nil {
		return err
	}
	return h.destinationsPage(c, alerts.DestinationsView{Tested: &sent})
}
