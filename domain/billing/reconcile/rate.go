package reconcile

import (
	"math"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const (
	// unevenShare is how much of the days' gaps a rate may leave, and still be taken for their cause.
	unevenShare = 0.25
	// maxDecimals bounds the decimals of an offered price or factor.
	maxDecimals = 10
)

// RateOffer is the change to a sandbox provider's rate that would close the gap on the days that both sides saw.
type RateOffer struct {
	// DiscountPercent takes the place of any present discount.
	DiscountPercent float64
	// Price is nil unless the bill is above what no discount would give. It then holds higher prices for CPU and memory.
	Price *pricing.SandboxProvider
	// Days is how many days the offer rests on, or zero for a month's total.
	Days int
	// Since is when the first of the month's runs started, which may be before the month did.
	Since time.Time
}

// Obstacle is why no rate is offered for a gap.
type Obstacle string

// The obstacles, in the order that they are tested.
const (
	Repricing      Obstacle = "repricing"
	InDoubt        Obstacle = "in_doubt"
	NotEnded       Obstacle = "not_ended"
	NothingCharged Obstacle = "nothing_charged"
	OtherUsage     Obstacle = "other_usage" // Modal's report also holds functions
	StartedLate    Obstacle = "started_late"
	Uneven         Obstacle = "uneven"
	MachinePriced  Obstacle = "machine_priced" // a machine's own price takes no discount
	OldPrices      Obstacle = "old_prices"
	SeveralPrices  Obstacle = "several_prices" // higher prices would be needed for plans or GPUs too
)

// offerRate returns neither an offer nor an obstacle if the shared days have no gap.
func offerRate(e *evidence, days []sharedDay, in Input) (*RateOffer, Obstacle) {
	var billed, estimated pricing.Money
	for _, d := range days {
		billed += d.billed
		estimated += d.estimated
	}
	// A bill rounds each of its amounts to cents.
	if (billed - estimated).Abs() < max(pricing.Cent, pricing.Cent/2*pricing.Money(len(days))) {
		return nil, ""
	}

	month := in.Month.Period(time.UTC)
	isTotal := days[0].day.IsZero()
	isOpen := func(d sharedDay) bool { return in.Now.Before(domain.DayOffset(d.day, 1)) }
	isModal := func(line bills.Line) bool { return line.Kind == bills.ModalReport }
	switch {
	case in.Repricing[e.Provider]:
		return nil, Repricing
	case e.doubts != Doubts{}:
		return nil, InDoubt
	case isTotal && in.Now.Before(month.To), slices.ContainsFunc(days, isOpen):
		return nil, NotEnded
	case billed == 0 || estimated == 0:
		return nil, NothingCharged
	case billed > estimated && slices.ContainsFunc(e.lines, isModal):
		return nil, OtherUsage
	case billed > estimated && isTotal && !in.FirstSandbox.Before(domain.DayOffset(month.From, 1)):
		return nil, StartedLate
	case !isEven(days, billed.Dollars()/estimated.Dollars()):
		return nil, Uneven
	}

	machines := slices.DeleteFunc(slices.Clone(in.Machines), func(m sandbox.Line) bool { return m.Provider != e.Provider })
	offer, obstacle := scaleTariff(in.Prices.For(e.Provider), in.Prices.Book.Sandbox(e.Provider), machines, billed, estimated)
	if offer != nil {
		offer.Since = month.From
		if !isTotal {
			offer.Days = len(days)
		}
	}
	return offer, obstacle
}

// isEven reports whether every day differs by about the same ratio, as it would under another rate.
func isEven(days []sharedDay, ratio float64) bool {
	var before, after pricing.Money
	for _, d := range days {
		before += (d.billed - d.estimated).Abs()
		after += max(0, (d.billed-d.estimated.Times(ratio)).Abs()-pricing.Cent/2)
	}
	return after <= before.Times(unevenShare)
}

// scaleTariff returns the rate under which runs that are estimated at one amount would cost another.
func scaleTariff(tariff pricing.Tariff, listed pricing.SandboxProvider, machines []sandbox.Line, billed, estimated pricing.Money) (*RateOffer, Obstacle) {
	// Runs keep the prices that they were recorded at, so a discount that was set later is not in their cost.
	if !slices.ContainsFunc(machines, func(m sandbox.Line) bool { return m.OwnRate }) {
		tariff.DiscountPercent = 0
	}
	list := pricing.Tariff{SandboxProvider: listed, CPUBusyPercent: tariff.CPUBusyPercent, OwnRate: tariff.OwnRate}
	hasGPU := false
	for _, m := range machines {
		terms := tariff.Terms(m.Machine.Size.Shape, m.Machine.GPU)
		listTerms := list.Terms(m.Machine.Size.Shape, m.Machine.GPU)
		switch {
		case terms == nil:
			return nil, MachinePriced
		case !m.OwnRate && tariff.DiscountPercent != 0, !couldCost(*terms, m.Usage):
			return nil, OldPrices
		case !m.OwnRate && listTerms != nil && *listTerms != *terms: // own prices were set after these runs
			return nil, OldPrices
		}
		hasGPU = hasGPU || m.Machine.GPU.Count > 0
	}

	undiscounted := estimated.Dollars() * 100 / (100 - tariff.DiscountPercent)
	factor := roundestFactor(undiscounted, billed.Dollars())
	if factor <= 1 {
		return &RateOffer{DiscountPercent: round(100*(1-factor), maxDecimals-2)}, ""
	}
	if hasGPU || len(tariff.Plans) > 0 || tariff.USDPerVCPUHour == nil {
		return nil, SeveralPrices
	}
	price := tariff.SandboxProvider
	price.USDPerVCPUHour = new(round(*price.USDPerVCPUHour*factor, maxDecimals))
	price.USDPerGiBHour = new(round(*price.USDPerGiBHour*factor, maxDecimals))
	return &RateOffer{Price: &price}, ""
}

// couldCost reports whether runs may have been priced by some terms. Their sum hides how each was rounded and how busy
// its CPU was, so it can only be held between bounds.
func couldCost(terms pricing.Terms, usage sandbox.Usage) bool {
	const slack = 1e-6 // of a dollar, for each run's own rounding
	runs := float64(usage.AllRuns())
	hours := usage.RunSeconds() / time.Hour.Seconds()
	least := terms.Hourly.Dollars() * hours
	most := terms.Hourly.Dollars() * (hours + runs*max(terms.Increment, terms.Minimum).Hours())
	if terms.BusyCPUHourly > 0 {
		least = terms.IdleHourly.Dollars() * hours
		most = math.Inf(1)
	}
	return usage.Cost.Dollars() >= least-runs*slack && usage.Cost.Dollars() <= most+runs*slack
}

// roundestFactor returns the factor with the fewest decimals that takes one amount to within half a cent of another, so
// that a discount of 20% is not offered as 19.9987%.
func roundestFactor(from, to float64) float64 {
	for decimals := 2; decimals < maxDecimals; decimals++ {
		if factor := round(to/from, decimals); math.Abs(from*factor-to) <= pricing.Cent.Dollars()/2 {
			return factor
		}
	}
	return round(to/from, maxDecimals)
}

func round(number float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(number*scale) / scale
}
