package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"autopilot/domain/sandbox"
	"autopilot/domain/task"
)

var createTimes = map[string]time.Duration{"daytona": 240 * time.Millisecond, "modal": 1500 * time.Millisecond, "runloop": 3 * time.Second}

// create is an agent's request for a sandbox.
type create struct {
	agent
	at time.Time
}

func (g *generator) generateSandboxes(ctx context.Context) error {
	for from := g.end.Add(-history); from.Before(g.end); from = from.Add(day) {
		g.setClock(from.Add(day))
		if g.end.Sub(from) == 42*day {
			if _, err := g.Sandboxes.ChangeSettings(ctx, g.owner, sandbox.SettingsChange{Enabled: new(true)}); err != nil {
				return err
			}
		}
		if err := g.generateSandboxDay(ctx, from); err != nil {
			return err
		}
	}
	return g.finalize(ctx)
}

func (g *generator) finalize(ctx context.Context) error {
	for {
		if err := g.Sandboxes.Finalize(ctx); !errors.Is(err, task.ErrUnfinished) {
			return err
		}
	}
}

func (g *generator) generateSandboxDay(ctx context.Context, from time.Time) error {
	var events []object
	for _, c := range g.creates(from) {
		more, err := g.sandboxEvents(ctx, c)
		if err != nil {
			return err
		}
		events = append(events, more...)
	}

	// Reports are sent at the very end, so that no stop is ahead of the server's clock.
	g.setClock(g.end)
	return g.ingest(ctx, events)
}

func (g *generator) ingest(ctx context.Context, events []object) error {
	for batch := range slices.Chunk(events, 1000) {
		result, err := g.Sandboxes.Ingest(ctx, g.owner, sandbox.Batch{Events: asJSON(batch)})
		if err != nil {
			return err
		}
		if len(result.Rejected) > 0 {
			return fmt.Errorf("a sample event was rejected: %s", result.Rejected[0].Message)
		}
	}
	return nil
}

// creates returns those of one day.
func (g *generator) creates(from time.Time) (creates []create) {
	for _, at := range g.arrivals(from, 11) {
		creates = append(creates, create{agent: commonAgents[g.evenIndex(len(commonAgents))], at: at})
	}
	for _, rare := range rareAgents {
		for at := g.end.Add(-rare.latest); !at.Before(from); at = at.Add(-rare.every) {
			if at.Before(from.Add(day)) {
				creates = append(creates, create{agent: rare.agent, at: at})
			}
		}
	}
	return creates
}

func (g *generator) route(ctx context.Context, a agent) (sandbox.Decision, error) {
	request := sandbox.RouteRequest{Providers: asJSON(a.providers), SizeClass: a.size}
	if a.gpu != "" {
		request.GPU = asJSON(a.gpu)
	}
	return g.Sandboxes.Route(ctx, g.owner, request)
}

// sandboxEvents routes a create, and returns the events that follow from it.
func (g *generator) sandboxEvents(ctx context.Context, c create) ([]object, error) {
	decision, err := g.route(ctx, c.agent)
	if err != nil {
		return nil, err
	}
	provider := decision.Candidates[0].Provider

	// A few creates fail once before they succeed.
	var failures []object
	if g.IntN(120) == 0 {
		class := sandbox.FailureClasses[g.skewedIndex(len(sandbox.FailureClasses))]
		failures = append(failures, object{"type": "failed", "provider": provider, "at": c.at, "failure_class": class})
	}

	l := &life{agent: c.agent, provider: provider, id: g.sandboxID(), at: c.at, end: g.end}
	start := l.report(sandbox.EventStarted)
	start["decision_id"] = decision.ID
	start["size_class"] = c.size
	start["metadata"] = g.sandboxTags(c)
	start["create_requested_at"] = c.at.Add(-g.around(cmp.Or(createTimes[provider], 600*time.Millisecond), 0.3))
	if c.gpu != "" {
		start["gpu"] = c.gpu
	}
	c.life(g, l)
	return append(failures, l.events...), nil
}

func (g *generator) sandboxTags(c create) object {
	tags := object{"agent": c.name, "task": g.taskID()}
	customer := customers[g.skewedIndex(len(customers))]

	// The runaway's budget would have refused its customer's other creates for the rest of that day.
	runaway := PlantedRunaway(g.end)
	isBlocked := customer == runaway.Tag.Value && c.at.Sub(runaway.Start).Abs() < day
	if g.IntN(12) > 0 && !isBlocked {
		tags["customer"] = customer
	}
	return tags
}

func (g *generator) taskID() string {
	return fmt.Sprintf("task-%08x", g.Uint32())
}

func (g *generator) sandboxID() string {
	return fmt.Sprintf("sb-%012x", g.Uint64()>>16)
}
