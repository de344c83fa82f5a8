package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
)

func TestARunAccruesInEachPeriodInWhichItRan(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		const (
			november = "from=2026-11-01&to=2026-11-30"
			december = "from=2026-12-01&to=2026-12-31"
			accrued  = "&basis=accrued"
		)
		start := time.Date(2026, time.November, 30, 23, 0, 0, 0, time.UTC)
		m.configure(fields{"enabled": true})
		m.SetNow(start.Add(24 * time.Hour))
		m.record(
			started("daytona", "a", start).with("decision_id", m.route("modal", "daytona").ID, "metadata", fields{"customer": "acme"}),
			stopped("daytona", "a", start.Add(10*time.Hour)),
		)

		for _, basis := range []string{"", "&basis=started"} {
			m.totalsAre(november+basis, fields{"estimated_cost_usd": 1.656, "saved_usd": 0.7236, "run_seconds": 36000.0})
			m.totalsAre(december+basis, fields{"estimated_cost_usd": 0.0, "carried_in": 0.0})
			require.Equal(t, 1.656, m.history(november + basis)[0]["period_cost_usd"])
			require.Empty(t, m.history(december+basis))
		}

		m.totalsAre(november+accrued, fields{
			"estimated_cost_usd": 0.1656, "saved_usd": 0.07236, "run_seconds": 3600.0,
			"sandboxes": 1.0, "runs": 1.0, "routed": 1.0, "carried_in": 0.0,
		})
		m.totalsAre(december+accrued, fields{
			"estimated_cost_usd": 1.4904, "saved_usd": 0.65124, "run_seconds": 32400.0,
			"sandboxes": 0.0, "runs": 0.0, "routed": 0.0, "carried_in": 1.0,
		})
		m.totalsAre(december+accrued+"&tz=Asia/Tokyo", fields{"estimated_cost_usd": 1.656, "runs": 1.0})

		want := pricing.USD(1.4904)
		report := m.report(december + accrued + "&group_by=customer")
		require.Equal(t, want, report.ByProvider[0].Cost)
		require.Equal(t, want, report.ByTag[0].Cost)
		require.Equal(t, want, report.Groups[0].Cost)
		require.Equal(t, want, report.Series[0].ByProvider["daytona"])
		require.Subset(t, m.history(december + accrued)[0], fields{"estimated_cost_usd": 1.656, "period_cost_usd": 1.4904})
		require.Equal(t, want, sumOf(t, m.export(december+accrued), "period_cost_usd"))
		require.Equal(t, want, sumOf(t, m.export(december+accrued+"&group_by=customer"), "estimated_cost_usd"))

		whatIf := m.simulate(fields{"providers": []string{"modal"}, "from": "2026-12-01", "basis": "accrued"})
		require.Equal(t, want, whatIf.Actual.Cost)
		require.Equal(t, pricing.USD(2.14164), whatIf.Baseline.Cost)
	})
}

func TestTodayIncludesWhatHasRunSinceYesterday(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		morning := time.Date(2026, time.November, 20, 7, 15, 0, 0, time.UTC)
		m.SetNow(morning)
		var events []fields
		for i := range 300 {
			events = append(events, started("modal", fmt.Sprint(i), morning.Add(-9*time.Hour)).with("size_class", "2xl"))
		}
		m.record(events...)

		m.totalsAre("from=2026-11-20&basis=accrued", fields{"estimated_cost_usd": 4140.504, "running": 300.0, "carried_in": 300.0, "runs": 0.0})
		m.totalsAre("from=2026-11-20", fields{"estimated_cost_usd": 0.0, "running": 0.0})
	})
}

func TestAccrualIsRoundedDownAndAddsUpExactly(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		// Seven seconds on Vercel are billed as a minute: 5,680,000 billionths of a dollar, which seven does not divide.
		start := ago(7 * time.Second)
		m.record(ran("vercel", "a", 7*time.Second)...)

		var sum pricing.Money
		for second := range int64(7) {
			from := start.Unix() + second
			sum += m.report(fmt.Sprintf("basis=accrued&from=%d&to=%d", from, from+1)).Totals.Cost
			require.Equal(t, pricing.Money(5_680_000*(second+1)/7), sum)
		}
	})
}

func TestAccrualAtTheEdgesOfAPeriod(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		midnight := ago(12 * time.Hour)
		m.record(
			started("vercel", "no-length", midnight), stopped("vercel", "no-length", midnight),
			started("daytona", "until-midnight", midnight.Add(-time.Hour)), stopped("daytona", "until-midnight", midnight),
			started("own-cluster", "unpriced", midnight.Add(-time.Hour)),
		)
		m.totalsAre("basis=accrued&to=2026-11-19", fields{"estimated_cost_usd": 0.1656, "runs": 2.0, "unpriced": 1.0})
		m.totalsAre("basis=accrued&from=2026-11-20", fields{
			"estimated_cost_usd": 0.00568, "runs": 1.0, "unpriced": 0.0, "carried_in": 1.0, "carried_in_unpriced": 1.0,
		})
	})
}
