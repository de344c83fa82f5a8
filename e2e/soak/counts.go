package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
)

// kind is something that the soak counts.
type kind string

const (
	kills          kind = "kills"
	startupKills   kind = "kills during start-up"
	unanswered     kind = "requests cut off by a kill"
	starts         kind = "starts and resumes"
	pauses         kind = "pauses"
	stops          kind = "stops"
	feedDeliveries kind = "feed deliveries"
	ciDecisions    kind = "CI decisions"
	ciDeliveries   kind = "GitHub deliveries"
	budgetChanges  kind = "changes to budgets"
	admissions     kind = "creates admitted"
	refusals       kind = "creates refused"
	retries        kind = "resends of unanswered requests"
	repeats        kind = "resends of acknowledged requests"
	alerts         kind = "alerts received"
	alertKills     kind = "kills while an alert was in flight"

	alertsUnderKills kind = "alerts received before the last kill"
	alertRefusals    kind = "alert messages refused by the receiver"
	unchecked        kind = "creates admitted unchecked"
	busy             kind = "requests answered with 429 or 503"
)

var (
	requiredKinds = []kind{
		kills, startupKills, unanswered, starts, pauses, stops, feedDeliveries, ciDecisions, ciDeliveries,
		budgetChanges, admissions, refusals, retries, repeats, alerts, alertKills,
	}
	// A short run may have none of these, since budgets are checked for alerts only every 10 seconds.
	optionalKinds = []kind{alertsUnderKills, alertRefusals, unchecked, busy}
)

type counts struct {
	mu     sync.Mutex
	byKind map[kind]int
}

func (c *counts) add(k kind, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byKind[k] += n
}

func (c *counts) of(k kind) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byKind[k]
}

func (c *counts) print(w io.Writer) {
	for _, k := range append(requiredKinds, optionalKinds...) {
		fmt.Fprintf(w, "%9d  %s\n", c.of(k), k)
	}
}

func (c *counts) requireAll() error {
	var missing []string
	for _, k := range requiredKinds {
		if c.of(k) == 0 {
			missing = append(missing, string(k))
		}
	}
	if missing != nil {
		return fmt.Errorf("there were no %s; raise --kills", strings.Join(missing, ", and no "))
	}
	return nil
}
