package budget

import (
	"math"

	"autopilot/domain/pricing"
)

// SuggestedLimit returns a round limit under which the most expensive allowance would have stayed at or below the 80% of a
// warning. It is zero if nothing was spent.
func (p Preview) SuggestedLimit() pricing.Money {
	if len(p.Highest) == 0 {
		return 0
	}
	dollars := p.Highest[0].Spent.Dollars() * 1.25
	step := max(1, math.Pow(10, math.Floor(math.Log10(dollars))-1)) // two significant digits, in whole dollars
	return pricing.USD(min(math.Ceil(dollars/step)*step, maxLimitUSD))
}
