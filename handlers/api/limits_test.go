package api_test

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/sandboxstore"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

const sumTooLarge = "$4 billion or more"

// priceMD makes an md sandbox on the provider "own" cost so much an hour.
func (m team) priceMD(dollars float64, more ...any) {
	m.t.Helper()
	m.admin().Put(ratesPath, fields{"provider": "own", "machine_prices": fields{"md": dollars}}.with(more...)).Data()
	m.awaitRepricing()
}

func (m team) requireSoundRollups() {
	m.t.Helper()
	_, err := sandboxstore.New(m.DB).Verify(m.t.Context())
	require.NoError(m.t, err)
}

func TestValuesPastTheirLimitsAreRefusedByName(t *testing.T) {
	m := newTeam(t)
	admin := m.admin().WithoutRequestValidation()
	rate := fields{"provider": "own", "usd_per_vcpu_hour": 1, "usd_per_gib_hour": 1, "billing_increment_ms": 1000}
	for want, body := range map[string]fields{
		"usd_per_vcpu_hour.* 1000": rate.with("usd_per_vcpu_hour", 1001),
		"usd_per_gib_hour.* 1000":  rate.with("usd_per_gib_hour", 1e300),
		"gpus.H100.* 1000":         rate.with("gpus", fields{"H100": 1001}),
		"machine_prices.* 10000":   rate.with("machine_prices", fields{"md": 10_001}),
	} {
		assert.Regexp(t, want, admin.Put(ratesPath, body).Refused(http.StatusBadRequest))
	}
	assert.Regexp(t, "usd_per_minute.* 166", admin.Put(ownRunnersPath, pool.with("usd_per_minute", 167)).Refused(http.StatusBadRequest))
	create := fields{"providers": []string{"modal"}, "vcpus": 1025, "memory_mib": 1024}
	assert.Regexp(t, "vcpus.* 1024", m.key.Post(routePath, create).Refused(http.StatusBadRequest))

	sent := m.send(ran("modal", "huge", time.Hour, "size_class", nil, "vcpus", 1e18, "memory_mib", 1024))
	require.Equal(t, 2, sent.Accepted)
	assert.Regexp(t, "vcpus.* 1024", sent.Warnings[0].Message)
	m.shows("huge", fields{"estimated_cost_usd": nil, "unpriced_reason": "unreadable_size"})
}

func TestARunThatWouldCostTooMuchIsKeptUnpriced(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		const always = "from=2021-12-01&to=2026-11-20"
		m.priceMD(10_000)
		// At $432 million each, these would wrap a sum.
		for i := range 23 {
			m.record(ran("own", fmt.Sprint("long-", i), 1800*24*time.Hour)...)
		}
		m.record(started("own", "just-over", ago(1000*time.Hour+time.Second)))
		m.record(stopped("own", "just-over", noon))
		m.record(ran("own", "at-the-limit", 1000*time.Hour)...)
		m.totalsAre(always, fields{"sandboxes": 25.0, "unpriced": 24.0, "estimated_cost_usd": 10_000_000.0})
		m.shows("just-over&"+always, fields{"estimated_cost_usd": nil, "unpriced_reason": "cost_too_high"})
		require.Equal(t, map[string]string{"own md": "cost_too_high"}, m.unpricedReasons())

		m.priceMD(1, "reprice_since", "2020-01-01")
		m.totalsAre(always, fields{"unpriced": 0.0, "estimated_cost_usd": 995_600.000277778})
		m.priceMD(300, "reprice_since", "2020-01-01")
		m.totalsAre(always, fields{"unpriced": 23.0, "estimated_cost_usd": 600_000.083333333})
		m.requireSoundRollups()
	})
}

