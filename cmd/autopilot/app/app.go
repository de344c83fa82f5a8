// Package app wires the stores to the services, for the commands and the tests alike.
package app

import (
	"context"
	"sync"

	"github.com/labstack/echo/v4"

	"autopilot/db"
	"autopilot/db/accountstore"
	"autopilot/db/auditstore"
	"autopilot/db/cistore"
	"autopilot/db/pricestore"
	"autopilot/db/sandboxstore"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
	"autopilot/domain/ci"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/handlers"
)

// App is every service, over one database.
type App struct {
	handlers.Services
	DB *db.DB
}

// New builds the services. Nothing runs in the background until Start.
func New(ctx context.Context, database *db.DB, now domain.Clock) (*App, error) {
	prices, err := pricing.NewService(ctx, pricestore.New(database), now)
	if err != nil {
		return nil, err
	}
	return &App{DB: database, Services: handlers.Services{
		Now:       now,
		Accounts:  account.NewServices(accountstore.New(database), now),
		Audit:     audit.NewService(auditstore.New(database)),
		Prices:    prices,
		Sandboxes: sandbox.NewService(sandboxstore.New(database), prices, now),
		CI:        ci.NewService(cistore.New(database), prices, now),
	}}, nil
}

// Handler returns the pages and the API.
func (a *App) Handler(ctx context.Context, config handlers.Config) (_ *echo.Echo, err error) {
	if config.CookieSecret, err = accountstore.New(a.DB).CookieSecret(ctx); err != nil {
		return nil, err
	}
	config.Ping = a.DB.Ping
	return handlers.New(config, a.Services)
}

// Start runs the background work. stop ends it and waits, so that the database can then be closed.
func (a *App) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	for _, run := range []func(context.Context){a.Accounts.Keys.Run, a.Sandboxes.Run} {
		workers.Go(func() { run(ctx) })
	}
	return func() {
		cancel()
		workers.Wait()
	}
}
