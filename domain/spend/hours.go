package spend

import (
	"context"
	"slices"
	"sort"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// FirstSpend returns when Sandboxes or CI was first used, or zero if it never was.
func (r *Reader) FirstSpend(ctx context.Context, product Product) (time.Time, error) {
	return remember(r.firstSpend, product, func() (first time.Time, err error) {
		if product == Sandboxes {
			return r.FirstStart(ctx)
		}
		err = r.CI(ctx, func(ci reports.Reader) (err error) {
			first, err = ci.FirstJobAt(ctx)
			return err
		})
		return first, err
	})
}

// CostsIn returns what Sandboxes or CI cost in each of some periods, which must be in order and must not overlap.
func (r *Reader) CostsIn(ctx context.Context, product Product, periods []domain.Period) ([]pricing.Money, error) {
	costs := make([]pricing.Money, 0, len(periods))
	for len(periods) > 0 {
		// Periods that touch are read together, and the time between the others is not read at all.
		count := 1
		for count < len(periods) && periods[count].From.Equal(periods[count-1].To) {
			count++
		}
		more, err := r.adjacentCosts(ctx, product, periods[:count])
		if err != nil {
			return nil, err
		}
		costs = slices.Concat(costs, more)
		periods = periods[count:]
	}
	return costs, nil
}

func (r *Reader) adjacentCosts(ctx context.Context, product Product, periods []domain.Period) ([]pricing.Money, error) {
	whole := domain.Period{From: periods[0].From, To: periods[len(periods)-1].To}
	costs := make([]pricing.Money, len(periods))
	if product == CI {
		return costs, r.CI(ctx, func(ci reports.Reader) error {
			return ci.EachCost(ctx, whole, func(at time.Time, _ string, cost pricing.Money) {
				costs[sort.Search(len(periods), func(i int) bool { return periods[i].To.After(at) })] += cost
			})
		})
	}

	buckets, err := r.Sandboxes(whole, sandbox.Filter{}).Costs(ctx, periods)
	for i, byProvider := range buckets {
		for _, cost := range byProvider {
			costs[i] += cost
		}
	}
	return costs, err
}
