package reconcile_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/billing/bills"
	"autopilot/domain/billing/reconcile"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

type parts = map[reconcile.Cause]float64

var usd = pricing.USD

func november(day int) time.Time {
	return time.Date(2026, time.November, day, 0, 0, 0, 0, time.UTC)
}

func charged(provider string, day int, dollars float64) bills.Line {
	return bills.Line{Kind: bills.Totals, Provider: provider, Day: november(day), Gross: usd(dollars), Billed: usd(dollars)}
}

func total(provider string, dollars float64) bills.Line {
	line := charged(provider, 1, dollars)
	line.WholeMonth = true
	return line
}

func modal(day int, resource string, dollars float64) bills.Line {
	line := charged("modal", day, dollars)
	line.Kind, line.Product, line.Item = bills.ModalReport, spend.Sandboxes, resource
	return line
}

func minutes(day int, repository, sku string, count, price, billed float64) bills.Line {
	return bills.Line{
		Kind: bills.GitHubUsage, Provider: "github", Product: spend.CI, Day: november(day), Item: sku, Repository: repository,
		Minutes: count, PricePerMinute: usd(price), Gross: usd(count * price), Billed: usd(billed),
	}
}

func legacy(day int, repository string, count, price float64) bills.Line {
	line := minutes(day, repository, "actions_linux", count, price, count*price)
	line.BilledUnknown = true
	return line
}

func used(provider string, product spend.Product, day int, dollars float64) reconcile.Usage {
	return reconcile.Usage{Account: reconcile.Account{Provider: provider, Product: product}, Subject: reconcile.Subject{Day: november(day)}, Cost: usd(dollars)}
}

func ran(provider string, day int, dollars float64) reconcile.Usage {
	return used(provider, spend.Sandboxes, day, dollars)
}

// jobs is Linux minutes at the list price of $0.006.
func jobs(day int, repository string, count float64) reconcile.Usage {
	u := used("github", spend.CI, day, count*0.006)
	u.Repository, u.Item, u.Label, u.Minutes = repository, "actions_linux", "ubuntu-24.04", count
	return u
}

func publicJobs(day int, repository string, count float64) reconcile.Usage {
	u := jobs(day, repository, 0)
	u.Public, u.FreeMinutes = true, count
	return u
}

func input(lines []bills.Line, usage ...reconcile.Usage) reconcile.Input {
	return reconcile.Input{
		Month: "2026-11", Now: november(45), Lines: lines, Usage: usage, Prices: sandbox.Prices{Book: pricing.Embedded()}, FirstSandbox: november(1),
	}
}

func only(t *testing.T, in reconcile.Input) reconcile.Comparison {
	t.Helper()
	report := reconcile.Compare(in)
	require.Len(t, report.Providers, 1)
	return report.Providers[0]
}

func partsOf(c reconcile.Comparison) parts {
	found := parts{}
	for _, part := range c.Parts {
		found[part.Cause] = part.Amount.Dollars()
	}
	return found
}

