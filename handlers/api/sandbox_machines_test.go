package api_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAGPUIsPricedByItsTypeAndCount(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		// An md costs $0.23796 an hour on Modal, and an H100 $3.9492 more.
		for i, c := range []struct {
			provider string
			sent     []any
			want     fields
		}{
			{provider: "modal", sent: []any{"gpu", "H100"}, want: fields{"estimated_cost_usd": 4.18716, "gpu": "H100", "gpu_count": 1.0}},
			{provider: "modal", sent: []any{"gpu", "h100:2"}, want: fields{"estimated_cost_usd": 8.13636, "gpu_count": 2.0}},
			{provider: "modal", sent: []any{"gpu", "NVIDIA H100", "gpu_count", 2}, want: fields{"estimated_cost_usd": 8.13636}},
			{provider: "modal", sent: []any{"gpu", 0}, want: fields{"estimated_cost_usd": 0.23796, "gpu_count": 0.0}},
			{provider: "northflank", sent: []any{"gpu", "H100:2"}, want: fields{"estimated_cost_usd": 5.48}},
			{provider: "daytona", sent: []any{"gpu", 1}, want: fields{"estimated_cost_usd": nil, "unpriced_reason": "no_gpu_type"}},
			{provider: "daytona", sent: []any{"gpu_count", 2}, want: fields{"estimated_cost_usd": nil, "unpriced_reason": "no_gpu_type"}},
			{provider: "e2b", sent: []any{"gpu", "H100"}, want: fields{"estimated_cost_usd": nil, "unpriced_reason": "unknown_gpu"}},
		} {
			m.record(ran(c.provider, fmt.Sprint(i), time.Hour, c.sent...)...)
			m.shows(fmt.Sprint(i), c.want)
		}
	})
}

func TestAResumedRunKeepsItsGPUUnlessItSaysNone(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		m.record(
			started("modal", "a", hour(0)).with("gpu", "H100"), paused("modal", "a", hour(1)),
			resumed("modal", "a", hour(2)), paused("modal", "a", hour(3)),
			resumed("modal", "a", hour(4)).with("gpu", 0), stopped("modal", "a", hour(5)),
		)
		m.shows("a", runOf("paused", 1, 4.18716), runOf("paused", 1, 4.18716), runOf("stopped", 1, 0.23796))
	})
}

func TestAnOwnRatePricesGPUs(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		admin := m.admin()
		admin.Put(ratesPath, fields{"provider": "modal", "gpus": fields{"h100": 3}}).Data()
		admin.Put(ratesPath, fields{"provider": "e2b", "gpus": fields{"L4": 1}, "gpu_includes_machine": true}).Data()
		m.record(slices.Concat(
			ran("modal", "own", time.Hour, "gpu", "H100"),
			ran("modal", "listed", time.Hour, "gpu", "T4"),
			ran("e2b", "inclusive", time.Hour, "gpu", "L4"),
		)...)
		m.shows("own", fields{"estimated_cost_usd": 3.23796})
		m.shows("listed", fields{"estimated_cost_usd": 0.82836})
		m.shows("inclusive", fields{"estimated_cost_usd": 1.0})
	})
}

func TestRoutingComparesTheSameGPU(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.configure(fields{"enabled": true})
		request := fields{"providers": []string{"modal", "e2b", "northflank"}, "size_class": "md", "gpu": "H100"}
		decision := m.ask(request)
		require.Equal(t, []string{"northflank", "modal", "e2b"}, decision.Order)
		require.Equal(t, "baseline_unpriced", m.ask(request.with("gpu", 1)).Reason)
		require.Equal(t, "baseline_unpriced", m.ask(request.with("gpu", "H100:2", "gpu_count", 3)).Reason)

		m.record(ran("northflank", "as-routed", time.Hour, "gpu", "H100", "decision_id", decision.ID)...)
		m.record(ran("northflank", "no-gpu", time.Hour, "decision_id", decision.ID)...)
		m.shows("as-routed", fields{"estimated_cost_usd": 2.74, "baseline_cost_usd": 4.18716})
		m.shows("no-gpu", fields{"estimated_cost_usd": 0.0667, "baseline_cost_usd": nil})
	})
}

