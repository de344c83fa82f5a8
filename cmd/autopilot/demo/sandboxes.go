package demo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"autopilot/domain/sandbox"
)

type agent struct {
	name      string
	providers []string
	size      string
	run       time.Duration
	lifetime  time.Duration // after which its provider ends it
}

var (
	agents = []agent{
		{name: "coder", providers: []string{"modal", "daytona", "vercel"}, size: "lg", run: 24 * time.Minute},
		{name: "researcher", providers: []string{"vercel", "modal", "daytona"}, size: "md", run: 12 * time.Minute},
		{name: "test-runner", providers: []string{"modal", "northflank", "runloop"}, size: "xl", run: 9 * time.Minute},
		{name: "data-analyst", providers: []string{"runloop", "modal"}, size: "lg", run: 15 * time.Minute},
		{name: "browser", providers: []string{"e2b"}, run: 4 * time.Minute, lifetime: 30 * time.Minute},
		{name: "reviewer", providers: []string{"daytona", "vercel"}, size: "sm", run: 5 * time.Minute},
	}
	ownClusterAgent = agent{name: "evals", providers: []string{"own-cluster"}, size: "md", run: 20 * time.Minute}

	customers = []string{
		"harbor-freightways", "lumen-health", "northwind", "copperleaf", "tidewater-bank", "atlas-robotics", "juniper-legal",
		"bluepeak", "orchard-labs", "kestrel-air", "fernhill", "quarry-games", "saltmarsh", "redwood-edu",
	}
	createTimes = map[string]time.Duration{"daytona": 240 * time.Millisecond, "modal": 1500 * time.Millisecond, "runloop": 3 * time.Second}
)

func (g *generator) generateSandboxes(ctx context.Context) error {
	for from := g.end.Add(-month); from.Before(g.end); from = from.Add(day) {
		g.setClock(from.Add(day))
		if g.end.Sub(from) == 18*day {
			if _, err := g.Sandboxes.ChangeSettings(ctx, g.owner, sandbox.SettingsChange{Enabled: new(true)}); err != nil {
				return err
			}
		}
		var events []object
		for _, at := range g.arrivals(from, 32) {
			life, err := g.sandboxLife(ctx, at)
			if err != nil {
				return err
			}
			events = append(events, life...)
		}
		// Reports are sent at the end of the month, so that no stop is ahead of the server's clock.
		g.setClock(g.end)
		for batch := range slices.Chunk(events, 1000) {
			if _, err := g.Sandboxes.Ingest(ctx, g.owner, sandbox.Batch{Events: asJSON(batch)}); err != nil {
				return err
			}
		}
	}
	_, err := g.Sandboxes.Route(ctx, g.owner, sandbox.RouteRequest{Providers: asJSON(agents[0].providers), SizeClass: agents[0].size})
	return err
}

// sandboxLife returns the events of one create.
func (g *generator) sandboxLife(ctx context.Context, at time.Time) ([]object, error) {
	a := agents[g.skewedIndex(len(agents))]
	if g.IntN(400) == 0 {
		a = ownClusterAgent
	}
	decision, err := g.Sandboxes.Route(ctx, g.owner, sandbox.RouteRequest{Providers: asJSON(a.providers), SizeClass: a.size})
	if err != nil {
		return nil, err
	}
	provider := decision.Candidates[0].Provider
	id := fmt.Sprintf("sb-%012x", g.Uint64()>>16)
	if g.IntN(120) == 0 {
		return []object{{"type": "failed", "provider": provider, "at": at, "failure_class": sandbox.FailureClasses[g.skewedIndex(len(sandbox.FailureClasses))]}}, nil
	}

	tags := object{"agent": a.name, "run": fmt.Sprintf("run-%08x", g.Uint32())}
	if g.IntN(12) > 0 {
		tags["customer"] = customers[g.skewedIndex(len(customers))]
	}
	start := object{
		"type": "started", "provider": provider, "sandbox_id": id, "at": at, "decision_id": decision.ID, "size_class": a.size, "metadata": tags,
		"create_requested_at": at.Add(-g.around(cmp.Or(createTimes[provider], 600*time.Millisecond), 0.3)),
	}
	stopsAt := at.Add(g.around(a.run, 0.7))
	forgotten := g.IntN(2500) == 0
	if a.lifetime > 0 {
		start["expires_at"] = at.Add(a.lifetime)
		forgotten = g.IntN(6) == 0
	}
	if forgotten || stopsAt.After(g.end) {
		return []object{start}, nil
	}
	return []object{start, {"type": "stopped", "provider": provider, "sandbox_id": id, "at": stopsAt}}, nil
}
