package format

import (
	"fmt"
	"slices"

	"autopilot/domain/pricing"
)

// MoneyColumn writes the amounts of one column of a table with the same number of decimals, so that they line up.
type MoneyColumn struct {
	decimals int
	unit     pricing.Money
}

// NewMoneyColumn returns the column for the amounts of rows. It has two, four or six decimals: the fewest that give the
// median amount two significant digits. One outlier therefore neither hides the other rows nor pads them with zeros.
func NewMoneyColumn[Row any](rows []Row, amountOf func(Row) pricing.Money) MoneyColumn {
	var sizes []pricing.Money
	for _, row := range rows {
		if amount := amountOf(row); amount != 0 {
			sizes = append(sizes, amount.Abs())
		}
	}
	slices.Sort(sizes)

	column := MoneyColumn{decimals: 2, unit: pricing.Cent}
	for len(sizes) > 0 && column.decimals < 6 && sizes[(len(sizes)-1)/2] < 10*column.unit {
		column = MoneyColumn{decimals: column.decimals + 2, unit: column.unit / 100}
	}
	return column
}

// NewHourlyColumn returns the column for prices per hour, which are compared to the fourth decimal, or to the sixth if one is
// under a cent.
func NewHourlyColumn(prices []pricing.Money) MoneyColumn {
	if slices.ContainsFunc(prices, func(price pricing.Money) bool { return price > 0 && price < pricing.Cent }) {
		return MoneyColumn{decimals: 6, unit: pricing.Dollar / 1_000_000}
	}
	return MoneyColumn{decimals: 4, unit: pricing.Dollar / 10_000}
}

// NewAxis returns the column that writes every multiple of step exactly, with no decimals if it needs none.
func NewAxis(step pricing.Money) MoneyColumn {
	if step%pricing.Dollar == 0 {
		return MoneyColumn{unit: pricing.Dollar}
	}
	column := MoneyColumn{decimals: 2, unit: pricing.Cent}
	for step%column.unit != 0 {
		column = MoneyColumn{decimals: column.decimals + 1, unit: column.unit / 10}
	}
	return column
}

// Format writes one amount. A real cost that would round to nothing is written as less than the last digit, like "<$0.01".
func (c MoneyColumn) Format(m pricing.Money) string {
	rounded := (m.Abs() + c.unit/2) / c.unit * c.unit
	switch {
	case rounded == 0 && m > 0:
		return "<" + c.Format(c.unit)
	case rounded == 0 && m < 0:
		return ">" + c.Format(-c.unit)
	case m < 0:
		return "−" + c.Format(rounded)
	case c.decimals == 0:
		return "$" + Count(int64(rounded/pricing.Dollar))
	}
	return fmt.Sprintf("$%s.%0*d", Count(int64(rounded/pricing.Dollar)), c.decimals, rounded%pricing.Dollar/c.unit)
}
