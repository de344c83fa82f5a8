package bills

import (
	"maps"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/pricing"
)

// maxProviderDays keeps the transaction that puts an import into effect short. It is over ten providers for two years.
const maxProviderDays = 10_000

var (
	errEmpty    = domain.Errorf(domain.CodeInvalid, "The bill has no charges in it. Of GitHub's report, only Actions minutes count.")
	errTooLarge = domain.Errorf(domain.CodeInvalid,
		"The amounts of this organization's bills would add up to over $1,000,000,000, which is more than can be kept exactly.")
	errTooManyDays = domain.Errorf(domain.CodeInvalid,
		"The bill has over %d combinations of provider and day. Split it into several files.", maxProviderDays)
)

// tally checks an import's lines as they arrive. It sums them by day, and holds those that are not yet stored.
type tally struct {
	kind      Kind
	magnitude pricing.Money
	days      map[ProviderDay]*DayTotal
	isWhole   map[ProviderDay]bool // by the first of each month

	batch []Line
	// positions finds the line of the batch that differs from another only in its quantities.
	positions map[LineKey]int
}

func newTally() *tally {
	return &tally{days: map[ProviderDay]*DayTotal{}, isWhole: map[ProviderDay]bool{}, positions: map[LineKey]int{}}
}

func (t *tally) add(line Line) error {
	line.Provider = ProviderName(line.Provider)
	if line.Provider == "" {
		return domain.Invalid("provider", "must be a name of at most %d characters, such as modal", maxProviderBytes)
	}
	line.Day = domain.StartOfDay(line.Day.Year(), line.Day.Month(), line.Day.Day(), time.UTC)
	if line.WholeMonth {
		line.Day = billing.MonthOf(line.Day).Start(time.UTC)
	}

	if max(line.Gross, line.Billed) > MaxAmount || min(line.Gross, line.Billed) < -MaxAmount {
		return errTooLarge
	}
	magnitude := max(line.Gross.Abs(), line.Billed.Abs())
	t.magnitude += magnitude
	if t.magnitude > MaxAmount {
		return errTooLarge
	}

	total, err := t.totalFor(line)
	if err != nil {
		return err
	}
	total.Rows++
	if !line.IsCredit() {
		total.Gross += line.Gross
	}
	total.Billed += line.Billed
	total.Magnitude += magnitude
	total.BilledUnknown = total.BilledUnknown || line.BilledUnknown

	t.kind = line.Kind
	t.merge(line)
	return nil
}

func (t *tally) totalFor(line Line) (*DayTotal, error) {
	day := ProviderDay{Provider: line.Provider, Day: line.Day}
	month := day.firstOfMonth()
	if whole, seen := t.isWhole[month]; seen && whole != line.WholeMonth {
		return nil, domain.Errorf(domain.CodeInvalid,
			"The bill has both a total for %s in %s and rows for single days, which could count a charge twice. Keep one or the other.",
			line.Provider, billing.MonthOf(line.Day).Name())
	}

	if t.days[day] == nil {
		if len(t.days) == maxProviderDays {
			return nil, errTooManyDays
		}
		t.days[day] = &DayTotal{ProviderDay: day, WholeMonth: line.WholeMonth}
		t.isWhole[month] = line.WholeMonth
	}
	return t.days[day], nil
}

func (t *tally) merge(line Line) {
	key := line.Key()
	i, found := t.positions[key]
	if !found {
		t.positions[key] = len(t.batch)
		t.batch = append(t.batch, line)
		return
	}
	t.batch[i].Minutes += line.Minutes
	t.batch[i].Gross += line.Gross
	t.batch[i].Billed += line.Billed
}

// takeBatch returns the lines that are not yet stored, and starts another batch.
func (t *tally) takeBatch() []Line {
	batch := t.batch
	t.batch = nil
	clear(t.positions)
	return batch
}

func (t *tally) totals() []DayTotal {
	return domain.Map(slices.Collect(maps.Values(t.days)), func(total *DayTotal) DayTotal { return *total })
}