func TestADifferenceIsSplitByCause(t *testing.T) {
	const linux = "actions_linux"
	unpriced := jobs(2, "acme/api", 0)
	unpriced.Unmeasured = true

	for name, tt := range map[string]struct {
		in   reconcile.Input
		want parts
	}{
		"included minutes": {
			input([]bills.Line{minutes(2, "acme/api", linux, 1000, 0.006, 2)}, jobs(2, "acme/api", 1000)),
			parts{reconcile.Discounts: -4},
		},
		"minutes that are discounted to below zero are no credit": {
			input([]bills.Line{minutes(2, "acme/api", linux, 1000, 0.006, -1)}, jobs(2, "acme/api", 1000)),
			parts{reconcile.Discounts: -7},
		},
		"a price and a count that both differ": {
			input([]bills.Line{minutes(2, "acme/api", linux, 1100, 0.008, 8.8)}, jobs(2, "acme/api", 1000)),
			parts{reconcile.Price: 2, reconcile.Minutes: 0.8},
		},
		"days and repositories that one side lacks": {
			input([]bills.Line{
				minutes(1, "acme/api", linux, 100, 0.006, 0.6), minutes(2, "acme/api", linux, 100, 0.006, 0.6), minutes(2, "acme/web", linux, 500, 0.006, 3),
			}, jobs(2, "acme/api", 100), jobs(2, "other/app", 50), jobs(20, "acme/api", 200)),
			parts{reconcile.UnseenDays: 0.6, reconcile.UnseenRepositories: 3, reconcile.UnbilledRepositories: -0.3, reconcile.UnbilledDays: -1.2},
		},
		"a public repository is free on both sides": {
			input([]bills.Line{minutes(2, "acme/oss", linux, 1000, 0.006, 0), minutes(3, "acme/oss", linux, 50, 0.006, 0)}, publicJobs(2, "acme/oss", 900)),
			parts{},
		},
		"self-hosted minutes": {
			input([]bills.Line{minutes(2, "acme/api", "actions_self_hosted_linux", 900, 0, 0), minutes(2, "acme/api", "actions_self_hosted_macos", 100, 0.002, 0.2)}),
			parts{reconcile.SelfHosted: 0.2},
		},
		"the legacy report": {
			input([]bills.Line{legacy(2, "acme/api", 100, 0.008), legacy(2, "acme/oss", 500, 0.008)}, jobs(2, "acme/api", 100), publicJobs(2, "acme/oss", 500)),
			parts{reconcile.Price: 0.2, reconcile.FreeMinutes: 4},
		},
		"unpriced jobs": {
			input([]bills.Line{minutes(2, "acme/api", linux, 100, 0.006, 0.6)}, unpriced),
			parts{reconcile.Unexplained: 0.6},
		},
		"a provider that was never seen": {
			input([]bills.Line{total("acme-cloud", 40)}),
			parts{reconcile.UnseenProvider: 40},
		},
		"a credit is no rate": {
			input([]bills.Line{charged("e2b", 2, 100), charged("e2b", 2, -30)}, ran("e2b", 2, 100)),
			parts{reconcile.Credits: -30},
		},
		"a bill for part of the month": {
			input([]bills.Line{charged("e2b", 1, 7), charged("e2b", 2, 80)}, ran("e2b", 2, 100), ran("e2b", 20, 50)),
			parts{reconcile.UnseenDays: 7, reconcile.Price: -20, reconcile.UnbilledDays: -50},
		},
		"Modal's functions": {
			input([]bills.Line{modal(2, "CPU", 9), modal(2, "Memory", 4), modal(2, "H100", 50)}, ran("modal", 2, 10)),
			parts{reconcile.UnseenResources: 50, reconcile.Unexplained: 3},
		},
		"a total for a runner provider": {
			input([]bills.Line{total("ubicloud", 12)}, used("ubicloud", spend.CI, 2, 4), used("ubicloud", spend.CI, 9, 6)),
			parts{reconcile.Unexplained: 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tt.want, partsOf(only(t, tt.in)))
		})
	}
}

func TestABillThatNamesNoProductIsComparedWithWhatWasUsed(t *testing.T) {
	bill := []bills.Line{total("namespace", 30)}
	sandboxes, ci := ran("namespace", 2, 10), used("namespace", spend.CI, 3, 15)

	assert.Equal(t, spend.CI, only(t, input(bill, ci)).Product)
	assert.Equal(t, spend.Sandboxes, only(t, input([]bills.Line{total("e2b", 1)})).Product)
	assert.Empty(t, only(t, input([]bills.Line{total("acme-cloud", 1)})).Product)

	both := only(t, input(bill, sandboxes, ci))
	assert.Equal(t, spend.All, both.Product)
	assert.Equal(t, usd(25), both.Estimated)
	assert.Nil(t, both.Rate)

	bill[0].Product = spend.CI
	report := reconcile.Compare(input(bill, sandboxes, ci))
	assert.Equal(t, usd(15), report.Providers[0].Difference())
	assert.Equal(t, []reconcile.Unbilled{{Account: sandboxes.Account, Estimated: usd(10)}}, report.Unbilled)
}

func TestARunnersPriceIsOfferedOnlyIfThereIsOne(t *testing.T) {
	usage := []reconcile.Usage{jobs(2, "acme/api", 100), jobs(3, "acme/api", 100)}
	offers := func(first, second float64) []reconcile.RunnerOffer {
		lines := []bills.Line{minutes(2, "acme/api", "actions_linux", 100, first, 0), minutes(3, "acme/api", "actions_linux", 150, second, 0)}
		return only(t, input(lines, usage...)).RunnerPrices
	}

	assert.Equal(t, []reconcile.RunnerOffer{{Label: "ubuntu-24.04", SKU: "actions_linux", Billed: usd(0.008), Estimated: usd(0.006)}}, offers(0.008, 0.008))
	assert.Empty(t, offers(0.006, 0.006))
	assert.Empty(t, offers(0.008, 0.006))
}

