// Package billingtab draws the Billing pages.
package billingtab

import (
	"time"

	"autopilot/domain/billing"
	"autopilot/views/ui"
)

// The addresses of Billing's views.
const (
	StatementsPath     = "/autopilot/billing"
	ReconciliationPath = StatementsPath + "/reconciliation"
	BillsPath          = StatementsPath + "/bills"
	ExportPath         = StatementsPath + "/export"
)

// monthsOffered is how far back the list of months goes. The address can name any.
const monthsOffered = 24

var views = []ui.Tab{
	{Label: "Statements", Path: StatementsPath},
	{Label: "Reconciliation", Path: ReconciliationPath},
	{Label: "Bills", Path: BillsPath},
	{Label: "Export", Path: ExportPath, Dated: true},
}

// Tab is what every view of Billing knows.
type Tab struct {
	Here  ui.Link
	Range ui.Range
	Now   time.Time // in the organization's zone
	// Month is the one in the address, or else the last that has ended.
	Month    billing.Month
	ReadOnly bool
}

func (t Tab) area() ui.Area {
	return ui.Area{
		Title: "Billing", Summary: "What you charge, and what you were charged.",
		Views: views, Here: t.Here, Shared: t.Here.Only("month"), Range: t.Range,
	}
}

func (t Tab) monthOptions() []ui.Option {
	var options []ui.Option
	isListed := false
	for back := range monthsOffered {
		month := billing.MonthOf(t.Now).Add(-back)
		options = append(options, ui.Option{Value: string(month), Label: month.Name()})
		isListed = isListed || month == t.Month
	}
	if !isListed {
		options = append(options, ui.Option{Value: string(t.Month), Label: t.Month.Name()})
	}
	return options
}
