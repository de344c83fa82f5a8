package monitor

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/pricing"
)

const (
	forgottenGap = time.Hour
	// forgottenListed is how many sandboxes a webhook is told of by name.
	forgottenListed = 20
)

// Forgotten is all of an organization's forgotten sandboxes.
type Forgotten struct {
	// Runs has the most expensive first.
	Runs     []ForgottenRun
	Cost     pricing.Money
	Hourly   pricing.Money
	Unpriced int
}

// SumForgotten adds up what ForgottenFinder.List returned.
func SumForgotten(runs []ForgottenRun) Forgotten {
	forgotten := Forgotten{Runs: runs}
	for _, run := range runs {
		forgotten.Cost += run.Cost
		forgotten.Hourly += run.Hourly
		if run.Terms == nil {
			forgotten.Unpriced++
		}
	}
	return forgotten
}

// CheckForgotten raises sandbox.forgotten.
func (s *Service) CheckForgotten(ctx context.Context, org account.Organization) error {
	runs, err := s.deps.Forgotten.find(ctx, org.ID)
	if err != nil || len(runs) == 0 {
		return err
	}

	forgotten := SumForgotten(runs)
	listed := domain.Map(runs[:min(len(runs), forgottenListed)], func(run ForgottenRun) map[string]any {
		return map[string]any{"provider": run.Provider, "sandbox_id": run.ID, "started_at": run.StartedAt}
	})
	return s.raise(ctx, org.ID, []condition{{
		Message: s.deps.Wording.Forgotten(forgotten), alertType: alert.SandboxForgotten, subject: "forgotten", gap: forgottenGap,
		hourly: forgotten.Hourly, cost: forgotten.Cost,
		data: map[string]any{
			"count": len(runs), "spent_usd": forgotten.Cost, "hourly_usd": forgotten.Hourly, "unpriced": forgotten.Unpriced, "sandboxes": listed,
		},
	}})
}
