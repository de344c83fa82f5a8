package handlers

import (
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/billing/bills"
	"autopilot/domain/billing/focus"
	"autopilot/domain/billing/reconcile"
	"autopilot/domain/billing/statements"
	"autopilot/domain/budget"
	"autopilot/domain/ci"
	"autopilot/domain/ci/keyless"
	"autopilot/domain/ci/rollout"
	"autopilot/domain/config"
	"autopilot/domain/feed"
	"autopilot/domain/idempotency"
	"autopilot/domain/overview"
	"autopilot/domain/pricing"
	"autopilot/domain/retention"
	"autopilot/domain/sandbox"
	"autopilot/handlers/api"
	"autopilot/handlers/auth"
	"autopilot/handlers/web"
	"autopilot/static"
)

// Services are the use cases that the pages and the API share.
type Services struct {
	Now       domain.Clock
	Accounts  account.Services
	Audit     *auditlog.Service
	Requests  *idempotency.Service
	Prices    *pricing.Service
	Sandboxes *sandbox.Service
	Feeds     *feed.Service
	CI        ci.Services
	Keyless   *keyless.Service
	Rollout   *rollout.Service
	Budgets   *budget.Service
	Alerts    *alert.Service
	Overview  *overview.Service
	Config    *config.Service

	Statements     *statements.Service
	Bills          *bills.Service
	Reconciliation *reconcile.Service
	Focus          *focus.Service
	Retention      *retention.Service
}

func register(e *echo.Echo, site web.Site, s Services) {
	guard := auth.Guard{Cookies: site.Cookies, SignIns: s.Accounts.SignIns, Keys: s.Accounts.Keys, Workflows: s.Keyless}

	e.GET("/healthz", api.Health)
	e.HEAD("/healthz", api.Health)
	e.GET("/api/openapi.yaml", site.PublicURL.OpenAPI)
	e.GET(static.Prefix+"*", echo.WrapHandler(static.Handler()), middleware.Gzip())
	e.RouteNotFound("/api/*", echo.NotFoundHandler)

	tenant := e.Group(api.TenantPath, guard.KeyOrSignIn(api.TenantPath+"/sandboxes/route"))
	tenant.GET("", api.Tenant)
	sandboxes := tenant.Group("/sandboxes")
	api.Sandboxes{Service: s.Sandboxes, Feeds: s.Feeds}.Register(sandboxes)
	feedsAPI := api.Feeds{Service: s.Feeds, PublicURL: site.PublicURL, Now: s.Now}
	feedsAPI.Register(sandboxes)
	feedsAPI.RegisterWebhooks(e)
	ciAPI := api.CI{Services: s.CI, Reconciliation: s.Reconciliation, Audit: s.Audit, PublicURL: site.PublicURL}
	ciAPI.Register(tenant.Group("/ci"))
	ciAPI.RegisterWebhook(e)
	api.Keyless{Service: s.Keyless}.Register(e)
	api.Spend{View: s.Overview.Spend}.Register(tenant)
	api.Alerts{Service: s.Alerts, PublicURL: site.PublicURL}.Register(tenant)
	api.Budgets{Service: s.Budgets}.Register(tenant)
	api.Config{Service: s.Config}.Register(tenant)
	api.Statements{Service: s.Statements}.Register(tenant)
	api.Bills{Service: s.Bills}.Register(tenant)
	api.Reconciliation{Service: s.Reconciliation}.Register(tenant)
	api.Focus{Service: s.Focus}.Register(tenant)
	auditAPI := api.Audit{Service: s.Audit, Sandboxes: s.Sandboxes, CISettings: s.CI.Settings, Now: s.Now}
	auditAPI.Register(tenant)
	api.Retention{Service: s.Retention}.Register(tenant)

	web.Entry{Site: site, Accounts: s.Accounts}.Register(e)

	// The last of several groups with one prefix answers the addresses that match no route.
	patient := site
	patient.FormTimeout = max(site.FormTimeout, closingTimeout)
	closings := e.Group("", append(patient.GuardedUnlocked(guard.SignIn), web.NameOrganization)...)
	unlocked := e.Group("", append(site.GuardedUnlocked(guard.SignIn), web.NameOrganization)...)
	pages := e.Group("", append(site.Guarded(guard.SignIn), web.NameOrganization)...)
	web.Overview{Site: site, Service: s.Overview}.Register(pages)
	web.Sandboxes{Site: site, Service: s.Sandboxes, Feeds: s.Feeds, Audit: s.Audit}.Register(pages)
	web.CI{Site: site, Services: s.CI, Rollout: s.Rollout, Reconciliation: s.Reconciliation, Audit: s.Audit}.Register(pages)
	web.Budgets{Site: site, Service: s.Budgets, Sandboxes: s.Sandboxes, CISettings: s.CI.Settings, Audit: s.Audit}.Register(pages)
	web.Statements{Site: site, Service: s.Statements, CISettings: s.CI.Settings}.Register(pages, closings)
	web.Bills{Site: site, Service: s.Bills, Prices: s.Prices}.Register(pages)
	web.Reconciliation{Site: site, Service: s.Reconciliation}.Register(pages)
	web.Focus{Site: site, Service: s.Focus}.Register(pages)
	web.Alerts{Site: site, Service: s.Alerts, Audit: s.Audit}.Register(pages, unlocked)
	web.Prices{Site: site, Sandboxes: s.Sandboxes, Audit: s.Audit}.Register(pages)
	web.Audit{Site: site, Service: s.Audit, Wording: auditAPI.Wording}.Register(pages)
	accountPages := web.Account{Site: site, SignIns: s.Accounts.SignIns}
	accountPages.Register(pages, unlocked)
	accountPages.RegisterSession(e, guard.SignIn)
	web.Keys{Site: site, Keys: s.Accounts.Keys}.Register(pages)
	web.Members{Site: site, Team: s.Accounts.Team, Invitations: s.Accounts.Invitations, Keys: s.Accounts.Keys}.Register(pages)
	web.Organization{Site: site, Team: s.Accounts.Team, Retention: s.Retention}.Register(pages)
}
