package format

import (
	"strconv"
	"strings"
)

// maxPriceDecimals is a billionth of a dollar, the smallest amount that is counted.
const maxPriceDecimals = 9

// PriceColumn writes the unit prices of one column with the same number of decimals. Unlike a MoneyColumn it has as many as
// its longest price needs, because a rounded price would be another price.
type PriceColumn struct {
	decimals int
}

// NewPriceColumn returns the column for the prices of rows, in dollars.
func NewPriceColumn[Row any](rows []Row, priceOf func(Row) float64) PriceColumn {
	column := PriceColumn{decimals: 2}
	for _, row := range rows {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(priceOf(row), 'f', maxPriceDecimals, 64), ".")
		column.decimals = max(column.decimals, len(strings.TrimRight(fraction, "0")))
	}
	return column
}

// Format writes one price.
func (c PriceColumn) Format(dollars float64) string {
	return "$" + strconv.FormatFloat(dollars, 'f', c.decimals, 64)
}
