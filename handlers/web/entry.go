package web

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/handlers/auth"
	"autopilot/views/entry"
	"autopilot/views/ui"
)

const loginPath = "/login"

// localPath matches the paths that a sign-in may redirect to. It excludes other sites, to prevent an open redirect.
var localPath = regexp.MustCompile(`^/((autopilot|settings)/[\w/-]*(\.csv)?)?(\?[!-~]*)?$`)

// Entry serves the pages that lead to a sign-in. They are the only public ones.
type Entry struct {
	Site
	Accounts account.Services
}

// Register adds the routes.
func (h Entry) Register(e *echo.Echo) {
	e.GET(loginPath, h.showLogin)
	e.HEAD(loginPath, h.showLogin) // an uptime monitor that checks / is redirected here
	e.POST(loginPath, withForm(h.login))
	e.GET("/setup/:token", func(c echo.Context) error { return renderSetup(c, ui.Form{}) }, h.requireSetupLink)
	e.POST("/setup/:token", withForm(h.setup), h.Guarded(h.requireSetupLink)...)
	e.GET("/invitations/:token", h.showInvitation)
	e.POST("/invitations/:token", withForm(h.acceptInvitation), h.Guarded(h.requireInvitation)...)
	h.registerSSO(e)
}

// IsEntry reports whether a route is one of Entry's.
func IsEntry(route string) bool {
	return strings.HasPrefix(route, loginPath) || strings.HasPrefix(route, "/setup/") || strings.HasPrefix(route, "/invitations/")
}

// loginLink returns the address of a sign-in that leads back to a request's page or, from a form, to the page that held it.
func loginLink(request *http.Request) ui.Link {
	next := request.RequestURI
	if request.Method != http.MethodGet {
		next = ""
		if page, err := url.Parse(request.Referer()); err == nil {
			next = page.RequestURI()
		}
	}
	if next == "/" || !localPath.MatchString(next) {
		return ui.Link{Path: loginPath}
	}
	return ui.Link{Path: loginPath}.With("next", next)
}

func (h Entry) showLogin(c echo.Context) error {
	// htmx has followed a redirect, and would put this page inside the signed-in one.
	if fromHTMX(c.Request()) {
		c.Response().Header().Set("HX-Redirect", c.Request().RequestURI)
		return c.NoContent(http.StatusOK)
	}

	needsSetup, err := h.Accounts.Setup.Needed(c.Request().Context())
	if err != nil {
		return err
	}
	message, err := h.Cookies.PopFlash(c)
	if err != nil {
		return err
	}
	view := entry.Login{Form: ui.NewForm("next", c.QueryParam("next")), Flash: message, NeedsSetup: needsSetup}
	return h.renderLogin(c, http.StatusOK, view)
}

func (h Entry) renderLogin(c echo.Context, status int, view entry.Login) error {
	view.Methods = h.methods()
	return renderPublic(c, status, "Sign in", view.Body())
}

func (h Entry) methods() entry.Methods {
	return entry.Methods{Password: h.Accounts.SignIns.PasswordsOn(), SSO: h.Accounts.SSO.Enabled()}
}

func (h Entry) login(c echo.Context, form ui.Form) error {
	attempt := account.PasswordAttempt{Email: form.Get("email"), Password: form.Get("password"), From: auth.Address(c)}
	token, err := h.Accounts.SignIns.Start(c.Request().Context(), attempt)
	if domain.CodeOf(err) == domain.CodeUnauthenticated {
		return h.renderLogin(c, http.StatusUnauthorized, entry.Login{Form: form, Error: err.Error()})
	}
	if rejectThrottled(c, &form, err) {
		return h.renderLogin(c, http.StatusTooManyRequests, entry.Login{Form: form, Error: err.Error()})
	}
	if err != nil {
		return err
	}
	return h.completeSignIn(c, token, form.Get("next"))
}

// rejectThrottled is Form.Reject for the error that follows too many wrong passwords.
func rejectThrottled(c echo.Context, form *ui.Form, err error) bool {
	throttled, ok := errors.AsType[account.ThrottledError](err)
	if ok {
		c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(throttled.Seconds))
		form.Problems.Add("", "%v", throttled)
	}
	return ok
}

func (h Entry) requireSetupLink(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := h.Accounts.Setup.CheckLink(c.Request().Context(), c.Param("token")); err != nil {
			return err
		}
		return next(c)
	}
}

func (h Entry) setup(c echo.Context, form ui.Form) error {
	input := account.NewUser{Email: form.Get("email"), Password: form.Get("password"), Org: form.Get("org")}
	token, err := h.Accounts.Setup.Complete(c.Request().Context(), c.Param("token"), input, auth.Address(c))
	if form.Reject(err) {
		return renderSetup(c, form)
	}
	if err != nil {
		return err
	}
	return h.completeSignIn(c, token, homePath)
}

func renderSetup(c echo.Context, form ui.Form) error {
	return renderPublic(c, statusOf([]ui.Form{form}), "Set up AutoPilot", entry.Setup(form))
}

func (h Entry) requireInvitation(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if _, err := h.Accounts.Invitations.Find(c.Request().Context(), c.Param("token")); err != nil {
			return err
		}
		return next(c)
	}
}

func (h Entry) showInvitation(c echo.Context) error {
	details, err := h.Accounts.Invitations.Find(c.Request().Context(), c.Param("token"))
	if err != nil {
		return err
	}
	return h.renderInvitation(c, details, ui.Form{})
}

func (h Entry) acceptInvitation(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	details, err := h.Accounts.Invitations.Find(ctx, c.Param("token"))
	if err != nil {
		return err
	}
	token, err := h.Accounts.Invitations.Accept(ctx, details, form.Get("password"), auth.Address(c))
	if form.Reject(err) || rejectThrottled(c, &form, err) {
		return h.renderInvitation(c, details, form)
	}
	if err != nil {
		return err
	}
	return h.completeSignIn(c, token, homePath)
}

func (h Entry) renderInvitation(c echo.Context, details account.InvitationDetails, form ui.Form) error {
	return renderPublic(c, statusOf([]ui.Form{form}), "Join "+details.Org.Name, entry.Invitation(details, c.Param("token"), h.methods(), form))
}

func (h Entry) completeSignIn(c echo.Context, token, next string) error {
	if err := h.Cookies.SignIn(c, token); err != nil {
		return err
	}
	if !localPath.MatchString(next) {
		next = homePath
	}
	return c.Redirect(http.StatusSeeOther, next)
}
