package web

import (
	"github.com/labstack/echo/v4"

	"autopilot/domain/account"
	"autopilot/handlers/auth"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

const membersPath = "/settings/members"

// Members serves the Members page.
type Members struct {
	Site
	Team        *account.Team
	Invitations *account.Invitations
}

// Register adds the routes.
func (h Members) Register(pages *echo.Group) {
	pages.GET(membersPath, func(c echo.Context) error { return h.render(c, settings.Members{}) })
	pages.POST(membersPath+"/:id/role", withForm(h.setRole))
	pages.POST(membersPath+"/:id/remove", h.remove)
	pages.POST(membersPath, withForm(h.invite))
	pages.POST("/settings/invitations/:id/withdraw", h.withdraw)
}

func (h Members) render(c echo.Context, view settings.Members) (err error) {
	ctx := c.Request().Context()
	view.Caller = auth.Caller(c)
	view.Form.ReadOnly = !view.Caller.IsAdmin()
	view.Members, err = h.Team.Members(ctx, view.Caller)
	if err != nil {
		return err
	}
	view.Invitations, err = h.Invitations.Pending(ctx, view.Caller)
	if err != nil {
		return err
	}
	return h.page(c, "Members", view.Body(), view.Form)
}

func (h Members) setRole(c echo.Context, form ui.Form) error {
	if err := h.Team.SetRole(c.Request().Context(), auth.Caller(c), c.Param("id"), form.Get("role")); err != nil {
		return err
	}
	return h.redirectWithFlash(c, membersPath, "Role changed.")
}

func (h Members) remove(c echo.Context) error {
	caller := auth.Caller(c)
	if err := h.Team.Remove(c.Request().Context(), caller, c.Param("id")); err != nil {
		return err
	}
	if c.Param("id") == caller.User.ID {
		return h.redirectToLogin(c)
	}
	return h.redirectWithFlash(c, membersPath, "Removed. Their keys no longer work.")
}

func (h Members) invite(c echo.Context, form ui.Form) error {
	token, err := h.Invitations.Create(c.Request().Context(), auth.Caller(c), form.Get("email"), form.Get("role"))
	if form.Reject(err) {
		return h.render(c, settings.Members{Form: form})
	}
	if err != nil {
		return err
	}
	return h.render(c, settings.Members{Link: h.PublicURL.For(c) + "/invitations/" + token})
}

func (h Members) withdraw(c echo.Context) error {
	if err := h.Invitations.Withdraw(c.Request().Context(), auth.Caller(c), c.Param("id")); err != nil {
		return err
	}
	return h.redirectWithFlash(c, membersPath, "Invitation withdrawn.")
}
