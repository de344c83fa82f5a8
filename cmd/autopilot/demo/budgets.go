package demo

import (
	"context"
	"errors"
	"time"

	"autopilot/domain/budget"
)

// customerBudget is the one that catches the runaway. No customer comes near it on an ordinary day.
var customerBudget = budget.Input{Name: "Each customer", TagKey: "customer", Period: "day", LimitUSD: new(750.0), Action: "stop"}

// otherBudgets have different periods, so that they are at different stages on any day.
var otherBudgets = []budget.Input{
	{Name: "Company", Product: "all", Period: "month", LimitUSD: new(34_000.0)},
	{Name: "Builds", Product: "ci", Period: "month", LimitUSD: new(900.0)},
	{Name: "Fine-tuning", TagKey: "agent", TagValue: "fine-tuner", Period: "week", LimitUSD: new(1_500.0)},
	{Name: "Coders at once", TagKey: "agent", TagValue: "coder", Period: "day", MaxRunning: new(20), Action: "block"},
}

func (g *generator) generateBudgets(ctx context.Context) error {
	runaway := PlantedRunaway(g.end)
	g.setClock(runaway.Start)
	if _, err := g.Budgets.Put(ctx, g.owner, customerBudget); err != nil {
		return err
	}
	if err := g.generateRunaway(ctx, runaway); err != nil {
		return err
	}

	for i, input := range otherBudgets {
		g.setClock(g.end.Add(-time.Duration(len(otherBudgets)-i) * g.around(6*day, 0.05)))
		if _, err := g.Budgets.Put(ctx, g.owner, input); err != nil {
			return err
		}
	}

	g.setClock(g.end)
	// What if starts from the providers of the latest routing call, so that one lists them all.
	anywhere := researcher
	anywhere.providers = commonProviders()
	if _, err := g.route(ctx, anywhere); err != nil {
		return err
	}
	return errors.Join(g.finalize(ctx), g.Monitors.CheckForgotten(ctx, g.owner.Org), g.BudgetMonitor.Run(ctx))
}

// monitor raises the alerts that a server would have raised by the generator's clock.
func (g *generator) monitor(ctx context.Context) error {
	return errors.Join(g.Monitors.CheckSpikes(ctx, g.owner.Org), g.BudgetMonitor.Run(ctx))
}
