package billfile

import (
	"errors"

	"autopilot/domain/billing"
	"autopilot/domain/billing/bills"
)

var errOtherMonth = errors.New("is not in the row's month; keep only the column that says when the usage was")

// totalsLayout is a file that people write themselves, for any provider.
var totalsLayout = layout{
	headings: [fieldCount][]string{
		providerField: {"provider"},
		dateField:     {"date"},
		monthField:    {"month"},
		billedField:   {"amount_usd"},
	},
	required: []field{providerField, billedField},
	line:     totalsLine,
}

func totalsLine(c *cellReader) (bills.Line, bool) {
	line := bills.Line{Kind: bills.Totals, Provider: bills.ProviderName(c.label(providerField))}
	if line.Provider == "" {
		c.fail(providerField, errors.New("is not a provider's name, such as modal"))
	}

	if c.raw(dateField) == "" && c.raw(monthField) != "" {
		first, err := parseMonthCell(c.label(monthField))
		c.fail(monthField, err)
		line.Day, line.WholeMonth = first, true
	} else if line.Day, line.WholeMonth = parseMonth(c.raw(dateField)); !line.WholeMonth {
		line.Day = c.day(dateField)
	}
	// An invoice is often dated in the month after the one that it is for.
	if first, err := parseMonthCell(c.raw(monthField)); err == nil && !line.Day.IsZero() && billing.MonthOf(first) != billing.MonthOf(line.Day) {
		c.fail(dateField, errOtherMonth)
	}

	line.Billed = c.money(billedField)
	line.Gross = line.Billed
	return line, true
}
