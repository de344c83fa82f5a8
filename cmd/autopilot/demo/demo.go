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
	month = 30 * day
	day   = 24 * time.Hour
)

// Fill records two months of sandboxes and one of CI jobs, up to end, in the owner's organization.
func Fill(ctx context.Context, database *db.DB, owner account.Caller, end time.Time) error {
	group, ctx := errgroup.WithContext(ctx)
	for seed, generate := range []func(*generator, context.Context) error{(*generator).generateSandboxes, (*generator).generateCI} {
		group.Go(func() (err error) {
			g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), owner: owner, end: end.UTC()}
			g.setClock(g.end.Add(-month))
			if g.App, err = app.New(ctx, database, func() time.Time { return time.UnixMilli(g.clock.Load()) }); err != nil {
				return err
			}
			defer g.Close()
			g.Start()
			return generate(g, ctx)
		})
	}
	return group.Wait()
}

// generator drives the product on a clock that it sets itself.
type generator struct {
	*app.App
	*rand.Rand
	owner account.Caller
	end   time.Time
	clock atomic.Int64
}

func (g *generator) setClock(now time.Time) {
	g.clock.Store(now.UnixMilli())
}

// arrivals returns, in order, the moments of a day's work: busiest on a weekday afternoon, and growing from month to month.
func (g *generator) arrivals(from time.Time, perHourAtPeak float64) (moments []time.Time) {
	for at := from; ; {
		at = at.Add(time.Duration(g.ExpFloat64() / perHourAtPeak * float64(time.Hour)))
		if !at.Before(from.Add(day)) || !at.Before(g.end) {
			return moments
		}
		busyness := (0.6 + 0.4*math.Cos(float64(at.Hour()-15)*math.Pi/12)) * (1 - 0.3*float64(g.end.Sub(at))/float64(month))
		if weekday := at.Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			busyness *= 0.4
		}
		if g.Float64() < busyness {
			moments = append(moments, at)
		}
	}
}

// around returns a duration whose median is typical, and whose spread is on a log scale.
func (g *generator) around(typical time.Duration, spread float64) time.Duration {
	return time.Duration(float64(typical) * math.Exp(g.NormFloat64()*spread))
}

// skewedIndex picks one of n, and the earlier ones more often.
func (g *generator) skewedIndex(n int) int {
	return int(float64(n) * math.Pow(g.Float64(), 1.8))
}

type object = map[string]any

func asJSON(value any) json.RawMessage {
	text, _ := json.Marshal(value) // the generators use only text, numbers and times
	return text
}
