package focus

import (
	"cmp"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// maxRoundingPercent is how much of a list cost may be in doubt for it still to be given.
const maxRoundingPercent = 1

// sandboxRows returns a row for each of a day's lines that has a price.
func sandboxRows(book *pricing.Book, day domain.Period, tagKey string, lines []sandbox.Line) []Row {
	rows := make([]Row, 0, len(lines))
	for _, line := range lines {
		if line.AllUnpriced() == line.AllRuns() {
			continue
		}
		listed := book.Sandbox(line.Provider)
		row := Row{
			Period:       day,
			Product:      spend.Sandboxes,
			Provider:     line.Provider,
			ProviderName: cmp.Or(listed.DisplayName, line.Provider),
			SKU:          skuOf(line.Machine),
			Cost:         line.Cost,
		}
		row.ListCost, row.ListBasis = listCostOf(line, listed)
		if line.Machine.DefaultSize() {
			row.Note = "default size"
		}
		if line.Tagged {
			row.Tag = sandbox.Tag{Key: tagKey, Value: line.Value}
		}
		// The time of unpriced runs cannot be taken out of a line that also has priced ones.
		if line.AllUnpriced() == 0 {
			row.RunMS = new(line.RunMS)
		}
		rows = append(rows, row)
	}
	return rows
}

// skuOf names the machine that was priced, which for a default size is not the one that was reported.
func skuOf(machine sandbox.Machine) string {
	machine.Unsized = machine.Unsized && !machine.DefaultSize()
	return machine.Name()
}

// listCostOf returns what a line would have cost without the organization's own rate, or nil if that cannot be told.
//
// A run keeps only the price that it was charged, and a line only the sum of its runs' time. So the list cost is that time at
// today's list price, unless the list's cost depends on more than the sum: on how busy the CPU was, or on each run's rounding.
func listCostOf(line sandbox.Line, listed pricing.SandboxProvider) (*pricing.Money, ListBasis) {
	if !line.OwnRate {
		return new(line.Cost), ListAsCharged
	}
	terms := pricing.Tariff{SandboxProvider: listed}.Terms(line.Machine.Size.Shape, line.Machine.GPU)
	if terms == nil || terms.BusyCPUHourly > 0 {
		return nil, ListUnknown
	}
	mostRoundingMS := line.AllRuns() * max(terms.Increment, terms.Minimum).Milliseconds()
	if mostRoundingMS*100 > line.RunMS*maxRoundingPercent {
		return nil, ListUnknown
	}
	return new(pricing.USD(terms.Hourly.Dollars() * line.RunSeconds() / time.Hour.Seconds())), ListCurrent
}
