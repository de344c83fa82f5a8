package overview

import (
	"cmp"
	"context"
	"slices"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/budget"
)

// Budgets is how an organization's budgets stand, in a size that does not grow with their number.
type Budgets struct {
	Fullest []budget.Status
	Count   int
	// Near counts those that have reached 80% of a limit, and are not Exceeded.
	Near     int
	Exceeded int
}

// FullestBudgets returns at most limit budgets, the exceeded ones first, and counts them all.
func (s *Service) FullestBudgets(ctx context.Context, caller account.Caller, limit int) (Budgets, error) {
	statuses, err := s.Budgets.List(ctx, caller)
	if err != nil {
		return Budgets{}, err
	}

	budgets := Budgets{Count: len(statuses)}
	for _, status := range statuses {
		switch {
		case status.Exceeded:
			budgets.Exceeded++
		case status.IsNearlyFull():
			budgets.Near++
		}
	}
	slices.SortStableFunc(statuses, func(a, b budget.Status) int {
		return cmp.Or(domain.TrueFirst(a.Exceeded, b.Exceeded), cmp.Compare(b.Fullness(), a.Fullness()))
	})
	budgets.Fullest = slices.Clone(statuses[:min(len(statuses), limit)])
	return budgets, nil
}