// rackBill has two days of 100 hours on a machine that costs $1 an hour before any discount.
func rackBill(discount, first, second float64) reconcile.Input {
	daily := 100 - discount
	in := input([]bills.Line{charged("rack", 2, first), charged("rack", 3, second)}, ran("rack", 2, daily), ran("rack", 3, daily))
	price := &pricing.SandboxProvider{USDPerVCPUHour: new(0.3), USDPerGiBHour: new(0.1), BillingIncrementMS: 1000}
	in.Prices.Rates = []sandbox.Rate{{Provider: "rack", DiscountPercent: discount, SandboxProvider: price}}
	in.Machines = []sandbox.Line{{
		LineKey: sandbox.LineKey{Provider: "rack", OwnRate: true, Machine: sandbox.Machine{Size: sandbox.SizeOf(pricing.Shape{VCPUs: 2, MemoryMiB: 4096})}},
		Usage:   sandbox.Usage{Runs: 2, RunMS: (200 * time.Hour).Milliseconds(), Cost: usd(2 * daily)},
	}}
	return in
}

func TestTheOfferedRateTakesThePlaceOfThePresentOne(t *testing.T) {
	assert.Equal(t, &reconcile.RateOffer{DiscountPercent: 20, Days: 2, Since: november(1)}, only(t, rackBill(0, 80, 80)).Rate)
	assert.Equal(t, 28.0, only(t, rackBill(10, 72, 72)).Rate.DiscountPercent, "a fifth off what is left after 10%")
	assert.Equal(t, 5.0, only(t, rackBill(10, 95, 95)).Rate.DiscountPercent)

	higher := only(t, rackBill(10, 150, 150)).Rate
	assert.Equal(t, []float64{0, 0.45, 0.15}, []float64{higher.DiscountPercent, *higher.Price.USDPerVCPUHour, *higher.Price.USDPerGiBHour})

	setLater := rackBill(0, 80, 80)
	setLater.Machines[0].OwnRate = false
	setLater.Prices.Rates[0].DiscountPercent = 10
	assert.Equal(t, 20.0, only(t, setLater).Rate.DiscountPercent, "the runs never had the present discount")

	agrees := only(t, rackBill(0, 100, 100))
	assert.Nil(t, agrees.Rate)
	assert.Empty(t, agrees.NoRate)
}

func TestNoRateIsOfferedOnOwnPricesThatTheRunsNeverHad(t *testing.T) {
	// Vercel bills CPU only while it is busy, so the runs' cost alone does not show which prices they had.
	in := input([]bills.Line{charged("vercel", 2, 40)}, ran("vercel", 2, 50))
	in.Machines = rackBill(0, 0, 0).Machines
	in.Machines[0].Provider, in.Machines[0].OwnRate, in.Machines[0].Cost = "vercel", false, usd(50)
	require.Equal(t, 20.0, only(t, in).Rate.DiscountPercent)

	own := in.Prices.Book.Sandbox("vercel")
	own.USDPerVCPUHour = new(*own.USDPerVCPUHour / 2)
	in.Prices.Rates = []sandbox.Rate{{Provider: "vercel", SandboxProvider: &own}}
	assert.Equal(t, reconcile.OldPrices, only(t, in).NoRate)
}

