package pricing

import (
	"math"
	"math/bits"
	"time"
)

// Hourly is a price in pico-dollars an hour. It is finer than Money, so that a cost is rounded only once.
type Hourly int64

const picosPerDollar = 1e12

// PerHour returns the price of so many dollars an hour.
func PerHour(dollars float64) Hourly {
	return Hourly(math.Round(dollars * picosPerDollar))
}

// Dollars returns the price of an hour.
func (h Hourly) Dollars() float64 {
	return float64(h) / picosPerDollar
}

// Terms is all that is needed to bill one machine.
type Terms struct {
	Hourly    Hourly
	Increment time.Duration
	Minimum   time.Duration

	// Where CPU is billed only while it is busy, Hourly includes an expected share of it,
	// and these two give the exact cost once the CPU time is known. Elsewhere both are zero.
	IdleHourly    Hourly // the machine with no CPU busy
	BusyCPUHourly Hourly // one busy vCPU
	// AssumesFullCPU means that the expected share is 100% for lack of a better figure, so Hourly is a ceiling.
	AssumesFullCPU bool

	// OwnRate means that the terms come from an organization's own rate, and not from the list price alone.
	OwnRate bool
}

// Cost bills a run: rounded up to the increment, and at least the minimum. The zero Terms bill nothing.
func (t Terms) Cost(run time.Duration) Money {
	if t.Hourly == 0 {
		return 0
	}
	return bill(t.Hourly, t.Billed(run), 0, 0)
}

// Estimate is Cost for a run that is only imagined, and so cannot be left unpriced. It stops at MaxEstimate.
func (t Terms) Estimate(run time.Duration) Money {
	return min(t.Cost(run), MaxEstimate)
}

// CostWithCPU is Cost for a run whose CPU time, summed over all vCPUs, is known.
func (t Terms) CostWithCPU(run, activeCPU time.Duration) Money {
	if t.BusyCPUHourly == 0 {
		return t.Cost(run)
	}
	return bill(t.IdleHourly, t.Billed(run), t.BusyCPUHourly, activeCPU)
}

// Billed returns the time that is charged for a run. The Increment must be set.
func (t Terms) Billed(run time.Duration) time.Duration {
	return max((run+t.Increment-1)/t.Increment*t.Increment, t.Minimum)
}

// bill adds up the machine's time and the CPU's in 128 bits, and rounds once.
func bill(machine Hourly, billed time.Duration, cpu Hourly, active time.Duration) Money {
	machineHigh, machineLow := bits.Mul64(uint64(machine), uint64(billed.Milliseconds()))
	cpuHigh, cpuLow := bits.Mul64(uint64(cpu), uint64(active.Milliseconds()))
	low, carry := bits.Add64(machineLow, cpuLow, 0)

	const divisor = uint64(time.Hour/time.Millisecond) * picosPerDollar / uint64(Dollar)
	high := machineHigh + cpuHigh + carry
	if high >= divisor/2 {
		return MaxSum // the quotient would not fit in Money
	}
	nanos, remainder := bits.Div64(high, low, divisor)
	if 2*remainder >= divisor {
		nanos++
	}
	return Money(min(nanos, uint64(MaxSum)))
}
