// Package opportunities answers "what should we do first?" for a period of CI: which workflows are worth routing and where, and
// what failures, re-runs, flaky jobs and rounding cost.
//
// It needs no routing to have happened. It reads the period's charges once, and prices them by the rules of package routing.
package opportunities

import (
	"context"
	"slices"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
)

// Store reads each organization's jobs and settings.
type Store interface {
	View(ctx context.Context, orgID string, read func(Reader) error) error
}

// Reader reads one snapshot of an organization.
type Reader interface {
	repositories.Reader
	settings.ConfigReader
	routing.WorkflowFileReader
	LatestDecisions(ctx context.Context, workflow settings.Level) ([]routing.Decision, error)
	Charges(ctx context.Context, period domain.Period, filter reports.Filter) (reports.Charges, error)
	JobSettingsUnder(ctx context.Context, level settings.Level) ([]settings.JobSettings, error)
	// AllLevelSettings returns what each level sets, for the levels that set anything.
	AllLevelSettings(ctx context.Context) (map[settings.Level]LevelSettings, error)
	// Hosting tells, for each repository whose host is known, whether that is an Enterprise Server.
	Hosting(ctx context.Context) (map[string]bool, error)
}

// LevelSettings is what one level says of where its jobs may run.
type LevelSettings struct {
	Values settings.Values
	Labels []settings.LabelSetting
}

// Query selects the jobs to look at, as a caller writes it.
type Query struct {
	Period domain.PeriodQuery
	Level  settings.Level
}

// Report is a period's opportunities. Its parts overlap: a flaky job's cost is also under failures, and routing it saves nothing.
type Report struct {
	Period domain.Period
	Level  settings.Level
	Totals routing.Totals
	// Saving is that of the workflows that are worth routing.
	Saving    pricing.Money
	Workflows []Workflow // the largest saving first
	Waste     Waste
	Flaky     Loss
	// ProviderNames has each provider's display name.
	ProviderNames map[string]string
}

// WorthRouting returns the workflows that have a saving.
func (r Report) WorthRouting() []Workflow {
	for i, w := range r.Workflows {
		if w.Saving <= 0 {
			return r.Workflows[:i]
		}
	}
	return r.Workflows
}

// Service finds opportunities.
type Service struct {
	store  Store
	prices *pricing.Service
	now    domain.Clock
}

// NewService returns a Service over store.
func NewService(store Store, prices *pricing.Service, now domain.Clock) *Service {
	return &Service{store: store, prices: prices, now: storage.Clock(now)}
}

// Find returns a period's opportunities.
func (s *Service) Find(ctx context.Context, caller account.Caller, query Query) (Report, error) {
	book := s.prices.Book(ctx)
	now := s.now()
	return storage.Read(ctx, s.store, caller, func(r Reader) (Report, error) {
		period, filter, err := reports.Query{Period: query.Period, Filter: reports.Filter{Level: query.Level}}.Resolve(ctx, r, caller.Org.Zone, now)
		if err != nil {
			return Report{}, err
		}
		charges, err := r.Charges(ctx, period, filter)
		if err != nil {
			return Report{}, err
		}
		choices, err := loadChoices(ctx, r, book, filter.Level, now)
		if err != nil {
			return Report{}, err
		}
		report := Report{Period: period, Level: filter.Level, ProviderNames: choices.providerNames()}
		return report.with(ctx, charges, choices)
	})
}

// with returns the report filled in from its period's charges.
func (r Report) with(ctx context.Context, charges reports.Charges, c *choices) (Report, error) {
	var lost losses
	counter := new(runTimeCounter)
	err := eachWorkflow(charges, func(w workflowJobs) error {
		r.Totals = r.Totals.Plus(w.totals, 1)
		lost.add(w)
		if isManagedByGitHub(w.Workflow) {
			return nil
		}
		workflow, err := findSaving(ctx, w, c, counter)
		r.Workflows = append(r.Workflows, workflow)
		r.Saving += max(workflow.Saving, 0)
		return err
	})

	slices.SortFunc(r.Workflows, compareWorkflows)
	r.Waste = Waste{Failed: lost.failed, Cancelled: lost.cancelled, Rerun: lost.rerun, Rounding: lost.rounding}
	r.Flaky = lost.flaky
	return r, err
}
