package budget_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"autopilot/domain/budget"
	"autopilot/domain/pricing"
)

func TestSuggestedLimitIsRoundAndAboveTheHighest(t *testing.T) {
	assert.Zero(t, budget.Preview{}.SuggestedLimit())
	for highest, want := range map[float64]float64{0.002: 1, 3.3: 5, 30: 38, 80: 100, 81: 110, 5140: 6500, 2e9: 1e9} {
		preview := budget.Preview{Highest: []budget.Allowance{{Spent: pricing.USD(highest)}}}
		assert.Equal(t, pricing.USD(want), preview.SuggestedLimit(), highest)
	}
}
