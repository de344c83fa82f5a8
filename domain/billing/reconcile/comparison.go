package reconcile

import (
	"time"

	"autopilot/domain/billing"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// Report sets a month's bills beside its estimates. Bills go by UTC days, so the month does too.
type Report struct {
	Month     billing.Month
	Providers []Comparison // the largest difference first
	// Unbilled has the providers with an estimate and no bill, the most expensive first.
	Unbilled []Unbilled
	// Names has the display name of each provider that has one.
	Names map[string]string
}

// Account is what is bought from one provider. Product is spend.All where one bill may cover both products, and empty
// where nothing tells which it covers.
type Account struct {
	Provider string
	Product  spend.Product
}

// Unbilled is an estimate with no bill to compare it with.
type Unbilled struct {
	Account
	Estimated pricing.Money
	Doubts    Doubts
}

// Comparison is one bill beside its estimate.
type Comparison struct {
	Account
	// Gross is before discounts, included minutes and credits, and Billed after them.
	Gross, Billed pricing.Money
	// BilledUnknown means that some of the bill has no amounts. Billed holds that part's gross, so it is only a ceiling.
	BilledUnknown bool
	// Free is the part of Gross that neither side charges for, such as the minutes of public repositories.
	Free      pricing.Money
	Estimated pricing.Money
	// FirstDay and LastDay are the first and last that the bill lists. They are zero for a month's total.
	FirstDay, LastDay time.Time
	// Parts add up to Difference exactly. None is zero.
	Parts  []Part
	Doubts Doubts

	// Rate is the sandbox rate that would close the gap, or nil. NoRate then says why, if there is a gap to close.
	Rate         *RateOffer
	NoRate       Obstacle
	RunnerPrices []RunnerOffer
}

// Difference returns what was billed, less the estimate.
func (c Comparison) Difference() pricing.Money {
	return c.Billed - c.Estimated
}

// Agrees reports whether the difference is too small to show on an invoice.
func (c Comparison) Agrees() bool {
	return c.Difference().Abs() < pricing.Cent
}

// Amount returns how much of the difference has a cause.
func (c Comparison) Amount(cause Cause) pricing.Money {
	for _, part := range c.Parts {
		if part.Cause == cause {
			return part.Amount
		}
	}
	return 0
}

// Cause is a reason for a bill to differ from the estimate. The values are part of the JSON API.
type Cause string

// The causes.
const (
	Discounts            Cause = "discounts"
	Credits              Cause = "credits"
	FreeMinutes          Cause = "free_minutes" // only where the bill has no amounts; elsewhere its own discount cancels them
	SelfHosted           Cause = "self_hosted"
	UnseenProvider       Cause = "unseen_provider"
	UnseenRepositories   Cause = "unseen_repositories"
	UnseenResources      Cause = "unseen_resources"
	UnseenDays           Cause = "unseen_days"
	UnbilledRepositories Cause = "unbilled_repositories"
	UnbilledDays         Cause = "unbilled_days"
	Price                Cause = "price"
	Minutes              Cause = "minutes"
	Purged               Cause = "purged" // the runs or jobs that would tell are no longer kept
	Unexplained          Cause = "unexplained"
)

// Part is the share of a difference that has one cause. It is positive if it makes the bill the larger.
type Part struct {
	Cause  Cause
	Amount pricing.Money
	Rows   []Row // add up to Amount; the largest first, or by day
}

// Subject is what a row is about. The fields that do not apply are zero.
type Subject struct {
	Day        time.Time
	Repository string
	Item       string // GitHub's SKU, or Modal's resource
}

// Row is one subject's share of a Part.
type Row struct {
	Subject
	Amount pricing.Money
}

// Doubts counts the runs or jobs whose estimate is missing or assumed.
type Doubts struct {
	Unpriced    int64
	Capped      int64
	DefaultSize int64
	Unfinished  int64
	// FullCPU counts the runs that are taken to have kept their CPU busy, where it is billed only while busy.
	FullCPU int64
}

func (d Doubts) add(other Doubts) Doubts {
	return Doubts{
		Unpriced:    d.Unpriced + other.Unpriced,
		Capped:      d.Capped + other.Capped,
		DefaultSize: d.DefaultSize + other.DefaultSize,
		Unfinished:  d.Unfinished + other.Unfinished,
		FullCPU:     d.FullCPU + other.FullCPU,
	}
}
