package pricing_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/pricing"
)

func TestASumStopsAtItsLimitAndStaysThere(t *testing.T) {
	const most = pricing.MaxSum
	for _, c := range []struct{ a, b, want pricing.Money }{
		{2, -3, -1},
		{most - 2, 1, most - 1},
		{most - 1, most - 1, most},
		{1 - most, 1 - most, -most},
		{most, -pricing.Dollar, most},
		{-pricing.Dollar, math.MaxInt64, most},
		{math.MinInt64, -1, -most},
	} {
		assert.Equal(t, c.want, c.a.Plus(c.b), "%v + %v", c.a, c.b)
		assert.Equal(t, c.want.Abs() == most, c.want.Check() != nil, c.want)
	}
}

func TestAProductStopsAtTheLimit(t *testing.T) {
	assert.Equal(t, pricing.MaxSum, pricing.USD(1e300))
	assert.Equal(t, -pricing.MaxSum, pricing.USD(-1e9).Times(11))

	terms := pricing.Terms{Hourly: pricing.PerHour(pricing.MaxHourlyUSD), Increment: time.Second}
	const year = 365 * 24 * time.Hour
	assert.Equal(t, pricing.USD(876_000_000), terms.Cost(10*year))
	assert.Equal(t, pricing.MaxSum, terms.Cost(100*year))
	assert.Equal(t, pricing.MaxSum, terms.Cost(290*year))
	assert.Equal(t, pricing.MaxEstimate, terms.Estimate(year))
}
