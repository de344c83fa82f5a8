package web

import (
	"maps"
	"net/url"

	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/handlers/auth"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

const keysPath = "/settings/keys"

// Keys serves the API keys page.
type Keys struct {
	Site
	Keys *account.Keys
}

// Register adds the routes.
func (h Keys) Register(pages *echo.Group) {
	pages.GET(keysPath, h.show)
	pages.POST(keysPath, withForm(h.create))
	pages.POST(keysPath+"/:id/revoke", h.revoke)
	pages.POST(keysPath+"/:id/give", h.give)
}

// show takes its form's values from the query, so that setup steps can link to it with a scope chosen.
func (h Keys) show(c echo.Context) error {
	return h.render(c, settings.Keys{Form: newKeyForm(c.QueryParams())})
}

// newKeyForm offers an admin a key of the organization. A post that names no holder, as older scripts send, makes a personal one.
func newKeyForm(chosen url.Values) ui.Form {
	form := ui.NewForm("holder", settings.OrganizationHolder)
	maps.Copy(form.Values, chosen)
	return form
}

func (h Keys) render(c echo.Context, view settings.Keys) (err error) {
	caller := auth.Caller(c)
	view.Caller, view.Here, view.Now = caller, currentLink(c).At(keysPath), h.Now()
	view.Keys, err = h.Keys.List(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	return h.page(c, "API keys", view.Body(), view.Form)
}

// create renders the page itself, because a redirect would have to carry the secret in a cookie.
func (h Keys) create(c echo.Context, form ui.Form) error {
	secret, err := h.Keys.Create(c.Request().Context(), auth.Caller(c), account.NewKey{
		Name:            form.Get("name"),
		Scopes:          form.Values["scopes"],
		ForOrganization: form.Get("holder") == settings.OrganizationHolder,
		Expires:         form.Get("expires"),
	})
	if form.Reject(err) {
		return h.render(c, settings.Keys{Form: form})
	}
	if err != nil {
		return err
	}
	return h.render(c, settings.Keys{Secret: secret, Form: newKeyForm(nil)})
}

func (h Keys) revoke(c echo.Context) error {
	if err := h.Keys.Revoke(c.Request().Context(), auth.Caller(c), c.Param("id")); err != nil {
		return err
	}
	return h.redirectWithFlash(c, keysPath, "Key revoked.")
}

func (h Keys) give(c echo.Context) error {
	if err := h.Keys.GiveToOrganization(c.Request().Context(), auth.Caller(c), c.Param("id")); err != nil {
		return err
	}
	return h.redirectWithFlash(c, keysPath, "The key is now the organization's.")
}
