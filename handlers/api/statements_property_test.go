package api_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/domain/pricing"
)

// books is an organization that closes its months while its past keeps changing.
type books struct {
	team
	// Rand draws evenly. A property library favors small numbers, which here would all fall in one month.
	*rand.Rand
	org   string
	owner *apptest.Client
	now   time.Time
	// sandboxes has each one's start, by its id.
	sandboxes []time.Time
	closed    []string // each month's answer, as it first was
	billed    map[string]pricing.Money
	first     time.Time
}

func providerOf(id int) string {
	return []string{"daytona", "e2b", "homegrown"}[id%3]
}

func (b *books) oneOf(options ...string) string {
	return options[b.IntN(len(options))]
}

func (b *books) upTo(limit time.Duration) time.Duration {
	return time.Duration(b.Int64N(int64(limit))).Truncate(time.Millisecond)
}

// pastInstant is often just before a month's end.
func (b *books) pastInstant() time.Time {
	at := b.now.Add(-b.upTo(b.now.Sub(on(6, 25, 0))))
	if b.IntN(3) == 0 {
		return billing.MonthOf(at).Start(time.UTC).Add(-b.upTo(6 * time.Hour))
	}
	return at
}

// disturb makes one change, which may be to a month that is closed.
func (b *books) disturb() {
	kind := b.oneOf("start", "start", "start", "stop", "stop", "stop", "tag", "void", "restore", "reprice", "zone")
	if kind == "start" || len(b.sandboxes) == 0 {
		id := len(b.sandboxes)
		b.sandboxes = append(b.sandboxes, b.pastInstant())
		event := started(providerOf(id), fmt.Sprint(id), b.sandboxes[id]).with("size_class", b.oneOf("sm", "xl"))
		if customer := b.oneOf("acme", "Acme", "globex", ""); customer != "" {
			event["metadata"] = fields{"customer": customer}
		}
		b.send([]fields{event})
		return
	}

	id := b.IntN(len(b.sandboxes))
	sandbox := fields{"provider": providerOf(id), "sandbox_id": fmt.Sprint(id)}
	later := b.sandboxes[id].Add(b.upTo(30 * time.Hour))
	switch kind {
	case "stop":
		b.send([]fields{sandbox.with("type", "stopped", "at", later)})
	case "tag":
		b.send([]fields{sandbox.with("type", "started", "at", b.sandboxes[id], "metadata", fields{"customer": "initech"})})
	case "void":
		b.owner.Post(voidPath, sandbox)
	case "restore":
		b.owner.Post(restorePath, sandbox)
	case "reprice":
		price := b.Float64() / 7
		b.owner.Put(ratesPath, fields{
			"provider": providerOf(id), "usd_per_vcpu_hour": price, "usd_per_gib_hour": 0.01, "billing_increment_ms": 1000, "reprice_since": "2026-06-01",
		}).Data()
		b.eventually(func() bool {
			repricings, err := b.Sandboxes.Repricings(b.t.Context(), b.Caller(b.org, account.Owner))
			return err == nil && len(repricings) == 0
		})
	case "zone":
		zone := b.oneOf("America/Los_Angeles", "Asia/Kathmandu", "UTC")
		require.NoError(b.t, b.Accounts.Team.UpdateOrganization(b.t.Context(), b.Caller(b.org, account.Owner), b.org, zone))
	}
}

// close closes a month, and returns how many adjustments it has.
func (b *books) close(month billing.Month) (adjustments int) {
	sheet := closeMonth(b.owner, closing(string(month), "markup_percent", b.IntN(300)))
	if len(b.closed) == 0 {
		b.first = sheet.Closings[0].From
	}
	b.closed = append(b.closed, b.key.Get(statementsPath+"?month="+string(month)).Body)
	for _, s := range sheet.Statements {
		b.billed[s.name()] += s.Usage + s.Adjusted
		adjustments += len(s.Adjustments)
		require.InDelta(b.t, (s.Usage + s.Adjusted + s.Markup).Dollars(), s.Total.Dollars(), 0.005000001)
	}

	type row struct {
		Value string
		Cost  pricing.Money `json:"estimated_cost_usd"`
	}
	var report struct {
		Groups   []row
		Untagged row
	}
	query := url.Values{"from": {b.first.Format(time.RFC3339)}, "to": {sheet.Closings[0].To.Format(time.RFC3339)}, "basis": {"accrued"}, "group_by": {"customer"}}
	b.key.Get(sandboxReportPath + "?" + query.Encode()).Into(&report)
	costs := map[string]pricing.Money{"null": report.Untagged.Cost}
	for _, group := range report.Groups {
		costs[group.Value] = group.Cost
	}
	for _, name := range []string{"acme", "Acme", "globex", "initech", "null"} {
		require.Equal(b.t, costs[name], b.billed[name], "all that %s was billed, after %s", name, month)
	}
	return adjustments
}

func TestClosedStatementsNeverChangeAndAlwaysAddUpToTheReport(t *testing.T) {
	const firstMonth = billing.Month("2026-07")
	onEachDatabase(t, func(t *testing.T, m team) {
		for seed := range uint64(3) {
			b := &books{Rand: rand.New(rand.NewPCG(seed, 1)), org: fmt.Sprint("seed-", seed), billed: map[string]pricing.Money{}}
			b.team = team{m.Server, t, m.KeyIn(b.org)}
			adjustments := 0
			for i := range 4 {
				month := firstMonth.Add(i)
				b.now = month.Add(1).Start(time.UTC).Add(9 * time.Hour)
				m.SetNow(b.now)
				b.owner = m.SignedInTo(b.org, account.Owner)
				for range 30 {
					b.disturb()
				}

				adjustments += b.close(month)
				for earlier, want := range b.closed {
					require.Equal(t, want, b.key.Get(statementsPath+"?month="+string(firstMonth.Add(earlier))).Body)
				}
			}
			assert.Greater(t, adjustments, 8, "seed %d must change closed months", seed)
		}
	})
}
