package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// explanation gathers the rows of each cause. Every amount on either side is added to it exactly once, which is why the
// parts add up to the difference.
type explanation map[Cause]map[Subject]pricing.Money

func (x explanation) add(cause Cause, subject Subject, amount pricing.Money) {
	if x[cause] == nil {
		x[cause] = map[Subject]pricing.Money{}
	}
	x[cause][subject] += amount
}

// parts returns the largest first, and what is unexplained last.
func (x explanation) parts() (parts []Part) {
	for cause, amounts := range x {
		part := Part{Cause: cause}
		for subject, amount := range amounts {
			if amount != 0 {
				part.Amount += amount
				part.Rows = append(part.Rows, Row{Subject: subject, Amount: amount})
			}
		}
		slices.SortFunc(part.Rows, func(a, b Row) int {
			return cmp.Or(a.Day.Compare(b.Day), cmp.Compare(b.Amount.Abs(), a.Amount.Abs()),
				strings.Compare(a.Repository, b.Repository), strings.Compare(a.Item, b.Item))
		})
		if part.Amount != 0 {
			parts = append(parts, part)
		}
	}
	slices.SortFunc(parts, func(a, b Part) int {
		return cmp.Or(domain.TrueFirst(a.Cause != Unexplained, b.Cause != Unexplained),
			cmp.Compare(b.Amount.Abs(), a.Amount.Abs()), cmp.Compare(a.Cause, b.Cause))
	})
	return parts
}

func explain(e *evidence, in Input) Comparison {
	c := Comparison{Account: e.Account, Doubts: e.doubts}
	x := explanation{}
	var charges []bills.Line
	for _, line := range e.lines {
		c.Billed += line.Billed
		c.BilledUnknown = c.BilledUnknown || line.BilledUnknown
		if line.IsCredit() {
			x.add(Credits, Subject{Day: dayOf(line), Item: line.Item}, line.Billed)
			continue
		}
		c.Gross += line.Gross
		charges = append(charges, line)
	}
	for _, u := range e.usage {
		c.Estimated += u.Cost
	}
	c.FirstDay, c.LastDay = daysListed(charges)

	isGitHubReport := !slices.ContainsFunc(e.lines, func(line bills.Line) bool { return line.Kind != bills.GitHubUsage })
	switch {
	case in.isPurged(e.Product):
		explainPurged(x, charges, e.usage)
	case isGitHubReport:
		c.Free, c.RunnerPrices = explainMinutes(x, charges, e.usage)
	default:
		c.Rate, c.NoRate = explainDays(x, e, charges, in)
	}
	c.Parts = x.parts()
	return c
}

// dayOf returns a line's day, or zero for a month's total.
func dayOf(line bills.Line) time.Time {
	if line.WholeMonth {
		return time.Time{}
	}
	return line.Day
}

// daysListed returns zeros if any line is a month's total.
func daysListed(lines []bills.Line) (first, last time.Time) {
	if len(lines) == 0 || slices.ContainsFunc(lines, isWholeMonth) {
		return first, last
	}
	byDay := func(a, b bills.Line) int { return a.Day.Compare(b.Day) }
	return slices.MinFunc(lines, byDay).Day, slices.MaxFunc(lines, byDay).Day
}

func isWholeMonth(line bills.Line) bool {
	return line.WholeMonth
}

// sharedDay is a day that both the bill and AutoPilot saw. The zero day stands for the whole month.
type sharedDay struct {
	day               time.Time
	billed, estimated pricing.Money
}

// explainDays explains a bill that has only amounts, by day or for the month.
func explainDays(x explanation, e *evidence, charges []bills.Line, in Input) (*RateOffer, Obstacle) {
	bucket := func(day time.Time) time.Time { return day }
	if slices.ContainsFunc(charges, isWholeMonth) {
		bucket = func(time.Time) time.Time { return time.Time{} }
	}
	estimated := map[time.Time]pricing.Money{}
	for _, u := range e.usage {
		estimated[bucket(u.Day)] += u.Cost
	}

	sawGPU := slices.ContainsFunc(in.Machines, func(m sandbox.Line) bool { return m.Provider == e.Provider && m.Machine.GPU.Count > 0 })
	billed := map[time.Time]pricing.Money{}
	for _, line := range charges {
		day := bucket(line.Day)
		x.add(Discounts, Subject{Day: dayOf(line)}, line.Billed-line.Gross)
		_, seen := estimated[day]
		switch {
		case len(e.usage) == 0:
			x.add(UnseenProvider, Subject{Day: dayOf(line)}, line.Gross)
		case isOtherResource(line) && !sawGPU:
			x.add(UnseenResources, Subject{Item: line.Item}, line.Gross)
		case !seen:
			x.add(UnseenDays, Subject{Day: day}, line.Gross)
		default:
			billed[day] += line.Gross
		}
	}

	var shared []sharedDay
	for day, cost := range estimated {
		if amount, found := billed[day]; found {
			shared = append(shared, sharedDay{day: day, billed: amount, estimated: cost})
		} else {
			x.add(UnbilledDays, Subject{Day: day}, -cost)
		}
	}

	var offer *RateOffer
	var obstacle Obstacle
	if e.Product == spend.Sandboxes {
		offer, obstacle = offerRate(e, shared, in)
	}
	cause := Unexplained
	if offer != nil {
		cause = Price
	}
	for _, d := range shared {
		x.add(cause, Subject{Day: d.day}, d.billed-d.estimated)
	}
	return offer, obstacle
}

// isOtherResource reports whether a line of Modal's is for something that a sandbox with no GPU does not use.
func isOtherResource(line bills.Line) bool {
	return line.Kind == bills.ModalReport && !slices.Contains([]string{"", "cpu", "memory"}, domain.Normalize(line.Item))
}

func (in Input) isPurged(product spend.Product) bool {
	return in.Purged[product] || product == spend.All && (in.Purged[spend.Sandboxes] || in.Purged[spend.CI])
}

// explainPurged gives only each day's gap. A cause would be a guess, and a rate could no longer be applied.
func explainPurged(x explanation, charges []bills.Line, usage []Usage) {
	isTotal := slices.ContainsFunc(charges, isWholeMonth)
	add := func(day time.Time, amount pricing.Money) {
		if isTotal {
			day = time.Time{}
		}
		x.add(Purged, Subject{Day: day}, amount)
	}

	for _, line := range charges {
		add(line.Day, line.Billed)
	}
	for _, u := range usage {
		add(u.Day, -u.Cost)
	}
}
