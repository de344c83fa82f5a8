package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"autopilot/domain/billing/bills"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/pricing"
)

// RunnerOffer is the price that GitHub billed for a runner whose jobs AutoPilot priced otherwise.
type RunnerOffer struct {
	Label string
	SKU   string
	// Billed and Estimated are prices of a minute. Estimated is the average over the runner's jobs.
	Billed, Estimated pricing.Money
}

// cell is both sides of one SKU, in one repository, on one day.
type cell struct {
	isBilled bool
	gross    pricing.Money
	// discount is what the bill took off. ceiling is the gross of the lines that do not say.
	discount, ceiling pricing.Money
	billedMinutes     float64
	prices            []pricing.Money

	estimated            pricing.Money
	minutes, freeMinutes float64
	unmeasured           bool
}

// cost returns what some minutes cost at the bill's price.
func (c *cell) cost(minutes float64) pricing.Money {
	switch {
	case len(c.prices) == 1:
		return c.prices[0].Times(minutes)
	case c.billedMinutes > 0:
		return c.gross.Times(minutes / c.billedMinutes)
	default:
		return 0
	}
}

// coverage is the days and repositories that one side has anything of.
type coverage struct {
	days         map[time.Time]bool
	repositories map[string]bool
}

func newCoverage() coverage {
	return coverage{days: map[time.Time]bool{}, repositories: map[string]bool{}}
}

func (c coverage) add(subject Subject) {
	c.days[subject.Day] = true
	c.repositories[subject.Repository] = true
}

// minuteTable is GitHub's report and AutoPilot's jobs, side by side.
type minuteTable struct {
	cells        map[Subject]*cell
	billed, seen coverage
	public       map[string]bool // by repository
}

func newMinuteTable(lines []bills.Line, usage []Usage) minuteTable {
	t := minuteTable{cells: map[Subject]*cell{}, billed: newCoverage(), seen: newCoverage(), public: map[string]bool{}}
	at := func(subject Subject) *cell {
		if t.cells[subject] == nil {
			t.cells[subject] = &cell{}
		}
		return t.cells[subject]
	}

	for _, line := range lines {
		subject := Subject{Day: line.Day, Repository: line.Repository, Item: line.Item}
		t.billed.add(subject)
		c := at(subject)
		c.isBilled = true
		c.gross += line.Gross
		c.discount += line.Gross - line.Billed
		c.billedMinutes += line.Minutes
		if line.BilledUnknown {
			c.ceiling += line.Gross
		}
		if line.PricePerMinute > 0 && !slices.Contains(c.prices, line.PricePerMinute) {
			c.prices = append(c.prices, line.PricePerMinute)
		}
	}
	for _, u := range usage {
		t.seen.add(u.Subject)
		t.public[u.Repository] = t.public[u.Repository] || u.Public
		c := at(u.Subject)
		c.estimated += u.Cost
		c.minutes += u.Minutes
		c.freeMinutes += u.FreeMinutes
		c.unmeasured = c.unmeasured || u.Unmeasured
	}
	return t
}

// explainMinutes explains GitHub's report, which has minutes and a price for each day, repository and SKU. It returns the
// gross that neither side charges for, and the prices that would close the gap.
func explainMinutes(x explanation, lines []bills.Line, usage []Usage) (free pricing.Money, offers []RunnerOffer) {
	t := newMinuteTable(lines, usage)
	for subject, c := range t.cells {
		// GitHub lists free minutes at their price, and discounts them along with the included ones.
		waived := t.freeGross(subject, c)
		discounted := min(waived, max(c.discount, 0))
		free += waived
		inRepository := Subject{Repository: subject.Repository, Item: subject.Item}
		x.add(Discounts, inRepository, discounted-c.discount)
		x.add(FreeMinutes, inRepository, waived-discounted)
		t.explainGap(x, subject, c, c.gross-waived-c.estimated)
	}
	return free, t.offers(usage)
}

// freeGross returns how much of a cell's gross is for minutes that are known to be free.
func (t minuteTable) freeGross(subject Subject, c *cell) pricing.Money {
	free := c.cost(c.freeMinutes)
	isPublic := t.public[subject.Repository] && opportunities.IsStandardSKU(subject.Item) && c.estimated == 0
	if isPublic || isSelfHosted(subject.Item) {
		free = c.gross
	}
	return max(0, min(free, c.discount+c.ceiling))
}

func (t minuteTable) explainGap(x explanation, subject Subject, c *cell, gap pricing.Money) {
	day := Subject{Day: subject.Day}
	repository := Subject{Repository: subject.Repository}
	inRepository := Subject{Repository: subject.Repository, Item: subject.Item}
	switch {
	case isSelfHosted(subject.Item):
		x.add(SelfHosted, inRepository, gap)
	case len(t.seen.days) == 0:
		x.add(UnseenProvider, repository, gap)
	case subject.Repository != "" && !t.seen.repositories[subject.Repository]:
		x.add(UnseenRepositories, repository, gap)
	case !t.seen.days[subject.Day]:
		x.add(UnseenDays, day, gap)
	case !t.billed.days[subject.Day]:
		x.add(UnbilledDays, day, gap)
	case c.unmeasured || subject.Item == "" || t.billed.repositories[""] && (subject.Repository == "" || !c.isBilled):
		// These minutes cannot be matched with their counterparts, so nothing is claimed about them.
		x.add(Unexplained, inRepository, gap)
	case !t.billed.repositories[subject.Repository]:
		x.add(UnbilledRepositories, repository, gap)
	case c.billedMinutes > 0:
		price := c.cost(c.minutes) - c.estimated
		x.add(Price, Subject{Item: subject.Item}, price)
		x.add(Minutes, inRepository, gap-price)
	case c.isBilled:
		x.add(Unexplained, inRepository, gap)
	default:
		x.add(Minutes, inRepository, gap)
	}
}

// offers leaves out a runner that was billed at several prices, since no one price would be right for it.
func (t minuteTable) offers(usage []Usage) (offers []RunnerOffer) {
	type runner struct {
		sku       string
		prices    []pricing.Money
		estimated pricing.Money
		minutes   float64
	}
	byLabel := map[string]runner{}
	for _, u := range usage {
		if c := t.cells[u.Subject]; u.Minutes > 0 && !u.Unmeasured && len(c.prices) > 0 {
			r := byLabel[u.Label]
			prices := slices.Concat(r.prices, c.prices)
			slices.Sort(prices)
			byLabel[u.Label] = runner{sku: u.Item, prices: slices.Compact(prices), estimated: r.estimated + u.Cost, minutes: r.minutes + u.Minutes}
		}
	}

	for label, r := range byLabel {
		if average := r.estimated.Times(1 / r.minutes); len(r.prices) == 1 && average != r.prices[0] {
			offers = append(offers, RunnerOffer{Label: label, SKU: r.sku, Billed: r.prices[0], Estimated: average})
		}
	}
	slices.SortFunc(offers, func(a, b RunnerOffer) int { return cmp.Compare(a.Label, b.Label) })
	return offers
}

func isSelfHosted(sku string) bool {
	return strings.HasPrefix(sku, "actions_self_hosted")
}
