package format

import "strings"

// Price writes a price in dollars as it was given: never rounded, and with at least the cents.
func Price(dollars float64) string {
	whole, fraction, _ := strings.Cut(Number(dollars), ".")
	return "$" + whole + "." + fraction + strings.Repeat("0", max(0, 2-len(fraction)))
}
