package pricing

import (
	"math"

	"autopilot/domain"
)

// The bounds of what can be priced. Under them one cost fits in Money.
const (
	MaxNameBytes = 64
	MaxVCPUs     = 1024
	MaxMemoryMiB = 16 << 20
	maxUnitUSD   = 1000
	MaxHourlyUSD = 10_000
	maxBillingMS = 24 * 60 * 60 * 1000
	maxTextBytes = 1000

	// MaxCost is the most that one run can cost. One that would cost more has a wrong size, price or time, and is unpriced.
	// No real run may reach it, since that takes away what it has accrued: eight of the dearest GPUs need about twenty years.
	MaxCost = 10_000_000 * Dollar
	// MaxEstimate is the most that a run or job is expected to cost. It is lower because estimates are multiplied by counts.
	MaxEstimate = 100_000 * Dollar
	// MaxSum is where sums stop. It is under half of what Money holds, so that two sums can be added with no further check.
	MaxSum = 4_000_000_000 * Dollar
)

// ErrSumTooLarge stands in for a figure that has reached MaxSum. It is no fault of the request, so a client must not drop what it sent.
var ErrSumTooLarge = &domain.Error{
	Code: domain.CodeInternal,
	Message: "These amounts add up to $4 billion or more, which is too much to count. " +
		"Choose a shorter period, or correct the price or the runs behind them.",
}

// Plus returns the sum, which stops at MaxSum, or at its negative. It then stays there whatever is added, so that Check finds it.
func (m Money) Plus(other Money) Money {
	switch {
	case m.isTooLarge():
		return m.clamped()
	case other.isTooLarge():
		return other.clamped()
	default:
		return (m + other).clamped()
	}
}

// Check returns ErrSumTooLarge for a sum that has stopped, and so is not the true one.
func (m Money) Check() error {
	if m.isTooLarge() {
		return ErrSumTooLarge
	}
	return nil
}

func (m Money) isTooLarge() bool {
	return m >= MaxSum || m <= -MaxSum
}

func (m Money) clamped() Money {
	return min(max(m, -MaxSum), MaxSum)
}

// roundNanos stops at MaxSum too, since converting a float that does not fit gives any value, often a negative one.
func roundNanos(nanos float64) Money {
	return Money(math.Round(min(max(nanos, -float64(MaxSum)), float64(MaxSum))))
}
