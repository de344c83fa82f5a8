package spend

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const (
	// A whole week has as many quiet days as the weeks to come.
	longPace  = 7 * 24 * time.Hour
	shortPace = 24 * time.Hour
	// minPace keeps an organization's first minutes from being multiplied into a fortune.
	minPace = time.Hour
)

// Pace is the recent stretch that a forecast extends, and the time that the forecast has yet to cover.
type Pace struct {
	Period    domain.Period
	length    time.Duration
	remaining time.Duration
}

// Extend returns what the rest of the period will cost, given the cost of the recent stretch. It stops at pricing.MaxSum.
func (p Pace) Extend(recent pricing.Money) pricing.Money {
	return pricing.Money(min(float64(recent)*p.remaining.Seconds()/p.length.Seconds(), float64(pricing.MaxSum)))
}

// Pace returns the stretch by which a period is forecast for Sandboxes or for CI: the last 24 hours for a day, and otherwise
// the last 7 days. It is shorter if the product has not been reported for that long.
func (r *Reader) Pace(ctx context.Context, product Product, period domain.Period) (Pace, error) {
	first, err := r.FirstSpend(ctx, product)

	length := longPace
	if period.To.Sub(period.From) < 2*shortPace {
		length = shortPace
	}
	length = max(min(length, r.Now.Sub(first)), minPace)

	// The stretch includes this very millisecond, so that it holds what has only just been reported.
	end := r.Now.In(period.From.Location()).Add(time.Millisecond)
	stretch := domain.Period{From: end.Add(-length - time.Millisecond), To: end}
	return Pace{Period: stretch, length: length, remaining: max(period.To.Sub(r.Now), 0)}, err
}

// Forecast returns what a scope will have cost by the end of the present period, if it keeps its recent pace.
func (r *Reader) Forecast(ctx context.Context, scope Scope, period domain.Period) (pricing.Money, error) {
	spent, err := r.Cost(ctx, scope, period)
	if err != nil {
		return 0, err
	}

	forecast := spent.Cost
	for _, product := range []Product{Sandboxes, CI} {
		if scope.Product != All && scope.Product != product {
			continue
		}
		pace, err := r.Pace(ctx, product, period)
		if err != nil {
			return 0, err
		}
		part := scope
		part.Product = product
		recent, err := r.Cost(ctx, part, pace.Period)
		if err != nil {
			return 0, err
		}
		forecast = forecast.Plus(pace.Extend(recent.Cost))
	}
	return forecast, nil
}