func TestARunThatTurnsOutShortIsPricedAfterAll(t *testing.T) {
	m := newTeam(t)
	m.priceMD(6000)
	for _, last := range []string{"stopped", "extended"} {
		id := "once-" + last
		since := id + "&from=2026-01-01&to=2026-11-20"
		m.record(started("own", id, ago(2000*time.Hour)), fields{"type": last, "provider": "own", "sandbox_id": id, "at": noon})
		m.shows(since, fields{"estimated_cost_usd": nil, "unpriced_reason": "cost_too_high"})
		m.record(stopped("own", id, ago(2000*time.Hour-time.Minute)))
		m.shows(since, fields{"estimated_cost_usd": 100.0})
	}
	m.requireSoundRollups()
}

func TestARealRunNeverLosesItsPriceToTheLimit(t *testing.T) {
	m := newTeam(t)
	const always, years = "from=2021-12-01&to=2026-11-20", 4 * 365 * 24 * time.Hour
	m.record(started("modal", "train", ago(years)).with("gpu", "h100:8"))
	m.record(fields{"type": "extended", "provider": "modal", "sandbox_id": "train", "at": noon})
	m.totalsAre(always, fields{"sandboxes": 1.0, "unpriced": 0.0})

	m.priceMD(10_000)
	m.record(started("own", "dearest", ago(3*time.Hour)))
	m.shows("dearest", fields{"estimated_cost_usd": 30_000.0})
}

func TestCPUTimeCountsTowardARunsLimit(t *testing.T) {
	m := newTeam(t)
	m.admin().Put(ratesPath, fields{
		"provider": "vercel", "usd_per_vcpu_hour": 1000, "usd_per_gib_hour": 0, "billing_increment_ms": 1, "cpu_busy_percent": 1,
	}).Data()
	m.record(started("vercel", "busy", ago(10_000*time.Hour)), stopped("vercel", "busy", noon).with("active_cpu_ms", (10_001*time.Hour).Milliseconds()))
	m.shows("busy&from=2025-01-01&to=2026-11-20", fields{"estimated_cost_usd": nil, "unpriced_reason": "cost_too_high"})
	require.Equal(t, map[string]string{"vercel md": "cost_too_high"}, m.unpricedReasons())
}

func TestAJobIsPricedAtTheHighestRate(t *testing.T) {
	onEachCIServer(t, func(_ *testing.T, s ciServer) {
		s.admin.Put(ownRunnersPath, pool.with("usd_per_minute", 166)).Data()
		s.finish(s.newRun().job("test", "big-pool", 48*time.Hour))
		s.requireTotals(1, 0, 478_080, 0)
	})
}

// storeCostlyRuns stores runs that end at noon and cost $240 million each, as a release with no limit on a run's cost did.
func (m team) storeCostlyRuns(count int, length time.Duration) {
	m.t.Helper()
	m.priceMD(0.01)
	for i := range count {
		m.record(ran("own", fmt.Sprint("old-", i), length, "metadata", fields{"customer": "acme"})...)
	}
	ctx, store := m.t.Context(), sandboxstore.New(m.DB)
	orgID, err := db.Get[string](ctx, m.DB, "find the organization", `SELECT org_id FROM sandbox_runs LIMIT 1`)
	require.NoError(m.t, err)
	require.NoError(m.t, store.Update(ctx, orgID, func(tx sandbox.Tx) error {
		runs, err := tx.RunsAfter(ctx, sandbox.Cursor{}, false, count)
		require.NoError(m.t, err)
		var changes []sandbox.RunChange
		for _, before := range runs {
			after := before
			after.Terms = &pricing.Terms{Hourly: pricing.PerHour(240e6 / length.Hours()), Increment: time.Second}
			changes = append(changes, sandbox.RunChange{Before: &before, After: &after})
		}
		return tx.SaveRuns(ctx, changes)
	}))
}

