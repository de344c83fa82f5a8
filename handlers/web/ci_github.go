package web

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
	"autopilot/domain/ci/connection"
	"autopilot/handlers/auth"
	"autopilot/handlers/github"
	"autopilot/views/citab"
	"autopilot/views/ui"
)

// GitHub sends the browser back to these. The organization is in the path, because GitHub writes the query.
const (
	appCreatedPath   = citab.GitHubPath + "/created/"
	appInstalledPath = citab.GitHubPath + "/installed/"
)

// registerGitHub adds the routes that connect an organization to GitHub.
func (h CI) registerGitHub(pages *echo.Group) {
	pages.GET(citab.ImportPath, h.importProgress)
	pages.POST(citab.GitHubPath+"/token", withForm(h.connectToken), auth.Admin)
	pages.POST(citab.GitHubPath+"/retry", h.retryImport, auth.Admin)
	pages.POST(citab.GitHubPath+"/disconnect", withForm(h.disconnect), auth.Admin)

	pages.POST(citab.GitHubPath+"/app", withForm(h.beginApp), auth.Admin)
	pages.GET(appCreatedPath+":org_id", h.appCreated, inOrganizationOfPath, auth.Admin)
	pages.GET(appInstalledPath+":org_id", h.checkInstallation, inOrganizationOfPath, auth.Admin)
	pages.POST(citab.GitHubPath+"/app/check", h.checkInstallation, auth.Admin)
	pages.POST(citab.GitHubPath+"/app/discard", withForm(h.discardApp), auth.Admin)
}

// inOrganizationOfPath sends a request on to the organization in its path, whichever one another tab has switched to.
func inOrganizationOfPath(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if orgID := domain.Normalize(c.Param("org_id")); orgID != auth.Caller(c).Org.ID {
			session, _ := auth.Session(c)
			if _, err := session.CallerIn(orgID); err != nil {
				return err
			}
			return redirect(c, currentLink(c).With(ui.OrganizationParam, orgID).String())
		}
		return next(c)
	}
}

func (h CI) importProgress(c echo.Context) error {
	if !wantsFragment(c.Request()) {
		return redirect(c, citab.SetupPath)
	}
	tab, err := h.tab(c, citab.SetupPath)
	if err != nil {
		return err
	}
	return render(c, http.StatusOK, citab.ImportProgress(tab))
}

// requireSameConnection refuses a form whose page showed another connection than there is now.
func (h CI) requireSameConnection(c echo.Context, form ui.Form) error {
	status, err := h.Connection.Status(c.Request().Context(), auth.Caller(c))
	if err == nil && form.IsStale("connection", status.Version) {
		return ui.ErrStale
	}
	return err
}

func (h CI) connectToken(c echo.Context, form ui.Form) error {
	if err := h.requireSameConnection(c, form); err != nil {
		return err
	}
	input := connection.TokenInput{Owner: form.Get("owner"), Token: form.Get("token")}
	err := h.Connection.ConnectToken(c.Request().Context(), auth.Caller(c), input)
	if form.Reject(err) {
		return h.setup(c, citab.SetupPath, citab.SetupView{TokenForm: withoutPastedToken(form)})
	}
	return h.saved(c, citab.SetupPath, "GitHub is connected.", err)
}

// withoutPastedToken keeps a token that was pasted in the owner's field from being sent back.
func withoutPastedToken(form ui.Form) ui.Form {
	if connection.HoldsToken(form.Get("owner")) {
		form.Values.Del("owner")
	}
	return form
}

func (h CI) retryImport(c echo.Context) error {
	return h.saved(c, citab.SetupPath, "Asking GitHub again.", h.Connection.Retry(c.Request().Context(), auth.Caller(c)))
}

func (h CI) disconnect(c echo.Context, form ui.Form) error {
	if err := h.requireSameConnection(c, form); err != nil {
		return err
	}
	err := h.Connection.Disconnect(c.Request().Context(), auth.Caller(c))
	return h.saved(c, citab.SetupPath, "Disconnected. The token or App still exists on GitHub, where you can now delete it.", err)
}

// beginApp answers with a page that posts the App's manifest to GitHub, which a redirect cannot do.
func (h CI) beginApp(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	caller := auth.Caller(c)
	status, err := h.Connection.Status(ctx, caller)
	if err != nil {
		return err
	}

	server := h.PublicURL.For(c)
	input := connection.AppInput{Owner: form.Get("owner"), Access: connection.ReadAccess, Webhook: citab.CanGitHubReach(server, status.APIURL)}
	if write := form.Bool("write"); write != nil && *write {
		input.Access = connection.WriteAccess
	}
	if form.Failed() {
		return h.setup(c, citab.SetupPath, citab.SetupView{AppForm: withoutPastedToken(form)})
	}
	plan, err := h.Connection.BeginApp(ctx, caller, input)
	if form.Reject(err) {
		return h.setup(c, citab.SetupPath, citab.SetupView{AppForm: withoutPastedToken(form)})
	}
	if err != nil {
		return err
	}

	action, manifest := github.ManifestForm(status.APIURL, plan, github.AppURLs{
		Home:      server,
		Webhook:   h.PublicURL.AppWebhook(c),
		Created:   server + appCreatedPath + caller.Org.ID,
		Installed: server + appInstalledPath + caller.Org.ID,
	})
	allowFormsTo(c, github.WebURL(status.APIURL))
	return renderPublic(c, http.StatusOK, "Continue to GitHub", citab.ContinueToGitHub(action, manifest))
}

// allowFormsTo lets this one page post to another origin, and tell it ours. Under the usual policy it would say "Origin: null".
func allowFormsTo(c echo.Context, origin string) {
	const ownForms = "form-action 'self'"
	header := c.Response().Header()
	policy := header.Get(echo.HeaderContentSecurityPolicy)
	header.Set(echo.HeaderContentSecurityPolicy, strings.Replace(policy, ownForms, ownForms+" "+origin, 1))
	header.Set(echo.HeaderReferrerPolicy, "strict-origin")
}

func (h CI) appCreated(c echo.Context) error {
	app, err := h.Connection.FinishApp(c.Request().Context(), auth.Caller(c), c.QueryParam("state"), connection.Secret(c.QueryParam("code")))
	if err != nil {
		return err
	}
	return c.Redirect(http.StatusSeeOther, citab.InstallURL(app))
}

// checkInstallation reads nothing from the address that GitHub sends the browser to, since anyone can write one.
func (h CI) checkInstallation(c echo.Context) error {
	installed, err := h.Connection.CheckInstallation(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	if !installed {
		return h.redirectWithFlash(c, citab.SetupPath, "GitHub says that the App is not installed yet.")
	}
	return h.redirectWithFlash(c, citab.SetupPath, "GitHub is connected.")
}

func (h CI) discardApp(c echo.Context, form ui.Form) error {
	ctx := c.Request().Context()
	status, err := h.Connection.Status(ctx, auth.Caller(c))
	if err != nil {
		return err
	}
	if status.PendingApp == nil || form.IsStale("app", strconv.FormatInt(status.PendingApp.ID, 10)) {
		return ui.ErrStale
	}
	err = h.Connection.DiscardPendingApp(ctx, auth.Caller(c))
	return h.saved(c, citab.SetupPath, "Discarded. The App still exists on GitHub, where you can now delete it.", err)
}
