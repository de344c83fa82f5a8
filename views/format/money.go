package format

import (
	"fmt"
	"strconv"
	"strings"

	"autopilot/domain/pricing"
)

// Money writes dollars to the cent or, under a dollar, to four significant digits: a real cost is never $0.00.
func Money(m pricing.Money) string {
	if m < 0 {
		return "−" + Money(-m)
	}
	unit := pricing.Cent
	if m < pricing.Dollar {
		unit = 1
		for m/unit >= 10_000 {
			unit *= 10
		}
	}
	m = (m + unit/2) / unit * unit
	fraction := fmt.Sprintf("%09d", m%pricing.Dollar)
	return "$" + Count(int64(m/pricing.Dollar)) + "." + fraction[:2] + strings.TrimRight(fraction[2:], "0")
}

// Number writes a value as a form's field holds it.
func Number[N int | int64 | float64](n N) string {
	return strconv.FormatFloat(float64(n), 'f', -1, 64)
}
