package billfile

import (
	"errors"

	"autopilot/domain/billing/bills"
)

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

	line.Billed = c.money(billedField)
	line.Gross = line.Billed
	return line, true
}
