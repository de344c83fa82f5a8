// Package pricing holds money, billing and the price books.
package pricing

import (
	"math/bits"
	"strconv"
	"strings"
)

// Money is whole nano-dollars, so that every breakdown adds up exactly.
type Money int64

// Dollar is one US dollar.
const Dollar Money = 1e9

// Cent is a hundredth of a Dollar.
const Cent = Dollar / 100

// USD rounds a number of dollars to Money.
func USD(dollars float64) Money {
	return roundNanos(dollars * float64(Dollar))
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

// Share returns m × part / whole, rounded down. part must be from 0 to whole.
func (m Money) Share(part, whole int64) Money {
	high, low := bits.Mul64(uint64(m.Abs()), uint64(part))
	share, remainder := bits.Div64(high, low, uint64(whole))
	switch {
	case m >= 0:
		return Money(share)
	case remainder > 0:
		return -Money(share) - 1
	default:
		return -Money(share)
	}
}

// Abs returns the amount without its sign.
func (m Money) Abs() Money {
	return max(m, -m)
}

// Times returns the amount multiplied by a factor, to the nearest billionth of a dollar. It stops at MaxSum.
func (m Money) Times(factor float64) Money {
	return roundNanos(float64(m) * factor)
}
