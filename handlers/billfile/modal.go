package billfile

import (
	"autopilot/domain/billing/bills"
	"autopilot/domain/spend"
)

// modalLayout is the output of `modal billing report`, by day or by hour.
var modalLayout = layout{
	headings: [fieldCount][]string{
		objectField: {"Object ID"},
		dateField:   {"Interval Start"},
		itemField:   {"Resource"},
		billedField: {"Cost"},
	},
	required: []field{objectField, billedField},
	line: func(c *cellReader) (bills.Line, bool) {
		c.label(objectField) // only to tell a charge from a total
		line := bills.Line{Kind: bills.ModalReport, Provider: "modal", Product: spend.Sandboxes, Day: c.day(dateField), Item: c.text(itemField)}
		line.Billed = c.money(billedField)
		line.Gross = line.Billed
		return line, true
	},
}
