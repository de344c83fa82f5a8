package reconcile

import (
	"time"

	"autopilot/domain/billing"
	"autopilot/domain/billing/bills"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// Input is all that Compare needs to know of a month.
type Input struct {
	Month billing.Month
	Now   time.Time
	// Lines name providers and repositories as Usage does.
	Lines  []bills.Line
	Usage  []Usage
	Doubts map[Account]Doubts

	Prices sandbox.Prices
	// Machines is the month's sandbox runs, summed by provider and machine.
	Machines []sandbox.Line
	// FirstSandbox is when the organization's first run started.
	FirstSandbox time.Time
	// Repricing has the sandbox providers that are being repriced.
	Repricing map[string]bool
	// Purged has the products whose month begins in purged time. Their usage has only days and providers.
	Purged map[spend.Product]bool
}

// Usage is what AutoPilot saw of one subject. Only GitHub's jobs have more than a day and a cost.
type Usage struct {
	Account
	Subject
	Cost pricing.Money

	Label  string
	Public bool // the repository's standard runners are free
	// Minutes are rounded as the provider bills them. Those that cost nothing are in FreeMinutes instead.
	Minutes, FreeMinutes float64
	// Unmeasured means that some job has no price or no reported end, so Cost and Minutes do not go together.
	Unmeasured bool
}

// lineSums adds up the lines that a comparison does not tell apart, so that a large bill takes little memory.
type lineSums map[bills.LineKey]bills.Line

func (s lineSums) add(line bills.Line) {
	key := line.Key()
	sum := s[key]
	line.Minutes += sum.Minutes
	line.Gross += sum.Gross
	line.Billed += sum.Billed
	s[key] = line
}

// listedProduct returns what the price books say that a provider sells, or "" if they do not know it.
func listedProduct(prices sandbox.Prices, provider string) spend.Product {
	sellsSandboxes := prices.Book.Sandbox(provider).Name != "" || prices.Rate(provider) != nil
	sellsCI := prices.Book.Runners(provider).Name != ""
	switch {
	case sellsSandboxes && sellsCI:
		return spend.All
	case sellsSandboxes:
		return spend.Sandboxes
	case sellsCI:
		return spend.CI
	default:
		return ""
	}
}
