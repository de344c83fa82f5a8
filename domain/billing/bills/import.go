package bills

import (
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/pricing"
)

// MaxAmount bounds the amounts of an organization's bills, added up without their signs. It is a ninth of what Money
// holds, so no sum of any lines can overflow.
const MaxAmount = 1_000_000_000 * pricing.Dollar

// Import is one bill. Its days and figures are those that no later import has replaced.
type Import struct {
	ID         string
	Name       string
	Kind       Kind
	ImportedAt time.Time

	Providers []string
	// FirstDay and LastDay are midnights in UTC.
	FirstDay, LastDay time.Time
	// Month is the one with the most days in the bill, or the latest of those.
	Month         billing.Month
	Rows          int64
	Gross, Billed pricing.Money
	BilledUnknown bool
	// PartlyReplaced is true if a later import has taken some of its days.
	PartlyReplaced bool

	// Replaced is what this import took the place of. Only Service.Import sets it.
	Replaced Replaced
}

// Replaced is the part of earlier imports that no longer counts.
type Replaced struct {
	Rows   int64
	Billed pricing.Money
	// MonthTotal is true if rows for single days took the place of a whole month's total, which they may not cover.
	MonthTotal bool
}

// ProviderDay is a provider and a midnight in UTC. It is the unit in which imports replace each other.
type ProviderDay struct {
	Provider string
	Day      time.Time
}

func (d ProviderDay) firstOfMonth() ProviderDay {
	d.Day = d.Day.AddDate(0, 0, 1-d.Day.Day())
	return d
}

// DayTotal is the sum of an import's lines for one provider and day, or for one provider and whole month.
type DayTotal struct {
	ProviderDay
	WholeMonth    bool
	Rows          int64
	Gross, Billed pricing.Money
	BilledUnknown bool
	// Magnitude is what counts toward MaxAmount.
	Magnitude pricing.Money
}

// StoredImport is an import as a Store keeps it.
type StoredImport struct {
	ID   string
	Name string
	Kind Kind
	At   time.Time
	// Days are those still in effect, of the DayCount that it began with.
	Days     []DayTotal
	DayCount int
}

func (s StoredImport) summary() Import {
	bill := Import{ID: s.ID, Name: s.Name, Kind: s.Kind, ImportedAt: s.At, PartlyReplaced: len(s.Days) < s.DayCount}
	daysIn := map[billing.Month]int{}
	for i, total := range s.Days {
		if i == 0 || total.Day.Before(bill.FirstDay) {
			bill.FirstDay = total.Day
		}
		last := total.Day
		if total.WholeMonth {
			last = last.AddDate(0, 1, -1)
		}
		bill.LastDay = domain.Later(bill.LastDay, last)
		bill.Providers = append(bill.Providers, total.Provider)
		bill.Rows += total.Rows
		bill.Gross += total.Gross
		bill.Billed += total.Billed
		bill.BilledUnknown = bill.BilledUnknown || total.BilledUnknown
		daysIn[billing.MonthOf(total.Day)]++
	}
	slices.Sort(bill.Providers)
	bill.Providers = slices.Compact(bill.Providers)

	for month, days := range daysIn {
		if most := daysIn[bill.Month]; days > most || days == most && month > bill.Month {
			bill.Month = month
		}
	}
	return bill
}

// overlapping returns the existing totals that incoming ones replace. A month's total cannot be split into days, so it
// replaces every day of its month, and any one of those days replaces it.
func overlapping(existing, incoming []DayTotal) (overlap []DayTotal, replaced Replaced) {
	days := map[ProviderDay]bool{}
	isWhole := map[ProviderDay]bool{} // has a key for every month that the incoming totals touch
	for _, total := range incoming {
		days[total.ProviderDay] = true
		isWhole[total.firstOfMonth()] = total.WholeMonth
	}

	for _, total := range existing {
		whole, touched := isWhole[total.firstOfMonth()]
		if days[total.ProviderDay] || whole || touched && total.WholeMonth {
			overlap = append(overlap, total)
			replaced.Rows += total.Rows
			replaced.Billed += total.Billed
			replaced.MonthTotal = replaced.MonthTotal || total.WholeMonth && !whole
		}
	}
	return overlap, replaced
}

func magnitudeOf(totals []DayTotal) (sum pricing.Money) {
	for _, total := range totals {
		sum += total.Magnitude
	}
	return sum
}
