package demo

import (
	"context"
	"math"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/billing/bills"
	"autopilot/domain/billing/statements"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// billedShares is what some providers charge of the estimate. One has a discount that no rate knows of yet.
var billedShares = map[string]float64{"namespace": 0.85, "northflank": 1, "modal": 1, "daytona": 1, "e2b": 1}

func (g *generator) generateBilling(ctx context.Context) error {
	if err := g.generateStatements(ctx); err != nil {
		return err
	}
	g.setClock(g.end)
	return g.generateBills(ctx)
}

// generateBills imports last month's daily totals, in whole cents.
func (g *generator) generateBills(ctx context.Context) error {
	month := billing.MonthOf(g.end).Add(-1)
	var report spend.Report
	err := g.Spend.Read(ctx, g.owner.Org.ID, func(r *spend.Reader) (err error) {
		report, err = r.Breakdown(ctx, month.Period(time.UTC))
		return err
	})
	if err != nil {
		return err
	}

	g.setClock(domain.Earlier(month.Add(1).Start(time.UTC).Add(g.around(3*day, 0.1)), g.end))
	_, err = g.Bills.Import(ctx, g.owner, "providers-"+string(month)+".csv", func(yield func(bills.Line, error) bool) {
		for _, day := range report.Series {
			for provider, share := range billedShares {
				billed := pricing.USD(math.Round(100*share*day.ByProvider[provider].Dollars()) / 100)
				if billed > 0 && !yield(bills.Line{Kind: bills.Totals, Provider: provider, Day: day.Start, Gross: billed, Billed: billed}, nil) {
					return
				}
			}
		}
	})
	return err
}

// generateStatements closes the last two months. After each, a stop arrives late for a run that was billed a whole day, so last
// month's statements have an adjustment, and so does this month's preview.
func (g *generator) generateStatements(ctx context.Context) error {
	for back := 2; back > 0; back-- {
		month := billing.MonthOf(g.end).Add(-back)
		end := month.Add(1).Start(time.UTC)
		g.setClock(domain.Earlier(end.Add(9*time.Hour), g.end))
		run := &life{provider: "daytona", id: "late-stop-" + string(month), at: end.Add(-26 * time.Hour), end: g.end}
		started := run.report(sandbox.EventStarted)
		started["size_class"] = "xl"
		started["metadata"] = object{"customer": customers[0]}
		run.wait(2 * time.Hour)
		stopped := run.report(sandbox.EventStopped)

		if err := g.ingest(ctx, []object{started}); err != nil {
			return err
		}
		for _, input := range []statements.Input{{GroupBy: "customer", MarkupPercent: 25, Markups: map[string]*float64{customers[0]: new(15.0)}}, {Product: "ci"}} {
			input.Month = string(month)
			if _, err := g.Statements.Close(ctx, g.owner, input); err != nil {
				return err
			}
		}
		if err := g.ingest(ctx, []object{stopped}); err != nil {
			return err
		}
	}
	return nil
}
