package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/handlers/auth"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

const keysPath = "/settings/keys"

// Keys serves the Personal API Keys page.
type Keys struct {
	Site
	Keys *account.Keys
}

// Register adds the routes.
func (h Keys) Register(pages *echo.Group) {
	pages.GET(keysPath, h.show)
	pages.POST(keysPath, withForm(h.create))
	pages.POST(keysPath+"/:id/revoke", h.revoke)
}

// show takes its form's values from the query, so that setup steps can link to it with a scope chosen.
func (h Keys) show(c echo.Context) error {
	return h.render(c, settings.Keys{Form: ui.Form{Values: c.QueryParams()}})
}

func (h Keys) render(c echo.Context, view settings.Keys) (err error) {
	caller := auth.Caller(c)
	view.Org = caller.Org
	view.Keys, err = h.Keys.List(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	return h.page(c, "Personal API Keys", view.Body(), view.Form)
}

// create renders the page itself, because a redirect would have to carry the secret in a cookie.
func (h Keys) create(c echo.Context, form ui.Form) error {
	secret, err := h.Keys.Create(c.Request().Context(), auth.Caller(c), form.Get("name"), form.Values["scopes"])
	if form.Reject(err) {
		return h.render(c, settings.Keys{Form: form})
	}
	if err != nil {
		return err
	}
	return h.render(c, settings.Keys{Secret: secret})
}

func (h Keys) revoke(c echo.Context) error {
	if err := h.Keys.Revoke(c.Request().Context(), auth.Caller(c), c.Param("id")); err != nil {
		return err
	}
	return h.redirectWithFlash(c, keysPath, "Key revoked.")
}
