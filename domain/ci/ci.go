// Package ci picks a runner for each GitHub Actions job, and accounts for what jobs cost.
//
// The work is done by these packages, each of which imports only those above it:
//
//   - repositories knows which repository a name stands for, and follows renames.
//   - runners is the catalog: which machine a label names, and what it costs.
//   - settings is what an organization allows, at each level from the organization down to a workflow.
//   - routing chooses runners, and records what became of each job.
//   - reports reads costs, savings and past decisions.
//   - opportunities works out what routing would save, and what is wasted.
//   - connection links an organization to GitHub, and imports its jobs.
//   - rescue restarts, on its defaults, a run that a stalled provider leaves waiting.
//   - keyless gives a workflow a short-lived key for its own repository.
//   - rollout proposes a workflow's routing job as a pull request.
//
// This package only builds their services, but for the last two, which need adapters from the start.
// None of them knows GitHub's payloads, which handlers/github translates.
package ci

import (
	"autopilot/domain"
	"autopilot/domain/background"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/rescue"
	"autopilot/domain/ci/rollout"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// Stores is the storage that each service needs.
type Stores struct {
	Runners       runners.Store
	Settings      settings.Store
	Routing       routing.Store
	Reports       reports.Store
	Opportunities opportunities.Store
	Connection    connection.Store
	Rescue        rescue.Store
	Rollout       rollout.Store
}

// Services is the CI use cases, by subject.
type Services struct {
	Runners       *runners.Service
	Settings      *settings.Service
	Routing       *routing.Service
	Reports       *reports.Service
	Opportunities *opportunities.Service
	Connection    *connection.Service
	Rescue        *rescue.Service
}

// NewServices builds the CI services.
func NewServices(stores Stores, prices *pricing.Service, workers *background.Group, now domain.Clock) Services {
	routingService := routing.NewService(stores.Routing, prices, workers, now)
	runnerService := runners.NewService(stores.Runners, prices, routingService, now)
	connectionService := connection.NewService(stores.Connection, routingService, runnerService, now)
	return Services{
		Runners:       runnerService,
		Settings:      settings.NewService(stores.Settings, prices, now),
		Routing:       routingService,
		Connection:    connectionService,
		Rescue:        rescue.NewService(stores.Rescue, routingService, connectionService, now),
		Reports:       reports.NewService(stores.Reports, now),
		Opportunities: opportunities.NewService(stores.Opportunities, prices, now),
	}
}
