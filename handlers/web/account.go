package web

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/handlers/auth"
	"autopilot/views"
	"autopilot/views/settings"
	"autopilot/views/ui"
)

const accountPath = "/settings/account"

// Account serves what a signed-in person does with their own sign-in.
type Account struct {
	Site
	SignIns *account.SignIns
}

// Register adds the routes.
func (h Account) Register(pages, unlocked *echo.Group) {
	pages.GET("/", func(c echo.Context) error { return redirect(c, homePath) })
	pages.GET(accountPath, func(c echo.Context) error { return h.render(c, ui.Form{}) })
	unlocked.POST(accountPath, withForm(h.changePassword))
}

// RegisterSession adds the routes that belong to no organization, given the guard that requires a sign-in.
func (h Account) RegisterSession(e *echo.Echo, guard echo.MiddlewareFunc) {
	guarded := append([]echo.MiddlewareFunc{ignoreOrganization}, h.GuardedUnlocked(guard)...)
	e.POST("/switch", withForm(h.switchOrganization), guarded...)
	e.POST("/logout", h.signOut, guarded...)
}

func (h Account) render(c echo.Context, form ui.Form) error {
	caller := auth.Caller(c)
	canChangePassword, err := h.SignIns.CanChangePassword(c.Request().Context(), caller)
	if err != nil {
		return err
	}
	return h.page(c, "Account", settings.Account(caller.User, canChangePassword, form), form)
}

func (h Account) changePassword(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	token, err := h.SignIns.ChangePassword(ctx, auth.Caller(c), auth.Address(c), form.Get("current_password"), form.Get("password"))
	if form.Reject(err) || rejectThrottled(c, &form, err) {
		return h.render(c, form)
	}
	if err != nil {
		return err
	}
	if err := h.Cookies.SignIn(c, token); err != nil {
		return err
	}
	return h.redirectWithFlash(c, accountPath, "Password changed.")
}

func (h Account) switchOrganization(c echo.Context, form ui.Form) error {
	session, _ := auth.Session(c)
	if err := h.SignIns.Switch(c.Request().Context(), session, form.Get("org_id")); err != nil {
		return err
	}
	section := cmp.Or(views.SectionOf(form.Get("from")), homePath)
	return redirect(c, inOrganization(section, domain.Normalize(form.Get("org_id"))))
}

// inOrganization returns the address of a page in an organization other than the request's.
func inOrganization(path, orgID string) string {
	return ui.Link{Path: path}.With(ui.OrganizationParam, orgID).String()
}

func (h Account) signOut(c echo.Context) error {
	session, _ := auth.Session(c)
	if err := h.SignIns.End(c.Request().Context(), session); err != nil {
		return err
	}
	return h.redirectSignedOut(c, "You are signed out.")
}

// redirectSignedOut follows the end of a sign-in, and shows message on the sign-in page.
func (s Site) redirectSignedOut(c echo.Context, message string) error {
	if err := s.Cookies.SignOut(c); err != nil {
		return err
	}
	if err := s.Cookies.SetFlash(c, message); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, loginPath)
}