func TestNoRateIsOfferedWhereItWouldBeAGuess(t *testing.T) {
	rack := reconcile.Account{Provider: "rack", Product: spend.Sandboxes}
	doubt := func(d reconcile.Doubts) func(*reconcile.Input) {
		return func(in *reconcile.Input) { in.Doubts = map[reconcile.Account]reconcile.Doubts{rack: d} }
	}
	for _, tt := range []struct {
		want   reconcile.Obstacle
		change func(*reconcile.Input)
	}{
		{reconcile.InDoubt, doubt(reconcile.Doubts{Unpriced: 1})},
		{reconcile.InDoubt, doubt(reconcile.Doubts{Capped: 1})},
		{reconcile.InDoubt, doubt(reconcile.Doubts{DefaultSize: 1})},
		{reconcile.Repricing, func(in *reconcile.Input) { in.Repricing = map[string]bool{"rack": true} }},
		{reconcile.NotEnded, func(in *reconcile.Input) { in.Now = november(3).Add(time.Hour) }},
		{reconcile.NothingCharged, func(in *reconcile.Input) { in.Lines = []bills.Line{total("rack", 0)} }},
		{reconcile.Uneven, func(in *reconcile.Input) { in.Lines[0] = charged("rack", 2, 100) }},
		{reconcile.OtherUsage, func(in *reconcile.Input) { in.Lines[0].Kind = bills.ModalReport }},
		{reconcile.StartedLate, func(in *reconcile.Input) { in.Lines, in.FirstSandbox = []bills.Line{total("rack", 300)}, november(2) }},
		{reconcile.OldPrices, func(in *reconcile.Input) { in.Prices.Rates[0].DiscountPercent = 10 }},
		{reconcile.MachinePriced, func(in *reconcile.Input) { in.Prices.Rates[0].MaxVCPUs = 1 }},
		{reconcile.SeveralPrices, func(in *reconcile.Input) {
			in.Prices.Rates[0].Plans = []pricing.Plan{{Shape: pricing.Shape{VCPUs: 2, MemoryMiB: 4096}, USDPerHour: new(1.0)}}
		}},
	} {
		t.Run(string(tt.want), func(t *testing.T) {
			in := rackBill(0, 150, 150)
			tt.change(&in)
			c := only(t, in)
			assert.Equal(t, tt.want, c.NoRate)
			assert.Nil(t, c.Rate)
			assert.Equal(t, c.Difference(), c.Amount(reconcile.Unexplained))
		})
	}
}

func pick[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

func randomMonth(random *rand.Rand) reconcile.Input {
	in := input(nil)
	for range random.IntN(25) {
		day, dollars, count := 1+random.IntN(4), random.Float64()*100, float64(random.IntN(5000))/3
		repository := pick(random, "acme/api", "acme/oss", "acme/web", "")
		provider := pick(random, "e2b", "modal", "namespace", "github", "acme-cloud")
		sku := pick(random, "actions_linux", "actions_macos", "actions_self_hosted_linux", "")
		price := pick(random, 0, 0.006, 0.008)

		if random.IntN(2) == 0 {
			in.Lines = append(in.Lines, pick(random,
				minutes(day, repository, sku, count, price, pick(random, 0, count*price, count*price/3, -dollars)),
				minutes(day, repository, "actions_linux", count, price, count*price),
				legacy(day, repository, count, price),
				modal(day, pick(random, "CPU", "H100"), dollars),
				pick(random, charged(provider, day, dollars), charged(provider, day, -dollars), total(provider, dollars))))
		} else {
			in.Usage = append(in.Usage, pick(random,
				jobs(day, repository, count), publicJobs(day, repository, count), ran(provider, day, dollars), used(provider, spend.CI, day, dollars)))
		}
	}
	return in
}

func TestThePartsAlwaysAddUpAndNothingIsLost(t *testing.T) {
	var causes []reconcile.Cause
	for seed := range uint64(3000) {
		in := randomMonth(rand.New(rand.NewPCG(seed, 0)))
		var billed, estimated pricing.Money
		for _, line := range in.Lines {
			billed += line.Billed
		}
		for _, u := range in.Usage {
			estimated += u.Cost
		}

		report := reconcile.Compare(in)
		for _, c := range report.Providers {
			billed -= c.Billed
			estimated -= c.Estimated
			left := c.Difference()
			for _, part := range c.Parts {
				causes = append(causes, part.Cause)
				var rows pricing.Money
				for _, row := range part.Rows {
					rows += row.Amount
				}
				require.Equal(t, part.Amount, rows, "seed %d", seed)
				left -= part.Amount
			}
			require.Zero(t, left, "seed %d: %s", seed, c.Provider)
		}
		for _, u := range report.Unbilled {
			estimated -= u.Estimated
		}
		require.Zero(t, billed, "seed %d", seed)
		require.Zero(t, estimated, "seed %d", seed)
	}

	slices.Sort(causes)
	assert.Len(t, slices.Compact(causes), 13, "every cause should have come up")
}