func TestSumsThatAreTooLargeAreAnErrorUntilTheyAreCorrected(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		const always = "from=2021-12-01&to=2026-11-20"
		m.storeCostlyRuns(58, 1000*24*time.Hour)
		for _, path := range []string{
			sandboxReportPath + "?" + always,
			sandboxReportPath + "?basis=accrued&group_by=customer&" + always,
			"/api/v1/tenant/spend?" + always,
			"/api/v1/tenant/focus.csv?" + always,
		} {
			assert.Contains(t, m.key.Get(path).Refused(http.StatusInternalServerError), sumTooLarge, path)
		}

		// October has $432 million, which can be read, but not marked up elevenfold.
		m.totalsAre("basis=accrued&from=2026-10-01&to=2026-10-31", fields{"estimated_cost_usd": 431_520_000.0})
		closing := fields{"month": "2026-10", "group_by": "customer", "markup_percent": 1000}
		assert.Contains(t, m.admin().Post(statementsPath, closing).Refused(http.StatusInternalServerError), sumTooLarge)

		m.record(ran("daytona", "new", time.Hour)...)
		m.shows("old-0&"+always, fields{"estimated_cost_usd": 240e6})
		m.requireSoundRollups()
		m.priceMD(0.01, "reprice_since", "2020-01-01")
		m.totalsAre(always, fields{"estimated_cost_usd": 13_920.1656})
		m.requireSoundRollups()
	})
}

func TestRollupsThatOverflowInTheDatabaseGiveTheSameError(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.record(slices.Concat(ran("daytona", "a", 72*time.Hour), ran("daytona", "b", 120*time.Hour))...)
		require.NoError(t, db.Exec(t.Context(), m.DB, "raise the sums", `UPDATE sandbox_rollups SET cost = 5000000000000000000`))
		assert.Contains(t, m.key.Get(sandboxReportPath).Refused(http.StatusInternalServerError), sumTooLarge)
		m.record(ran("daytona", "c", 72*time.Hour)...)
	})
}

func TestLiveRunsAtTheLimitDoNotWrapASum(t *testing.T) {
	m := newTeam(t)
	m.priceMD(10_000)
	// Their sum is a little over 2⁶⁴ billionths of a dollar.
	for batch := range 5 {
		var events []fields
		for i := range 369 {
			events = append(events, ran("own", fmt.Sprint(batch, "-", i), 1000*time.Hour)...)
		}
		m.record(events...)
	}
	assert.Contains(t, m.key.Get(sandboxReportPath+"?from=2026-01-01&to=2026-11-20").Refused(http.StatusInternalServerError), sumTooLarge)
}

func TestARollupThatWouldOverflowRefusesTheEventAndStaysExact(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		raise := func(by int64) {
			require.NoError(t, db.Exec(t.Context(), m.DB, "raise the sums", `UPDATE sandbox_rollups SET cost = cost + ?`, by))
		}
		m.record(ran("daytona", "a", time.Hour)...)
		const nearlyAll = math.MaxInt64 - int64(20*pricing.Cent)
		raise(nearlyAll)
		second := ran("daytona", "b", time.Hour)
		assert.Contains(t, m.key.Post(eventsPath, fields{"events": second}).Refused(http.StatusInternalServerError), sumTooLarge)

		raise(-nearlyAll)
		m.record(second...)
		m.requireSoundRollups()
	})
}

func TestAPeakThatHasStoppedGrowingRulesNoKeyOut(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		for i := range 51 {
			m.record(ran("daytona", fmt.Sprint(i), time.Hour, "metadata", fields{"customer": i})...)
		}
		m.record(ran("daytona", "short", time.Minute, "metadata", fields{"team": "ml"})...)
		require.NoError(t, db.Exec(t.Context(), m.DB, "fill a peak",
			`UPDATE sandbox_weekly_peaks SET raised = ?, measured_at = ? WHERE tag_key = 'team'`, int64(pricing.MaxSum), int64(pricing.MaxSum)))
		m.record(ran("daytona", "long", 2*time.Hour, "metadata", fields{"team": "ml"})...)

		var report struct {
			ByTag []struct{ Value string } `json:"by_tag"`
		}
		m.key.Get(sandboxReportPath).Into(&report)
		require.Equal(t, "ml", report.ByTag[0].Value)
	})
}
