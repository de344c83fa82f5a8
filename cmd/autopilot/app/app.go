// Package app wires the stores to the services, for the commands and the tests alike.
package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/labstack/echo/v4"

	"autopilot/db"
	"autopilot/db/accountstore"
	"autopilot/db/alertstore"
	"autopilot/db/auditstore"
	"autopilot/db/billstore"
	"autopilot/db/budgetstore"
	"autopilot/db/cistore"
	"autopilot/db/configstore"
	"autopilot/db/feedstore"
	"autopilot/db/idempotencystore"
	"autopilot/db/monitorstore"
	"autopilot/db/pricestore"
	"autopilot/db/queue"
	"autopilot/db/retentionstore"
	"autopilot/db/sandboxstore"
	"autopilot/db/statementstore"
	"autopilot/db/statistics"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/background"
	"autopilot/domain/billing/bills"
	"autopilot/domain/billing/focus"
	"autopilot/domain/billing/reconcile"
	"autopilot/domain/billing/statements"
	"autopilot/domain/budget"
	"autopilot/domain/ci"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/keyless"
	"autopilot/domain/ci/rescue"
	"autopilot/domain/ci/rollout"
	"autopilot/domain/ci/routing"
	"autopilot/domain/config"
	"autopilot/domain/feed"
	"autopilot/domain/idempotency"
	"autopilot/domain/monitor"
	"autopilot/domain/overview"
	"autopilot/domain/pricing"
	"autopilot/domain/retention"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
	"autopilot/domain/task"
	"autopilot/handlers"
	"autopilot/handlers/feeds"
	"autopilot/handlers/github"
	"autopilot/handlers/github/convert"
	"autopilot/handlers/notify"
	"autopilot/views/alerttext"
	"autopilot/views/budgets"
	"autopilot/views/citab"
)

// App is every service, over one database.
type App struct {
	handlers.Services
	DB *db.DB
	// Workers owns every goroutine that no request does.
	Workers *background.Group
	// Tasks runs the durable queue.
	Tasks    *queue.Worker
	Spend    *spend.View
	Enforcer *budget.Enforcer
	// BudgetMonitor raises the alerts of budgets.
	BudgetMonitor *budget.Monitor
	// Monitors raises every other alert.
	Monitors *monitor.Service
}

// FinishUpgrade does the part of the migrations that SQL cannot.
func FinishUpgrade(ctx context.Context, database *db.DB) error {
	if err := sandboxstore.FinishUpgrade(ctx, database); err != nil {
		return err
	}
	return cistore.FinishUpgrade(ctx, database)
}

// New builds the services. Close the App before its database.
func New(ctx context.Context, database *db.DB, now domain.Clock) (*App, error) {
	if err := FinishUpgrade(ctx, database); err != nil {
		return nil, err
	}

	workers := background.NewGroup()
	prices, err := pricing.NewService(ctx, pricestore.New(database), workers, now)
	if err != nil {
		workers.Stop()
		return nil, err
	}

	sandboxStore := sandboxstore.New(database)
	ciStores := cistore.New(database)
	budgetStore := budgetstore.New(database)
	spendView := spend.NewView(sandboxStore, cistore.UnqueuedReports(database), now)
	enforcer, err := budget.NewEnforcer(ctx, budgetStore, spendView, workers, now)
	if err != nil {
		workers.Stop()
		return nil, err
	}

	sandboxes := sandbox.NewService(sandboxStore, prices, enforcer, workers, now)
	a := &App{DB: database, Workers: workers, Spend: spendView, Enforcer: enforcer, Tasks: queue.NewWorker(database, queue.Options{}), Services: handlers.Services{
		Now:       now,
		Accounts:  account.NewServices(accountstore.New(database), workers, now),
		Audit:     auditlog.NewService(auditstore.New(database)),
		Requests:  idempotency.NewService(idempotencystore.New(database)),
		Prices:    prices,
		Sandboxes: sandboxes,
		Feeds:     feed.NewService(feedstore.New(database), sandboxes, feeds.CheckSecret, now),
		CI:        ci.NewServices(ciStores, prices, workers, now),
		Alerts:    alert.NewService(alertstore.New(database), now),
		Budgets:   budget.NewService(budgetStore, spendView, prices, enforcer, now),
	}}
	a.Overview = &overview.Service{Spend: spendView, Sandboxes: sandboxes, CI: a.CI, Budgets: a.Budgets, Alerts: a.Alerts}
	a.CI.Rescue.AlertWith(a.Alerts, alerttext.Rescue)
	a.Rollout = rollout.NewService(rollout.Dependencies{
		Store: ciStores.Rollout, Connection: a.CI.Connection, Settings: a.CI.Settings, Opportunities: a.CI.Opportunities,
		Convert: convert.Convert, Describe: citab.DescribePullRequest, Now: now,
	})
	a.Statements = &statements.Service{Store: statementstore.New(database), Spend: spendView, Sandboxes: sandboxes, GitHub: a.CI.Connection, Now: now}
	a.Overview.Statements = a.Statements
	a.Retention = &retention.Service{Store: retentionstore.New(database), Statements: a.Statements, Now: now}
	a.Bills = bills.NewService(billstore.New(database), now)
	a.Reconciliation = &reconcile.Service{Bills: a.Bills, Spend: spendView, Sandboxes: sandboxes, CI: a.CI, Now: now}
	a.Focus = &focus.Service{Spend: spendView, Prices: prices, Now: now}
	a.Config = &config.Service{
		Store: configstore.New(database), Prices: prices, Sandboxes: sandboxes, Runners: a.CI.Runners, CI: a.CI.Settings, Budgets: a.Budgets, Now: now,
	}
	a.BudgetMonitor = budget.NewMonitor(budgetStore, spendView, a.Alerts, budgets.Wording)
	a.Overview.Forgotten = monitor.NewForgottenFinder(spendView, sandboxStore)
	a.Monitors = monitor.NewService(monitor.Dependencies{
		Store: monitorstore.New(database), Spend: spendView, Forgotten: a.Overview.Forgotten,
		Attempts: sandboxStore, CI: a.CI.Routing, Imports: a.CI.Connection, Alerts: a.Alerts, Wording: alerttext.Wording{}, Now: now,
	})
	return a, nil
}

