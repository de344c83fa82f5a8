package spend

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// Totals are the two products' own totals, side by side.
type Totals struct {
	Sandboxes sandbox.Totals
	CI        routing.Totals
}

// Add returns the sum.
func (t Totals) Add(other Totals) Totals {
	return Totals{Sandboxes: t.Sandboxes.Add(other.Sandboxes), CI: t.CI.Plus(other.CI, 1)}
}

// Of returns the totals with only one product's part, or whole for All.
func (t Totals) Of(product Product) Totals {
	switch product {
	case Sandboxes:
		return Totals{Sandboxes: t.Sandboxes}
	case CI:
		return Totals{CI: t.CI}
	default:
		return t
	}
}

// Cost returns what both products cost.
func (t Totals) Cost() pricing.Money {
	return t.Sandboxes.Cost + t.CI.Cost
}

// Saved returns what routing saved on both. It can be negative.
func (t Totals) Saved() pricing.Money {
	return t.Sandboxes.Saved + t.CI.Saved
}

// Count returns the number of runs and jobs.
func (t Totals) Count() int64 {
	return t.Sandboxes.AllRuns() + t.CI.Jobs
}

// Unpriced returns how many of them are missing from Cost.
func (t Totals) Unpriced() int64 {
	return t.Sandboxes.AllUnpriced() + t.CI.Unpriced
}

// Report is what a period cost. ByProvider and Series each add up to its Totals.
type Report struct {
	Period domain.Period
	Totals
	ByProvider []ProviderRow // most expensive first
	Series     []Point
}

// ProviderRow is what was spent with one provider, which may sell both products.
type ProviderRow struct {
	Provider string
	Totals
}

// Point is one hour, day or month of a Report.
type Point struct {
	pricing.Point
	Sandboxes pricing.Money
	CI        pricing.Money
}

// Report returns what a period cost, for a caller who may read reports.
func (v *View) Report(ctx context.Context, caller account.Caller, query domain.PeriodQuery) (report Report, err error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return report, err
	}
	period, err := query.Resolve(caller.Org.Zone, v.now())
	if err != nil {
		return report, err
	}
	err = v.Read(ctx, caller.Org.ID, func(r *Reader) (err error) {
		report, err = r.Breakdown(ctx, period)
		return err
	})
	return report, err
}

// Totals sums a period, for much less work than Breakdown.
func (r *Reader) Totals(ctx context.Context, period domain.Period) (totals Totals, err error) {
	byProvider, err := r.SandboxesByProvider(ctx, period)
	if err != nil {
		return totals, err
	}
	for _, t := range byProvider {
		totals.Sandboxes = totals.Sandboxes.Add(t)
	}
	err = r.CI(ctx, func(ci reports.Reader) (err error) {
		totals.CI, err = ci.Totals(ctx, period, reports.Filter{})
		return err
	})
	return totals, err
}

// Breakdown splits a period by provider and over time.
func (r *Reader) Breakdown(ctx context.Context, period domain.Period) (Report, error) {
	buckets := period.Buckets()
	series, err := r.sandboxSeries(ctx, period, buckets)
	if err != nil {
		return Report{}, err
	}
	sandboxes, err := r.SandboxesByProvider(ctx, period)
	if err != nil {
		return Report{}, err
	}

	// The rows and the series come from one snapshot, so that they agree while jobs are arriving.
	var jobs []reports.Row
	err = r.CI(ctx, func(ci reports.Reader) (err error) {
		if jobs, err = ci.Rows(ctx, period); err != nil {
			return err
		}
		return ci.EachCost(ctx, period, func(at time.Time, provider string, cost pricing.Money) {
			point := &series[sort.Search(len(buckets), func(i int) bool { return at.Before(buckets[i].To) })]
			point.ByProvider[provider] += cost
			point.CI += cost
		})
	})

	report := Report{Period: period, ByProvider: providerRows(sandboxes, jobs), Series: series}
	for _, row := range report.ByProvider {
		report.Totals = report.Add(row.Totals)
	}
	return report, err
}

func (r *Reader) sandboxSeries(ctx context.Context, period domain.Period, buckets []domain.Period) ([]Point, error) {
	costs, err := r.Sandboxes(period, sandbox.Filter{}).Costs(ctx, buckets)
	if err != nil {
		return nil, err
	}
	series := make([]Point, len(buckets))
	for i, bucket := range buckets {
		series[i].Point = pricing.Point{Start: bucket.From, ByProvider: map[string]pricing.Money{}}
		for provider, cost := range costs[i] {
			series[i].ByProvider[provider] = cost
			series[i].Sandboxes += cost
		}
	}
	return series, nil
}

func providerRows(sandboxes map[string]sandbox.Totals, jobs []reports.Row) (rows []ProviderRow) {
	sums := map[string]Totals{}
	for provider, totals := range sandboxes {
		sums[provider] = Totals{Sandboxes: totals}
	}
	for _, row := range jobs {
		sums[row.Provider] = sums[row.Provider].Add(Totals{CI: row.Totals})
	}

	for provider, totals := range sums {
		if totals != (Totals{}) {
			rows = append(rows, ProviderRow{Provider: provider, Totals: totals})
		}
	}
	slices.SortFunc(rows, func(a, b ProviderRow) int {
		return cmp.Or(cmp.Compare(b.Cost(), a.Cost()), strings.Compare(a.Provider, b.Provider))
	})
	return rows
}
