package budget_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/budget"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

func TestABudgetIsNearlyFullFromExactlyFourFifths(t *testing.T) {
	isNearlyFull := func(b budget.Budget, cost pricing.Money, running int64) bool {
		return budget.Status{Budget: b, Usage: budget.Usage{Amount: spend.Amount{Cost: cost}, Running: running}}.IsNearlyFull()
	}
	dollars := budget.Budget{Limit: pricing.USD(3), MaxRunning: 7}
	assert.True(t, isNearlyFull(dollars, pricing.USD(2.4), 0))
	assert.False(t, isNearlyFull(dollars, pricing.USD(2.4)-1, 7))

	places := budget.Budget{MaxRunning: 7}
	assert.True(t, isNearlyFull(places, 0, 6))
	assert.False(t, isNearlyFull(places, pricing.USD(100), 5))
}
