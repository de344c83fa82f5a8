package billingtab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// The addresses and the file field of the Bills view's forms. A file is posted to BillsPath.
const (
	BillTotalPath  = BillsPath + "/total"
	BillRemovePath = BillsPath + "/remove"
	BillFileField  = "file"
)

const (
	billsPerPage      = 25
	maxProvidersNamed = 5
)

// BillsView is the imported bills, and the forms that add one.
type BillsView struct {
	Tab
	Imports       []bills.Import
	Book          *pricing.Book
	Upload, Total ui.Form
}

func (v BillsView) listing() ui.Listing {
	return ui.Listing{Name: "bills", Noun: "bills", Here: v.Here, PageSize: billsPerPage}
}

func (v BillsView) searchText(bill bills.Import) string {
	return strings.Join(append([]string{bill.Name, v.providersOf(bill), billDays(bill), string(bill.Month)}, bill.Providers...), " ")
}

func (v BillsView) providersOf(bill bills.Import) string {
	return listBillProviders(domain.Map(bill.Providers, func(name string) string {
		return cmp.Or(v.Book.Sandbox(name).DisplayName, v.Book.Runners(name).DisplayName, name)
	}))
}

// suggestedProviders holds only what an import reads back as the same provider.
func (v BillsView) suggestedProviders() []string {
	var names []string
	suggest := func(provider pricing.Listing) {
		if bills.ProviderName(provider.DisplayName) == provider.Name {
			names = append(names, provider.DisplayName)
		} else {
			names = append(names, provider.Name)
		}
	}
	for _, provider := range v.Book.SandboxProviders {
		suggest(provider.Listing)
	}
	for _, provider := range v.Book.RunnerProviders {
		suggest(provider.Listing)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ReconciliationOfBill returns the address at which a bill's month is compared with the estimates.
func ReconciliationOfBill(bill bills.Import) string {
	return ui.Link{Path: ReconciliationPath}.With("month", string(bill.Month)).String()
}

// DescribeImport says what has just been imported, and what it replaced.
func DescribeImport(bill bills.Import) string {
	amount := format.Money(bill.Billed)
	if bill.BilledUnknown {
		amount += " before discounts and included minutes"
	}
	text := fmt.Sprintf("Imported %s for %s, %s: %s.", format.Plural(bill.Rows, "row", "rows"), listBillProviders(bill.Providers), billDays(bill), amount)
	if bill.Replaced.Rows > 0 {
		text += fmt.Sprintf(" This replaced %s imported earlier.", format.Money(bill.Replaced.Billed))
	}
	if bill.Replaced.MonthTotal {
		text += " That included a whole month's total, so check that these days cover the month."
	}
	return text
}

func listBillProviders(names []string) string {
	if len(names) > maxProvidersNamed {
		return format.Plural(len(names), "provider", "providers")
	}
	return strings.Join(names, ", ")
}

func billDays(bill bills.Import) string {
	month := billing.MonthOf(bill.FirstDay)
	switch period := month.Period(time.UTC); {
	case bill.FirstDay.Equal(bill.LastDay):
		return format.Date(bill.FirstDay, time.UTC)
	case bill.FirstDay.Equal(period.From) && bill.LastDay.AddDate(0, 0, 1).Equal(period.To):
		return month.Name()
	default:
		return format.Date(bill.FirstDay, time.UTC) + " to " + format.Date(bill.LastDay, time.UTC)
	}
}
