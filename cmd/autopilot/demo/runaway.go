package demo

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/sandbox"
)

const (
	// The runaway asks for a sandbox every loopInterval, and never ends one. Once it is refused it retries every minute.
	loopInterval = 3 * time.Minute
	loopLength   = 5 * time.Hour
	// caughtWithin is long enough for the budget to stop the runaway, and for its last costly hour to end.
	caughtWithin = 3 * time.Hour

	monitorInterval = 15 * time.Minute
)

// Runaway is one customer's agent in a loop overnight. It makes the only spike in the demo's spend.
type Runaway struct {
	// Start is when the loop begins. Spike holds the whole hours in which its sandboxes run.
	Start time.Time
	Spike domain.Period
	Tag   sandbox.Tag
	// Budget is the name of the budget that catches it.
	Budget string
}

// PlantedRunaway returns the runaway of a demo that ends at end. It is in the latest night by which it has been caught.
func PlantedRunaway(end time.Time) Runaway {
	midnight := end.UTC().Add(-caughtWithin - monitorInterval).Truncate(day)
	return Runaway{
		Start:  midnight.Add(25 * time.Minute),
		Spike:  domain.Period{From: midnight, To: midnight.Add(caughtWithin)},
		Tag:    sandbox.Tag{Key: "customer", Value: "quarry-games"},
		Budget: customerBudget.Name,
	}
}

// generateRunaway plays the loop minute by minute, as a client that obeys budgets would.
func (g *generator) generateRunaway(ctx context.Context, runaway Runaway) error {
	nextCreate := runaway.Start
	for at := runaway.Start; at.Before(runaway.Start.Add(loopLength)) && at.Before(g.end); at = at.Add(time.Minute) {
		g.setClock(at)
		stopped, err := g.obeyStops(ctx)
		if err != nil {
			return err
		}
		if stopped || at.Equal(at.Truncate(monitorInterval)) && !at.After(runaway.Spike.To.Add(monitorInterval)) {
			if err := g.monitor(ctx); err != nil {
				return err
			}
		}
		if at.Before(nextCreate) {
			continue
		}

		admitted, err := g.createRunaway(ctx, runaway)
		if err != nil {
			return err
		}
		if admitted {
			nextCreate = at.Add(loopInterval)
		}
	}
	return g.Enforcer.SaveRefusals(ctx)
}

func (g *generator) createRunaway(ctx context.Context, runaway Runaway) (admitted bool, err error) {
	const provider, gpu, vcpus, memoryMiB = "modal", "H100:4", 32, 128 << 10
	tags := object{runaway.Tag.Key: runaway.Tag.Value, "agent": "level-designer", "task": g.taskID()}
	decision, err := g.Sandboxes.Route(ctx, g.owner, sandbox.RouteRequest{
		Providers: asJSON([]string{provider}), VCPUs: vcpus, MemoryMiB: memoryMiB, GPU: asJSON(gpu), Metadata: asJSON(tags),
	})
	if err != nil || decision.Reason == sandbox.ReasonBudgetExceeded {
		return false, err
	}
	return true, g.ingest(ctx, []object{{
		"type": sandbox.EventStarted, "provider": provider, "sandbox_id": g.sandboxID(), "at": g.Now(), "metadata": tags,
		"vcpus": vcpus, "memory_mib": memoryMiB, "gpu": gpu, "decision_id": decision.ID, "reservation_id": decision.Budget.ReservationID,
	}})
}

// obeyStops ends the sandboxes that a budget asks to have ended, and reports whether there were any.
func (g *generator) obeyStops(ctx context.Context) (bool, error) {
	stops, err := g.Budgets.Stops(ctx, g.owner)
	if err != nil {
		return false, err
	}
	var events []object
	for _, stop := range stops {
		events = append(events, object{"type": sandbox.EventStopped, "provider": stop.Provider, "sandbox_id": stop.ID, "at": g.Now()})
	}
	return len(stops) > 0, g.ingest(ctx, events)
}
