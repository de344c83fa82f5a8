// Package pricing holds money, billing and the price books.
package pricing

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// Money is whole nano-dollars, so that every breakdown adds up exactly.
type Money int64

// Dollar is one US dollar.
const Dollar Money = 1e9

// USD rounds a number of dollars to Money.
func USD(dollars float64) Money {
	return Money(math.Round(dollars * float64(Dollar)))
}

// Dollars is for ratios and drawing, never for sums.
func (m Money) Dollars() float64 {
	return float64(m) / float64(Dollar)
}

// String writes the exact number of dollars, with no exponent and no trailing zero.
func (m Money) String() string {
	if m < 0 {
		return "-" + (-m).String()
	}
	nanos := strconv.FormatInt(int64(Dollar+m%Dollar), 10)[1:] // the leading 1 keeps the zeros
	return strings.TrimSuffix(strconv.FormatInt(int64(m/Dollar), 10)+"."+strings.TrimRight(nanos, "0"), ".")
}

// MarshalJSON writes a number of dollars.
func (m Money) MarshalJSON() ([]byte, error) {
	return []byte(m.String()), nil
}

// UnmarshalJSON reads a number of dollars.
func (m *Money) UnmarshalJSON(text []byte) error {
	dollars, err := strconv.ParseFloat(string(text), 64)
	*m = USD(dollars)
	return err
}

// Hourly is a price in pico-dollars an hour: finer than Money, so that a cost is rounded only once.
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
}

// Cost bills a run: rounded up to the increment, and at least the minimum.
func (t Terms) Cost(run time.Duration) Money {
	billed := max((run+t.Increment-1)/t.Increment*t.Increment, t.Minimum)
	const divisor = uint64(time.Hour/time.Millisecond) * picosPerDollar / uint64(Dollar)
	high, low := bits.Mul64(uint64(t.Hourly), uint64(billed.Milliseconds()))
	nanos, remainder := bits.Div64(high, low, divisor)
	if 2*remainder >= divisor {
		nanos++
	}
	return Money(nanos)
}