// quarterBusy is an hour of an md whose two vCPUs were busy for a quarter of the time.
func quarterBusy(provider, id string) []fields {
	return []fields{started(provider, id, ago(time.Hour)), stopped(provider, id, noon).with("active_cpu_ms", 1_800_000)}
}

func TestActiveCPUIsBilledWhereTheProviderBillsOnlyThat(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		for provider, cost := range map[string]float64{"vercel": 0.1488, "cloudflare": 0.09, "daytona": 0.1656} {
			m.record(quarterBusy(provider, provider)...)
			m.shows(provider, fields{"estimated_cost_usd": cost, "active_cpu_ms": 1_800_000.0})
		}
		m.record(
			started("vercel", "idle", hour(0)), paused("vercel", "idle", hour(1)).with("active_cpu_ms", 0),
			resumed("vercel", "idle", hour(2)), stopped("vercel", "idle", hour(3)),
		)
		m.shows("idle", runOf("paused", 1, 0.0848), runOf("stopped", 1, 0.3408))
		m.totalsAre("", fields{"cost_assumes_full_cpu": 1.0})

		r := m.send([]fields{started("vercel", "bad", ago(time.Hour)), stopped("vercel", "bad", noon).with("active_cpu_ms", -1)})
		require.Equal(t, "active_cpu_ms", r.Warnings[0].Field)
		m.shows("bad", fields{"estimated_cost_usd": 0.3408})
	})
}

func TestABusyPercentKeepsAnIdleWorkloadOnVercel(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.configure(fields{"enabled": true})
		decision := m.route("vercel", "daytona")
		require.Equal(t, "daytona", decision.Provider)
		require.Subset(t, decision.Candidates[1], fields{"usd_per_hour": 0.3408, "assumes_full_cpu": true})
		m.record(ran("daytona", "moved", time.Hour, "decision_id", decision.ID)...)
		m.totalsAre("", fields{"saved_usd": 0.1752, "saving_assumes_full_cpu": 1.0})

		m.admin().Put(ratesPath, fields{"provider": "vercel", "cpu_busy_percent": 25}).Data()
		stays := m.route("vercel", "daytona").Candidates[0]
		require.Subset(t, stays, fields{"provider": "vercel", "usd_per_hour": 0.1488})
		require.NotContains(t, stays, "assumes_full_cpu")

		m.record(ran("vercel", "assumed", time.Hour)...)
		m.record(started("vercel", "reported", ago(time.Hour)), stopped("vercel", "reported", noon).with("active_cpu_ms", 3_600_000))
		m.shows("assumed", fields{"estimated_cost_usd": 0.1488})
		m.shows("reported", fields{"estimated_cost_usd": 0.2128})
	})
}

func TestTwentySamplesGiveAMeasuredBusyPercent(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		hourly := func(m team) any { return m.route("vercel").Candidates[0]["usd_per_hour"] }
		m.configure(fields{"enabled": true, "own_measurements": true})
		for i := range 19 {
			m.record(quarterBusy("vercel", fmt.Sprint(i))...)
		}
		require.Equal(t, 0.3408, hourly(m.restarted()))

		m.record(quarterBusy("vercel", "twentieth")...)
		m = m.restarted()
		m.eventually(func() bool { return hourly(m) == 0.1488 })
		m.record(ran("vercel", "unmeasured", time.Hour)...)
		m.shows("unmeasured", fields{"estimated_cost_usd": 0.1488})

		m.configure(fields{"own_measurements": false})
		require.Equal(t, 0.3408, hourly(m))

		m.configure(fields{"own_measurements": true})
		m.admin().Put(ratesPath, fields{"provider": "vercel", "cpu_busy_percent": 50}).Data()
		require.Equal(t, 0.2128, hourly(m), "the rate comes before the median")
	})
}
