package web

import (
	"crypto/rand"

	"github.com/labstack/echo/v4"

	"autopilot/domain/audit/auditlog"
	"autopilot/domain/billing/reconcile"
	"autopilot/domain/ci"
	"autopilot/domain/ci/rollout"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/views/citab"
	"autopilot/views/ui"
)

// CI serves the CI tab.
type CI struct {
	Site
	ci.Services
	Rollout        *rollout.Service
	Reconciliation *reconcile.Service
	Audit          *auditlog.Service
}

// Register adds the routes.
func (h CI) Register(pages *echo.Group) {
	pages.GET(citab.OverviewPath, h.orSetup(citab.OverviewPath, h.overview), h.explainPurged)
	pages.GET(citab.OpportunitiesPath, h.opportunitiesOrEstimate, h.explainPurged)
	pages.GET(citab.PullRequestPath, h.pullRequest, auth.Admin, requireValidLevel, h.explainPurged)
	pages.POST(citab.PullRequestPath, withForm(h.openPullRequest), auth.Admin, requireValidLevel)
	pages.GET(citab.JobsPath, h.orSetup(citab.JobsPath, h.jobs))
	pages.GET(citab.RunPath, h.run)
	pages.GET(citab.HistoryPath, h.orSetup(citab.HistoryPath, h.history))
	pages.GET(citab.HistoryPath+"/:id", h.decision)
	pages.POST(citab.HistoryPath+"/:id/pins", withForm(h.pinInDecision), auth.Admin)
	pages.GET(citab.SetupPath, func(c echo.Context) error { return h.setup(c, citab.SetupPath, citab.SetupView{}) })
	pages.POST(citab.SetupPath, withForm(h.generateSecret), auth.Admin)
	h.registerGitHub(pages)

	pages.GET(citab.SettingsPath, func(c echo.Context) error { return h.settings(c, citab.SettingsView{}) })
	pages.POST(citab.SettingsPath, withForm(h.saveSettings), auth.Admin, requireValidLevel)
	pages.POST(citab.SettingsPath+"/pause", withForm(h.pause), auth.Admin, requireValidLevel)
	pages.POST(citab.SettingsPath+"/pins", withForm(h.pinInSettings), auth.Admin, requireValidLevel)
	pages.POST(citab.SettingsPath+"/assignments", withForm(h.assign), auth.Admin, requireValidLevel)
	pages.POST(citab.SettingsPath+"/assignments/remove", withForm(h.unassign), auth.Admin, requireValidLevel)

	pages.GET(citab.RunnersPath, func(c echo.Context) error { return h.runners(c, citab.RunnersView{}) })
	pages.POST(citab.RunnersPath, withForm(h.setChecked), auth.Admin, requireValidLevel)
	pages.POST(citab.RunnersPath+"/typed", withForm(h.setTyped), auth.Admin, requireValidLevel)
	pages.POST(citab.RunnersPath+"/own", withForm(h.saveOwnRunner), auth.Admin, requireValidLevel)
	pages.POST(citab.RunnersPath+"/own/remove", withForm(h.removeOwnRunner), auth.Admin, requireValidLevel)

	pages.GET(citab.ProvidersPath, func(c echo.Context) error { return h.providers(c, citab.ProvidersView{}) })
	pages.POST(citab.ProvidersPath, withForm(h.saveProvider), auth.Admin)
	pages.POST(citab.ProvidersPath+"/suggestions", withForm(h.suggest))
	pages.POST(citab.ProvidersPath+"/suggestions/dismiss", withForm(h.dismissSuggestion), auth.Admin)
}

// requireValidLevel refuses a form that was posted to the address of a level that cannot be read.
func requireValidLevel(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if _, err := settings.ParseLevel(api.LevelQuery(c)); err != nil {
			return err
		}
		return next(c)
	}
}

// tab gathers what a view of the whole organization needs.
func (h CI) tab(c echo.Context, path string) (citab.Tab, error) {
	return h.tabAt(c, path, settings.Level{})
}

// tabForLevel is tab for a view of the level in the address. If the level cannot be read, the tab's LevelForm has failed,
// and the view asks for the level again instead of showing anything.
func (h CI) tabForLevel(c echo.Context, path string) (citab.Tab, error) {
	level, err := settings.ParseLevel(api.LevelQuery(c))
	typed := ui.Form{Values: c.QueryParams(), ID: "level"}
	if typed.Reject(err) {
		tab, err := h.tab(c, path)
		tab.LevelForm = typed
		return tab, err
	}

	tab, err := h.tabAt(c, path, level)
	if err != nil {
		return tab, err
	}
	tab.Here = tab.Here.With("repository", level.Repository, "workflow_path", level.WorkflowPath, "cursor", c.QueryParam("cursor"))
	tab.LevelForm = ui.Form{ID: "level"}
	search := c.QueryParam(citab.RepositorySearchParam)
	tab.Choices, err = h.Settings.LevelChoices(c.Request().Context(), auth.Caller(c), tab.Resolved.Level, search)
	return tab, err
}

func (h CI) tabAt(c echo.Context, path string, level settings.Level) (tab citab.Tab, err error) {
	caller := auth.Caller(c)
	tab = citab.Tab{Here: currentLink(c).At(path), Range: h.dateRange(c), Now: h.Now().In(caller.Org.Zone), ReadOnly: !caller.IsAdmin()}
	if tab.GitHub, err = h.Connection.Status(c.Request().Context(), caller); err != nil {
		return tab, err
	}
	tab.Resolved, err = h.Settings.Resolve(c.Request().Context(), caller, level)
	return tab, err
}

// saved confirms a change on the view at path, unless it failed.
func (h CI) saved(c echo.Context, path, notice string, err error) error {
	if err != nil {
		return err
	}
	return h.redirectWithFlash(c, currentLink(c).At(path).String(), notice)
}

// orSetup shows the setup steps in place of a view, until the first job arrives.
func (h CI) orSetup(path string, view echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		started, err := h.Reports.HasJobs(c.Request().Context(), auth.Caller(c))
		if err != nil {
			return err
		}
		if started {
			return view(c)
		}
		return h.setup(c, path, citab.SetupView{})
	}
}

func (h CI) setup(c echo.Context, path string, view citab.SetupView) error {
	tab, err := h.tab(c, path)
	if err != nil {
		return err
	}
	view.Server = h.PublicURL.For(c)
	view.WebhookURL = h.PublicURL.Webhook(c)
	if view.Webhook, err = h.Settings.WebhookStatus(c.Request().Context(), auth.Caller(c)); err != nil {
		return err
	}
	return h.page(c, "Set up CI", citab.Setup(tab, view), view.AppForm, view.TokenForm)
}

// generateSecret renders the page directly, because a redirect would have to carry the secret in a cookie.
func (h CI) generateSecret(c echo.Context, form ui.Form) error {
	status, err := h.Settings.WebhookStatus(c.Request().Context(), auth.Caller(c))
	if err != nil {
		return err
	}
	if form.IsStale("secret", status.SecretVersion) {
		return ui.ErrStale
	}

	secret := rand.Text()
	if err := h.Settings.SetWebhookSecret(c.Request().Context(), auth.Caller(c), secret); err != nil {
		return err
	}
	return h.setup(c, citab.SetupPath, citab.SetupView{NewSecret: secret})
}
