package api_test

import (
	"flag"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/domain/pricing"
)

// books is an organization that closes its months while its past keeps changing.
type books struct {
	team
	rt    *rapid.T
	org   string
	owner *apptest.Client
	now   time.Time
	// sandboxes has each one's start, by its id.
	sandboxes []time.Time
	closed    []string // each month's answer, as it first was
	billed    map[string]pricing.Money
	first     time.Time
}

var customers = []string{"acme", "Acme", "globex", ""}

func providerOf(id int) string {
	return []string{"daytona", "e2b", "homegrown"}[id%3]
}

func (b *books) instantBefore(label string) time.Time {
	earliest := on(6, 25, 0)
	at := earliest.Add(time.Duration(rapid.Int64Range(0, b.now.Sub(earliest).Milliseconds()).Draw(b.rt, label)) * time.Millisecond)
	if rapid.Bool().Draw(b.rt, "near a month's end") {
		at = billing.MonthOf(at).Start(time.UTC).Add(-time.Duration(rapid.IntRange(0, 20_000).Draw(b.rt, "seconds")) * time.Second)
	}
	return at
}

// disturb makes one change, which may be to a month that is closed.
func (b *books) disturb() {
	kind := rapid.SampledFrom([]string{"start", "start", "start", "stop", "stop", "stop", "tag", "void", "restore", "reprice", "zone"}).Draw(b.rt, "change")
	if kind == "start" || len(b.sandboxes) == 0 {
		id := len(b.sandboxes)
		b.sandboxes = append(b.sandboxes, b.instantBefore("start"))
		event := started(providerOf(id), fmt.Sprint(id), b.sandboxes[id]).with("size_class", rapid.SampledFrom([]string{"sm", "xl"}).Draw(b.rt, "size"))
		if customer := rapid.SampledFrom(customers).Draw(b.rt, "customer"); customer != "" {
			event["metadata"] = fields{"customer": customer}
		}
		b.send([]fields{event})
		return
	}

	id := rapid.IntRange(0, len(b.sandboxes)-1).Draw(b.rt, "sandbox")
	sandbox := fields{"provider": providerOf(id), "sandbox_id": fmt.Sprint(id)}
	later := b.sandboxes[id].Add(time.Duration(rapid.Int64Range(1, 30*3600_000).Draw(b.rt, "length")) * time.Millisecond)
	switch kind {
	case "stop":
		b.send([]fields{sandbox.with("type", "stopped", "at", later)})
	case "tag":
		b.send([]fields{sandbox.with("type", "stopped", "at", later, "metadata", fields{"customer": "initech"})})
	case "void":
		b.owner.Post(voidPath, sandbox)
	case "restore":
		b.owner.Post(restorePath, sandbox)
	case "reprice":
		price := float64(rapid.IntRange(1, 999).Draw(b.rt, "price")) / 7000
		b.owner.Put(ratesPath, fields{
			"provider": providerOf(id), "usd_per_vcpu_hour": price, "usd_per_gib_hour": 0.01, "billing_increment_ms": 1000, "reprice_since": "2026-06-01",
		}).Data()
		b.eventually(func() bool {
			repricings, err := b.Sandboxes.Repricings(b.t.Context(), b.Caller(b.org, account.Owner))
			return err == nil && len(repricings) == 0
		})
	case "zone":
		zone := rapid.SampledFrom([]string{"America/Los_Angeles", "Asia/Kathmandu", "UTC"}).Draw(b.rt, "zone")
		require.NoError(b.rt, b.Accounts.Team.UpdateOrganization(b.t.Context(), b.Caller(b.org, account.Owner), b.org, zone))
	}
}

// close closes a month, and returns how many adjustments it has.
func (b *books) close(month billing.Month) (adjustments int) {
	sheet := closeMonth(b.owner, closing(string(month), "markup_percent", rapid.IntRange(0, 300).Draw(b.rt, "markup")))
	if len(b.closed) == 0 {
		b.first = sheet.Closings[0].From
	}
	b.closed = append(b.closed, b.key.Get(statementsPath+"?month="+string(month)).Body)
	for _, s := range sheet.Statements {
		b.billed[s.name()] += s.Usage + s.Adjusted
		adjustments += len(s.Adjustments)
		require.InDelta(b.rt, (s.Usage + s.Adjusted + s.Markup).Dollars(), s.Total.Dollars(), 0.005000001)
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
		require.Equal(b.rt, costs[name], b.billed[name], "all that %s was billed, after %s", name, month)
	}
	return adjustments
}

func TestClosedStatementsNeverChangeAndAlwaysAddUpToTheReport(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	require.NoError(t, flag.Set("rapid.checks", "8"))
	require.NoError(t, flag.Set("rapid.nofailfile", "true"))

	onEachDatabase(t, func(t *testing.T, m team) {
		organizations, adjustments := 0, 0
		rapid.Check(t, func(rt *rapid.T) {
			organizations++
			b := &books{rt: rt, org: fmt.Sprint("org-", organizations), billed: map[string]pricing.Money{}}
			b.team = team{m.Server, t, m.KeyIn(b.org)}

			const firstMonth = billing.Month("2026-07")
			for i := range 4 {
				month := firstMonth.Add(i)
				b.now = month.Add(1).Start(time.UTC).Add(9 * time.Hour)
				m.SetNow(b.now)
				b.owner = m.SignedInTo(b.org, account.Owner)
				for range 10 {
					b.disturb()
				}

				adjustments += b.close(month)
				for earlier, want := range b.closed {
					require.Equal(rt, want, b.key.Get(statementsPath+"?month="+string(firstMonth.Add(earlier))).Body)
				}
			}
		})
		assert.Greater(t, adjustments, 20, "the cases must change closed months")
	})
}
