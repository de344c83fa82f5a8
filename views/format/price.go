package format

import (
	"strings"

	"autopilot/domain/pricing"
)

// Price writes a price in dollars as it was given: never rounded, and with at least the cents.
func Price(dollars float64) string {
	whole, fraction, _ := strings.Cut(Number(dollars), ".")
	return "$" + whole + "." + fraction + strings.Repeat("0", max(0, 2-len(fraction)))
}

// Limit writes a budget's limit or a cap as it was set: never rounded, and with no cents if it has none.
func Limit(limit pricing.Money) string {
	text := "$" + Count(int64(limit.Dollars()))
	if _, fraction, _ := strings.Cut(Price(limit.Dollars()), "."); fraction != "00" {
		text += "." + fraction
	}
	return text
}