// Handler returns the pages and the API.
func (a *App) Handler(ctx context.Context, config handlers.Config) (*echo.Echo, error) {
	secret, err := accountstore.New(a.DB).CookieSecret(ctx)
	if err != nil {
		return nil, err
	}
	config.CookieSecret = secret
	config.Ping = a.DB.Ping
	a.Alerts.SendWith(notify.NewSender(config.AllowPrivateDestinations), config.PublicURL)
	if config.GitHubAPIURL != "" {
		client := github.NewClient(config.GitHubAPIURL, a.Now)
		a.CI.Connection.UseGitHub(client)
		a.CI.Rescue.UseGitHub(client)
		a.Rollout.UseGitHub(client)
	}
	a.Keyless = a.newKeyless(config)
	return handlers.New(config, a.Services)
}

// newKeyless returns the service of workflows' keys. It issues none without a public address: a request's own would let a token
// that was meant for another server be used here.
func (a *App) newKeyless(config handlers.Config) *keyless.Service {
	var verifier keyless.Verifier
	if config.PublicURL != "" && config.GitHubOIDCIssuer != "" {
		verifier = github.NewTokenVerifier(config.GitHubOIDCIssuer, config.GitHubAPIURL, config.PublicURL, a.Now)
		a.CI.Connection.EnableKeyless()
	}
	return keyless.NewService(a.CI.Connection, verifier, config.CookieSecret, a.Now)
}

// Start begins the background work of a server. A command that only reads or changes something once does without it.
func (a *App) Start() {
	a.Workers.Loop("database heartbeat", a.DB.Heartbeat)
	a.Workers.Loop("key usage writer", a.Accounts.Keys.Run)
	a.Workers.Loop("decision writer", a.Sandboxes.WriteDecisions)
	a.Enforcer.Start()
	a.Workers.Go("planner statistics", func(ctx context.Context) { statistics.Maintain(ctx, a.DB) })

	a.Tasks.Handle(sandbox.RepriceTask, a.Sandboxes.Reprice)
	a.Tasks.Every(time.Minute, sandbox.FinalizeTask, a.Sandboxes.Finalize)
	a.Tasks.Handle(routing.RepriceTask, func(ctx context.Context, t task.Task) error { return a.CI.Routing.Reprice(ctx, t.OrgID, t.Key) })
	a.Tasks.Every(time.Hour, routing.ExpireTask, a.CI.Routing.ExpirePlacements)
	a.Tasks.HandleInPool(connection.SyncConcurrency, connection.SyncTask, a.CI.Connection.Sync)
	a.Tasks.Every(rescue.FindInterval, rescue.FindTask, a.CI.Rescue.Find)
	a.Tasks.HandleInPool(rescue.AdvanceConcurrency, rescue.AdvanceTask, a.CI.Rescue.Advance)
	a.Tasks.Every(budget.MonitorInterval, budget.MonitorTask, a.BudgetMonitor.Run)
	for kind, run := range a.Monitors.Tasks() {
		a.Tasks.Every(monitor.Interval, kind, run)
	}
	a.Tasks.Every(time.Hour, monitor.PruneTask, func(ctx context.Context) error {
		return errors.Join(a.Monitors.Prune(ctx), a.Budgets.PruneRefusals(ctx))
	})
	a.Tasks.Every(time.Hour, "account.delete_expired", func(ctx context.Context) error {
		return accountstore.New(a.DB).DeleteExpired(ctx, a.Now())
	})
	a.Tasks.HandleInPool(alert.DeliverConcurrency, alert.DeliverTask, a.Alerts.Deliver)
	a.Tasks.Every(time.Hour, alert.ExpireTask, a.Alerts.DeleteExpired)
	a.Tasks.Every(time.Hour, retention.ScheduleTask, a.Retention.Schedule)
	a.Tasks.HandleInPool(retention.PurgeConcurrency, retention.PurgeTask, a.Retention.Purge)
	a.Tasks.Start(a.Workers)
}

// Close stops the background work and waits for it.
func (a *App) Close() {
	a.Workers.Stop()
	if err := a.Enforcer.SaveRefusals(context.Background()); err != nil {
		slog.Warn("could not save the last counts of refused creates", "error", err)
	}
}
