package main

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"autopilot/db"
	"autopilot/domain/pricing"
)

// alertsTimeout covers a dead server's lease on a task, the wait for the next look at the budgets, and a few retries.
const alertsTimeout = 2 * time.Minute

// alertKey tells one alert from every other.
type alertKey struct {
	Type        string        `json:"-"`
	Budget      string        `json:"budget_name"`
	Value       string        `json:"tag_value"`
	Limit       pricing.Money `json:"limit_usd"`
	PeriodStart string        `json:"period_start"`
}

// message is a webhook's body: one alert, or a digest of them.
type message struct {
	Type string
	Data struct {
		alertKey
		Alerts []message
	}
}

// receiver takes alerts on loopback. Until it is calm, it refuses some messages and has the server killed in the middle of others.
// Neither counts as received, so the server has to send them again.
type receiver struct {
	*httptest.Server
	counts *counts
	// awaited is told of any message, and killNow of a few. Whoever is listening kills the server.
	awaited, killNow chan struct{}

	mu       sync.Mutex
	random   *rand.Rand
	isCalm   bool
	received map[alertKey]bool
}

func newReceiver(random *rand.Rand, counts *counts) *receiver {
	r := &receiver{counts: counts, awaited: make(chan struct{}), killNow: make(chan struct{}), random: random, received: map[alertKey]bool{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /alerts", r.receive)
	r.Server = httptest.NewServer(routes)
	return r
}

// githubURL answers 404. The server has no reason to call GitHub, and with this address it cannot reach the real one.
func (r *receiver) githubURL() string {
	return r.URL + "/api/v3"
}

func (r *receiver) setUp(ctx context.Context, c *client) error {
	destination := object{"name": "soak", "kind": "webhook", "url": r.URL + "/alerts", "types": []string{"budget.warning", "budget.exceeded"}}
	return c.asOwner(ctx, http.MethodPut, tenantPath+"/alerts/destinations", destination, nil)
}

func (r *receiver) calm() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isCalm = true
	r.counts.add(alertsUnderKills, len(r.received))
}

func (r *receiver) receive(w http.ResponseWriter, request *http.Request) {
	var m message
	if err := json.NewDecoder(request.Body).Decode(&m); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	switch luck := r.random.IntN(10); {
	case r.isCalm:
		r.note(m)
	case offer(r.awaited), luck == 0 && offer(r.killNow):
		time.Sleep(50 * time.Millisecond) // for the kill to land before the answer
		w.WriteHeader(http.StatusInternalServerError)
	case luck == 1:
		r.counts.add(alertRefusals, 1)
		w.WriteHeader(http.StatusInternalServerError)
	default:
		r.note(m)
	}
}

// offer reports whether anyone was waiting on a channel.
func offer(to chan<- struct{}) bool {
	select {
	case to <- struct{}{}:
		return true
	default:
		return false
	}
}

func (r *receiver) note(m message) {
	for _, listed := range m.Data.Alerts {
		r.note(listed)
	}
	key := m.Data.alertKey
	key.Type = m.Type
	if key.Budget != "" && !r.received[key] {
		r.received[key] = true
		r.counts.add(alerts, 1)
	}
}

// check waits until every budget that is left has raised its alert, and every alert has arrived.
func (r *receiver) check(ctx context.Context, database *db.DB, b *budgets, found *faults) error {
	for deadline := time.Now().Add(alertsTimeout); ; time.Sleep(250 * time.Millisecond) {
		var missing faults
		if err := r.findMissing(ctx, database, b, &missing); err != nil {
			return err
		}
		if len(missing) == 0 || time.Now().After(deadline) {
			*found = append(*found, missing...)
			return nil
		}
	}
}

func (r *receiver) findMissing(ctx context.Context, database *db.DB, b *budgets, found *faults) error {
	byType, err := valuesByKey[string](ctx, database, `SELECT type AS k, data AS v FROM alerts WHERE type IN ('budget.warning', 'budget.exceeded')`)
	if err != nil {
		return err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	raised := map[alertKey]bool{}
	inAnyPeriod := map[alertKey]bool{}
	for alertType, all := range byType {
		for _, data := range all {
			key := alertKey{Type: alertType}
			if err := json.Unmarshal([]byte(data), &key); err != nil {
				return err
			}
			if raised[key] || !r.received[key] {
				found.add("the alert %+v was raised twice or never arrived (arrived: %t)", key, r.received[key])
			}
			raised[key] = true
			key.PeriodStart = ""
			inAnyPeriod[key] = true
		}
	}
	for key := range r.received {
		if !raised[key] {
			found.add("the alert %+v arrived, but is not stored", key)
		}
	}
	for _, budget := range b.all {
		limit := budget.limits[len(budget.limits)-1]
		if limit > 0 && !inAnyPeriod[alertKey{Type: "budget.exceeded", Budget: budget.name, Value: watchedValue, Limit: limit}] {
			found.add("the budget %s is exceeded, but raised no alert", budget.name)
		}
	}
	return nil
}
