package monitor

import (
	"context"
	"errors"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

const (
	// FailuresWindow is the time over which a provider's creates are counted.
	FailuresWindow = 15 * time.Minute
	minFailures    = 5

	// Routing turns away the job that would pass a cap, so spend stops a little short of it.
	nearCapPercent = 95

	outageGap = 2 * time.Hour
	// A limit that is reached at every day's busiest hour is news once, even with a weekend in between.
	limitGap = 4 * day
)

// FailingCreates is a sandbox provider on which most creates fail.
type FailingCreates struct {
	Provider string
	sandbox.Attempts
	// LastDay is what its sandboxes cost in the last 24 hours.
	LastDay pricing.Money
}

// Failures counts the creates that failed.
func (f FailingCreates) Failures() int {
	return f.Count() - f.Started
}

// CommonestClass returns the most frequent reason.
func (f FailingCreates) CommonestClass() sandbox.FailureClass {
	return slices.MaxFunc(sandbox.FailureClasses, func(a, b sandbox.FailureClass) int { return f.Failed[a] - f.Failed[b] })
}

func isFailing(attempts sandbox.Attempts) bool {
	failures := attempts.Count() - attempts.Started
	return failures >= minFailures && failures >= attempts.Started
}

// CITrouble is a CI provider that routing has to pass over.
type CITrouble struct {
	routing.ProviderLoad
	// Problem is routing.Stalled, or the verdict of a limit.
	Problem routing.Verdict
}

// ciProblems leaves out a limit of zero, which is how an admin turns a provider off.
func ciProblems(load routing.ProviderLoad) (problems []routing.Verdict) {
	add := func(problem routing.Verdict, holds bool) {
		if holds {
			problems = append(problems, problem)
		}
	}
	add(routing.Stalled, len(load.Stalls) > 0)
	add(routing.AtMaxConcurrent, reaches(load.Usage.Concurrent, load.Limits.MaxConcurrent, 100))
	add(routing.AtMaxPerHour, reaches(load.Usage.LastHour, load.Limits.MaxPerHour, 100))
	add(routing.AtDailyCap, reaches(load.Usage.Today, load.Limits.DailyCap, nearCapPercent))
	add(routing.AtMonthlyCap, reaches(load.Usage.Month, load.Limits.MonthlyCap, nearCapPercent))
	return problems
}

func reaches[N ~int64](used N, limit *N, percent float64) bool {
	return limit != nil && *limit > 0 && float64(used)*100 >= float64(*limit)*percent
}

// CheckProviders raises provider.trouble.
func (s *Service) CheckProviders(ctx context.Context, org account.Organization) error {
	failing, sandboxErr := s.failingCreates(ctx, org)
	troubled, ciErr := s.ciTroubles(ctx, org)
	return errors.Join(sandboxErr, ciErr, s.raise(ctx, org.ID, slices.Concat(failing, troubled)))
}

func (s *Service) failingCreates(ctx context.Context, org account.Organization) (conditions []condition, err error) {
	end := s.deps.Now().Add(time.Millisecond)
	byProvider, err := s.deps.Attempts.Attempts(ctx, org.ID, domain.Period{From: end.Add(-FailuresWindow), To: end})
	if err != nil {
		return nil, err
	}

	for provider, attempts := range byProvider {
		if !isFailing(attempts) {
			continue
		}
		f := FailingCreates{Provider: provider, Attempts: attempts}
		f.LastDay, err = s.cost(ctx, org.ID, spend.Scope{Product: spend.Sandboxes, Provider: provider}, domain.Period{From: end.Add(-day), To: end})
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition{
			Message: s.deps.Wording.FailingCreates(f), alertType: alert.ProviderTrouble, subject: "failing " + provider, gap: outageGap,
			data: map[string]any{
				"product": spend.Sandboxes, "provider": provider, "problem": "failing_creates", "failed": f.Failures(), "attempts": f.Count(),
				"failure_class": f.CommonestClass(),
			},
		})
	}
	return conditions, nil
}

func (s *Service) ciTroubles(ctx context.Context, org account.Organization) (conditions []condition, err error) {
	loads, err := s.deps.CI.ProviderLoads(ctx, org)
	for _, load := range loads {
		for _, problem := range ciProblems(load) {
			gap := limitGap
			if problem == routing.Stalled {
				gap = outageGap
			}
			conditions = append(conditions, condition{
				Message:   s.deps.Wording.CITrouble(CITrouble{ProviderLoad: load, Problem: problem}),
				alertType: alert.ProviderTrouble, subject: string(problem) + " " + load.Provider, gap: gap,
				data: map[string]any{"product": spend.CI, "provider": load.Provider, "problem": problem, "usage": load.Usage},
			})
		}
	}
	return conditions, err
}
