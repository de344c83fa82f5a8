// Package demo generates sample activity, through the same routing and recording code that serves real clients.
package demo

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"autopilot/cmd/autopilot/app"
	"autopilot/db"
	"autopilot/domain/account"
)

const (
	day   = 24 * time.Hour
	month = 30 * day
	// history reaches the start of last month from any day of this one.
	history = 62 * day
)

// Fill records two months of sandboxes and CI jobs, up to end, in the owner's organization. It also sets budgets, one of
// which catches the PlantedRunaway, closes the months that have ended, and imports their bills.
func Fill(ctx context.Context, database *db.DB, owner account.Caller, end time.Time) error {
	team, err := addTeam(ctx, database, owner, end)
	if err != nil {
		return err
	}
	generate := func(ctx context.Context, seed uint64, admin account.Caller, part func(*generator, context.Context) error) (err error) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), owner: admin, end: end.UTC()}
		g.setClock(g.end.Add(-history))
		if g.App, err = app.New(ctx, database, func() time.Time { return time.UnixMilli(g.clock.Load()) }); err != nil {
			return err
		}
		defer g.Close()

		// The rest of a server's background work stays off, or its monitors would judge a history that is half written.
		g.Workers.Loop("decision writer", g.Sandboxes.WriteDecisions)
		return part(g, ctx)
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return generate(groupCtx, 0, owner, (*generator).generateSandboxes) })
	group.Go(func() error { return generate(groupCtx, 1, team.platform, (*generator).generateCI) })
	if err := group.Wait(); err != nil {
		return err
	}
	if err := generate(ctx, 2, owner, (*generator).generateBudgets); err != nil {
		return err
	}
	if err := generate(ctx, 3, team.finance, (*generator).generateBilling); err != nil {
		return err
	}
	return generate(ctx, 4, owner, func(g *generator, ctx context.Context) error { return g.generateAuditLog(ctx, team) })
}

// generator drives the product on a clock that it sets itself.
type generator struct {
	*app.App
	*rand.Rand
	owner account.Caller
	end   time.Time
	clock atomic.Int64
	phase float64 // of evenIndex
}

func (g *generator) setClock(now time.Time) {
	g.clock.Store(now.UnixMilli())
}

// arrivals returns, in order, the moments of a day's work: busiest on a weekday afternoon, and growing from month to month.
// They are spaced more evenly than by chance, because each one stands for many in a company of this size.
func (g *generator) arrivals(from time.Time, perHourAtPeak float64) (moments []time.Time) {
	const step = time.Minute
	due := g.Float64()
	for at := from; at.Before(from.Add(day)) && at.Add(step).Before(g.end); at = at.Add(step) {
		busyness := (0.65 + 0.35*math.Cos(float64(at.Hour()-14)*math.Pi/12)) * (1 - 0.15*float64(g.end.Sub(at))/float64(month))
		if weekday := at.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			busyness *= 0.55
		}
		due -= busyness * perHourAtPeak * step.Hours()
		if due <= 0 {
			moments = append(moments, at.Add(time.Duration(g.Int64N(int64(step)))))
			due += 0.5 + g.Float64()
		}
	}
	return moments
}

// around returns a duration whose median is typical, and whose spread is on a log scale.
func (g *generator) around(typical time.Duration, spread float64) time.Duration {
	return time.Duration(float64(typical) * math.Exp(g.NormFloat64()*spread))
}

// skewedIndex picks one of n, and the earlier ones more often.
func (g *generator) skewedIndex(n int) int {
	return skew(g.Float64(), n)
}

// evenIndex is like skewedIndex, but every short stretch of picks has about the usual mix, which keeps an hour's cost from
// being a matter of luck. It steps by the golden ratio.
func (g *generator) evenIndex(n int) int {
	_, g.phase = math.Modf(g.phase + math.Phi)
	return skew(g.phase, n)
}

func skew(fraction float64, n int) int {
	return int(float64(n) * math.Pow(fraction, 1.8))
}

type object = map[string]any

func asJSON(value any) json.RawMessage {
	text, _ := json.Marshal(value) // the generators use only text, numbers and times
	return text
}
