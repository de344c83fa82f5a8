package web

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/handlers/auth"
	"autopilot/views/entry"
	"autopilot/views/ui"
)

const (
	// SSOCallbackPath is what the operator registers at the identity provider.
	SSOCallbackPath = entry.SSOPath + "/callback"

	// maxNextBytes keeps the page to come back to within a cookie.
	maxNextBytes = 1000
)

// registerSSO adds the routes of single sign-on. A link begins one, because the content security policy lets no form lead to
// another site.
func (h Entry) registerSSO(e *echo.Echo) {
	e.GET(entry.SSOPath, func(c echo.Context) error { return h.beginSSO(c, "") })
	e.GET("/invitations/:token/sso", h.joinBySSO, h.requireInvitation)
	e.GET(SSOCallbackPath, h.completeSSO)
	e.GET(entry.LinkPath, func(c echo.Context) error { return h.renderLink(c, ui.NewForm("next", c.QueryParam("next"))) })
	e.POST(entry.LinkPath, withForm(h.link), h.Guarded(h.requirePendingLink)...)
}

func (h Entry) joinBySSO(c echo.Context) error {
	// Another site must not be able to make someone join without asking them.
	if c.Request().Header.Get("Sec-Fetch-Site") == "cross-site" {
		return redirect(c, "/invitations/"+c.Param("token"))
	}
	return h.beginSSO(c, c.Param("token"))
}

func (h Entry) beginSSO(c echo.Context, invitationToken string) error {
	next := c.QueryParam("next")
	address, challenge, err := h.Accounts.SSO.Begin(c.Request().Context(), h.PublicURL.For(c)+SSOCallbackPath, invitationToken)
	if err != nil {
		return h.refuseSSO(c, err, next)
	}
	if len(next) > maxNextBytes {
		next = ""
	}
	if err := h.Cookies.SetDeparture(c, auth.Departure{Challenge: challenge, Next: next}); err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, address)
}

func (h Entry) completeSSO(c echo.Context) error {
	callback := account.Callback{State: c.QueryParam("state"), Code: c.QueryParam("code"), Refusal: c.QueryParam("error"), From: auth.Address(c)}
	departure, err := h.Cookies.PopDeparture(c, callback.State)
	if err != nil {
		return err
	}
	outcome, err := h.Accounts.SSO.Complete(c.Request().Context(), departure.Challenge, callback)
	if err != nil {
		return h.refuseSSO(c, err, departure.Next)
	}
	if outcome.SignInToken != "" {
		return h.completeSignIn(c, outcome.SignInToken, departure.Next)
	}
	if err := h.Cookies.SetLinkToken(c, outcome.LinkToken); err != nil {
		return err
	}
	return redirect(c, ui.Link{Path: entry.LinkPath}.With("next", departure.Next).String())
}

// refuseSSO says on the sign-in page why a sign-in failed, so that trying again is one click.
func (h Entry) refuseSSO(c echo.Context, err error, next string) error {
	// A message is written for whoever was refused, so it holds no token or secret. An unexpected error is logged where it is mapped.
	if refusal, ok := errors.AsType[*domain.Error](err); ok {
		slog.InfoContext(c.Request().Context(), "refused a single sign-on", "cause", domain.MessageOf(refusal), "address", auth.Address(c))
	}

	view := entry.Login{Form: ui.NewForm("next", next), Error: domain.MessageOf(err)}
	switch domain.CodeOf(err) {
	case domain.CodeUnauthenticated:
		return h.renderLogin(c, http.StatusUnauthorized, view)
	case domain.CodeUnavailable:
		return h.renderLogin(c, http.StatusServiceUnavailable, view)
	default:
		return err
	}
}

func (h Entry) requirePendingLink(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if _, err := h.Accounts.SSO.PendingLink(c.Request().Context(), h.Cookies.LinkToken(c)); err != nil {
			return err
		}
		return next(c)
	}
}

func (h Entry) renderLink(c echo.Context, form ui.Form) error {
	pending, err := h.Accounts.SSO.PendingLink(c.Request().Context(), h.Cookies.LinkToken(c))
	if err != nil {
		return h.refuseSSO(c, err, form.Get("next"))
	}
	return renderPublic(c, statusOf([]ui.Form{form}), "Link your account", entry.Link(pending, form))
}

func (h Entry) link(c echo.Context, form ui.Form) (err error) {
	ctx := c.Request().Context()
	var token string
	if form.On("without_password") {
		token, err = h.Accounts.SSO.LinkWithoutPassword(ctx, h.Cookies.LinkToken(c), auth.Address(c))
	} else {
		token, err = h.Accounts.SSO.LinkWithPassword(ctx, h.Cookies.LinkToken(c), form.Get("password"), auth.Address(c))
	}
	if form.Reject(err) || rejectThrottled(c, &form, err) {
		return h.renderLink(c, form)
	}
	if err != nil {
		return h.refuseSSO(c, err, form.Get("next"))
	}
	return h.completeSignIn(c, token, form.Get("next"))
}
