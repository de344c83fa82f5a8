package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"log"
	"net/http"
	"time"
)

const (
	budgetedCustomers = 10_000
	steadyEventRate   = 1000 // a second
)

// measureBudgetedRouting gives each of 10,000 customers a blocking budget of its own. Each has room, so every call also
// writes a reservation. It comes last, since the budgets would change every other measure.
func (b *bench) measureBudgetedRouting(ctx context.Context) error {
	began := time.Now()
	for i := range budgetedCustomers {
		body := fmt.Appendf(nil, `{"name":"customer-%[1]d","tag_key":"customer","tag_value":"customer-%[1]d","period":"month",`+
			`"limit_usd":1000000,"max_running":100000,"action":"block"}`, i)
		if err := b.large.send(ctx, b.large.owner, http.MethodPut, tenantPath+"/budgets", body, io.Discard); err != nil {
			return err
		}
	}
	log.Printf("saved %d budgets in %s", budgetedCustomers, millis(time.Since(began)))

	listing, err := medians(3, func() error {
		return b.large.send(ctx, b.large.client, http.MethodGet, tenantPath+"/budgets", nil, io.Discard)
	})
	if err != nil {
		return err
	}
	log.Printf("listed them, each with its figures, in %s", millis(listing[0]))

	route := func(ctx context.Context, i int) error {
		var answer struct {
			ReservationID string `json:"reservation_id"`
		}
		body := fmt.Appendf(nil, `{"providers":["modal","daytona","vercel"],"size_class":"md","metadata":{"customer":"customer-%d"}}`, i*7%budgetedCustomers)
		if err := b.large.fetch(ctx, http.MethodPost, "/route", body, &answer); err != nil || answer.ReservationID != "" {
			return err
		}
		return fmt.Errorf("call %d was not checked against the budgets", i)
	}
	if err := route(ctx, 0); err != nil {
		return err
	}

	// These sandboxes are of the last day, so that they count against the budgets.
	lastDay := period{from: time.Now().Add(-24 * time.Hour), to: time.Now().Add(-lifetime)}
	flatOut := func(ctx context.Context) error {
		_, err := b.large.load(ctx, generateSandboxes(loadRounds+1, 10_000_000, lastDay))
		return err
	}
	steadily := func(ctx context.Context) error {
		// Each sandbox makes two events.
		_, err := b.large.load(ctx, paced(generateSandboxes(loadRounds+2, 100_000, lastDay), 2*time.Second/steadyEventRate))
		return cmp.Or(err, ctx.Err())
	}
	if err := b.measureLatency(ctx, "Routing p99 under 10,000 budgets, and 1,000 events a second", route, steadily); err != nil {
		return err
	}
	return b.measureLatency(ctx, "The same while events load at full speed", route, flatOut)
}

// paced yields one item each interval.
func paced[T any](items iter.Seq[T], interval time.Duration) iter.Seq[T] {
	return func(yield func(T) bool) {
		due := time.Now()
		for item := range items {
			due = due.Add(interval)
			time.Sleep(time.Until(due))
			if !yield(item) {
				return
			}
		}
	}
}
