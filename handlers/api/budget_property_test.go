package api_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
)

// Admission works from a copy in memory that follows a log, and the Budgets page from the reports. After any history the two
// must agree to the nano-dollar: a limit of exactly what was spent refuses, and one that is the least bit higher admits.
func TestAdmissionAgreesWithTheReportAfterAnyHistory(t *testing.T) {
	onEachBudgetTeam(t, func(t *testing.T, m budgetTeam) {
		random := rand.New(rand.NewPCG(14, 0))
		now := noon.Add(9 * time.Hour)
		scopes := map[string]fields{
			"day":      {"period": "day"},
			"customer": {"period": "week", "tag_key": "customer", "tag_value": "c1"},
			"provider": {"period": "day", "provider": flat, "tag_key": "customer", "tag_value": "c1"},
		}
		limit := func(name string, dollars pricing.Money, running int) {
			m.owner.Put(budgetsPath, scopes[name].with("name", name, "action", "block", "limit_usd", dollars, "max_running", running)).Data()
		}
		const plenty = 1_000_000
		for name := range scopes {
			limit(name, plenty*pricing.Dollar, plenty)
		}

		// A size with no price is expected to cost nothing.
		probe := append(customer("c1"), "size_class", "unknown")
		release := func(id string) {
			m.send([]fields{{"type": "failed", "provider": flat, "at": now, "reservation_id": id}})
		}
		for range 12 {
			now = now.Add(time.Duration(random.Int64N(int64(time.Hour)))).Truncate(time.Millisecond)
			m.SetNow(now)
			m.changeAtRandom(random, now)

			for name, status := range m.budgets() {
				if status.Spent > 0 {
					limit(name, status.Spent, plenty)
					m.refuses(name, probe...)
				}
				if status.Running > 0 {
					limit(name, plenty*pricing.Dollar, status.Running)
					m.refuses(name, probe...)
				}
				limit(name, status.Spent+1, status.Running+1)
				release(m.admits(probe...))
				limit(name, plenty*pricing.Dollar, plenty)
			}
		}
		require.Positive(t, m.budgets()["provider"].Spent)
	})
}

// changeAtRandom sends events in no sensible order, and sometimes corrects or reprices what is stored.
func (m budgetTeam) changeAtRandom(random *rand.Rand, now time.Time) {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	someSandbox := func() fields {
		return fields{"provider": pick(flat, flat, "modal", "homegrown"), "sandbox_id": fmt.Sprint(random.IntN(6))}
	}

	for range 2 {
		var events []fields
		for range 8 {
			at := now.Add(-time.Duration(random.Int64N(int64(30*time.Hour)) >> random.IntN(6)))
			event := someSandbox().with("type", pick("started", "started", "resumed", "extended", "paused", "stopped"), "at", at)
			event = event.with("size_class", pick("md", "lg"), "metadata", fields{"customer": pick("c1", "c1", "c2")})
			if random.IntN(2) == 0 {
				event["expires_at"] = at.Add(time.Duration(random.Int64N(int64(3 * time.Hour))))
			}
			events = append(events, event)
		}
		m.send(events)
	}

	// A correction may be refused, since its sandbox may not exist or may have ended.
	switch path := pick(voidPath, restorePath, endPath, ratesPath); path {
	case ratesPath:
		m.owner.Put(path, fields{"provider": flat, "usd_per_vcpu_hour": 1 + random.IntN(5), "usd_per_gib_hour": 0, "billing_increment_ms": 1000, "reprice_since": "2026-11-01"}).Data()
		m.eventually(func() bool { return len(m.key.Get(ratesPath).Data()["repricing"].([]any)) == 0 })
	case endPath:
		m.owner.Post(path, someSandbox().with("at", now))
	default:
		m.owner.Post(path, someSandbox())
	}
	require.NoError(m.t, m.Sandboxes.Finalize(m.t.Context()))
}
