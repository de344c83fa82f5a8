package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// room is how many creates fit in each allowance of the two blocking budgets.
	room = 5
	// roomUSD is that many lg sandboxes on Daytona, for the ten minutes that are expected while none has ever stopped.
	roomUSD = 0.276
	// round is how long an allowance is asked for. That spans a few kills, and is far too short for a reservation to lapse.
	round = 700 * time.Millisecond
)

// allowance is a tag. Its key is also the name of the budget that limits each of its values.
type allowance struct {
	key   string
	value int64
}

// creates asks for more sandboxes than the blocking budgets have room for. None ever stops, so no room comes back.
type creates struct {
	sandboxes *sandboxes
	counts    *counts
	began     time.Time
	asked     atomic.Int64

	mu       sync.Mutex
	admitted map[allowance]int
}

func (r *creates) setUp(ctx context.Context, c *client) error {
	r.began = time.Now()
	for _, budget := range []object{{"name": "places", "max_running": room}, {"name": "dollars", "limit_usd": roomUSD}} {
		budget["tag_key"], budget["period"], budget["action"] = budget["name"], "month", "block"
		if err := c.asOwner(ctx, http.MethodPut, budgetsPath, budget, nil); err != nil {
			return err
		}
	}
	return nil
}

func (r *creates) turn(ctx context.Context, c *client) error {
	time.Sleep(10 * time.Millisecond)
	tag := allowance{key: []string{"places", "dollars"}[r.asked.Add(1)%2], value: int64(time.Since(r.began) / round)}
	metadata := object{tag.key: tag.value}
	var answer struct {
		Reason        string
		ReservationID string `json:"reservation_id"`
	}
	err := c.withKey(ctx, http.MethodPost, sandboxesPath+"/route", object{"providers": []string{"daytona"}, "size_class": "lg", "metadata": metadata}, &answer)
	if err != nil {
		return err
	}
	if answer.Reason == "budget_exceeded" {
		r.counts.add(refusals, 1)
		return nil
	}

	r.counts.add(admissions, 1)
	r.mu.Lock()
	r.admitted[tag]++
	admitted := r.admitted[tag]
	r.mu.Unlock()
	if answer.ReservationID == "" {
		r.counts.add(unchecked, 1)
	}
	switch {
	case admitted > room:
		return fmt.Errorf("the budget %q admitted %d creates for the value %d, with room for %d (reservation: %q)",
			tag.key, admitted, tag.value, room, answer.ReservationID)
	case admitted%2 == 0 && answer.ReservationID != "":
		// Some room is thus held by runs, and the rest by reservations.
		return r.sandboxes.startNow(ctx, c, answer.ReservationID, object{"reservation_id": answer.ReservationID, "metadata": metadata})
	}
	return nil
}
