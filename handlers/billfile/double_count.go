package billfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"autopilot/domain/billing"
	"autopilot/domain/billing/bills"
)

const maxLabelBytes = 80

// totalWords are what people and spreadsheets call a sum, alone or beside what it is the sum of.
var totalWords = []string{"total", "totals", "subtotal", "sub-total", "sum", "totale", "totaal", "summe", "gesamt", "gesamtergebnis"}

func isTotalLabel(text string) bool {
	if len(text) > maxLabelBytes {
		return false
	}
	text = strings.ToLower(text)
	for word := range strings.FieldsSeq(text) {
		if slices.Contains(totalWords, strings.Trim(word, ":()")) {
			return true
		}
	}
	return text == "all" || text == "all providers"
}

func errTotalsRow(label string) error {
	if label == "" {
		return errors.New("is empty; fill it in, or delete the row if it is a total, which would be counted twice")
	}
	return errors.New("marks a total, which would be counted twice; delete the row")
}

type providerMonth struct {
	provider string
	month    billing.Month
}

// totalsGuard finds a provider's total for a month beside the rows that it may be the sum of.
type totalsGuard struct {
	first map[providerMonth]guardedRow
}

type guardedRow struct {
	number                int
	wholeMonth, saysTotal bool
}

func (g *totalsGuard) check(row *row, line bills.Line) error {
	if line.Kind != bills.Totals {
		return nil
	}
	if g.first == nil {
		g.first = map[providerMonth]guardedRow{}
	}

	key := providerMonth{provider: line.Provider, month: billing.MonthOf(line.Day)}
	this := guardedRow{number: row.Number, wholeMonth: line.WholeMonth, saysTotal: row.SaysTotal}
	first, seen := g.first[key]
	switch {
	case !seen:
		g.first[key] = this
	case first.wholeMonth != this.wholeMonth, first.saysTotal != this.saysTotal:
		return rowError(row.Number, fmt.Errorf("this row or row %d is a total for %s in %s that may include the other; delete the total or its parts",
			first.number, line.Provider, key.month.Name()))
	}
	return nil
}
