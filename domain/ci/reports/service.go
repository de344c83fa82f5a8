// Package reports answers questions about the past: what CI jobs cost and saved, and which routing decisions were made.
//
// It only reads. Package routing works out each job's cost and saving, and this package adds them up by provider,
// repository, workflow, job and time.
package reports

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// Store reads each organization's jobs and decisions.
type Store interface {
	View(ctx context.Context, orgID string, read func(Reader) error) error
}

// Reader reads one snapshot of an organization.
type Reader interface {
	CostReader
	JobReader
	DecisionReader
	repositories.Reader
}

// CostReader reads what jobs add up to.
type CostReader interface {
	HasJobs(ctx context.Context) (bool, error)
	// FirstJobAt is zero if there is no job.
	FirstJobAt(ctx context.Context) (time.Time, error)
	Horizon(ctx context.Context) (domain.Horizon, error)
	// Charges refuses a period that begins in purged time.
	Charges(ctx context.Context, period domain.Period, filter Filter) (Charges, error)
	// EachPurgedSum visits, by provider and in pieces that cross no quarter hour, the part of a period that is in purged time.
	// It returns the rest of the period. If there is such a part, it refuses any filter but a provider.
	EachPurgedSum(ctx context.Context, period domain.Period, filter Filter, visit func(at time.Time, sum Row)) (kept domain.Period, err error)
	// Rows returns all of the period's jobs, summed by group, without Stats. A group may come more than once.
	// The groups of purged time have only a provider.
	Rows(ctx context.Context, period domain.Period) ([]Row, error)
	Totals(ctx context.Context, period domain.Period, filter Filter) (routing.Totals, error)
	// LabelsBeingRepriced returns those whose unfinished repricing reaches back before some time.
	LabelsBeingRepriced(ctx context.Context, before time.Time) ([]string, error)
	// EachCost visits the period's cost in pieces, none of which crosses a quarter of an hour.
	EachCost(ctx context.Context, period domain.Period, visit func(at time.Time, provider string, cost pricing.Money)) error
}

// DecisionReader reads past decisions, and the runs that they were made for.
type DecisionReader interface {
	routing.RunReader
	// Run returns a run with its decisions, which lack their candidates.
	Run(ctx context.Context, key routing.RunKey) (routing.Run, error)
	// EachDecision visits decisions, newest first, until visit returns false.
	EachDecision(ctx context.Context, filter DecisionFilter, visit func(routing.Decision) (more bool)) error
	// Decision fails with CodeNotFound if there is none.
	Decision(ctx context.Context, id string) (routing.Decision, error)
}

// Service reports on CI jobs and decisions.
type Service struct {
	store Store
	now   domain.Clock
}

// NewService returns a Service over store.
func NewService(store Store, now domain.Clock) *Service {
	return &Service{store: store, now: storage.Clock(now)}
}
