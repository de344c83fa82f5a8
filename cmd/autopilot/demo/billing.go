package demo

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing"
	"autopilot/domain/billing/statements"
	"autopilot/domain/sandbox"
)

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
		for _, input := range []statements.Input{{GroupBy: "customer", MarkupPercent: 25, Markups: map[string]float64{customers[0]: 15}}, {Product: "ci"}} {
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
