package api_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
)

// The history runs from before the clocks change in Europe, over the end of October, to after they change in America.
func TestFocusAddsUpToSpendForAnyPeriod(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		random := rand.New(rand.NewPCG(7, 0))
		pick := func(options ...string) string { return options[random.IntN(len(options))] }
		upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }

		first := time.Date(2026, time.October, 24, 0, 0, 0, 0, time.UTC)
		s.advanceClock(first.Sub(*s.now))
		s.connect("ubicloud")
		for i := range 40 {
			s.advanceClock(upTo(12 * time.Hour).Truncate(time.Second))
			if i == 20 {
				s.admin.Put(ratesPath, fields{"provider": "daytona", "discount_percent": 15}).Data()
			}
			provider, id := pick("daytona", "daytona", "modal", "vercel", "own-cluster"), fmt.Sprint(i)
			tags := fields{pick("customer", "customer", "team"): pick("acme", "Acme", "", "=1")}
			start := s.now.Add(-upTo(60*time.Hour) >> random.IntN(8)).Truncate(time.Millisecond)
			events := []fields{started(provider, id, start).with("size_class", pick("md", "lg", ""), "metadata", tags)}
			if i%4 != 3 {
				events = append(events, stopped(provider, id, *s.now))
			}
			s.sendEvents(events)

			r := s.newRun()
			if i%3 == 0 {
				r.route()
			}
			if i < 39 {
				s.finish(r.job("test", pick(hosted, ubicloud, "no-such-pool"), time.Second+upTo(time.Hour).Truncate(time.Second)))
			}
			if i == 30 {
				require.NoError(t, s.Sandboxes.Finalize(t.Context()))
			}
		}

		var whole anyReport
		s.key.Get(spendPath).Into(&whole)
		require.NotContains(t, []int{whole.Unpriced.Sandboxes, whole.Unpriced.CI, whole.Estimated["ci_jobs"], whole.Estimated["capped"]}, 0)
		s.focusAgreesWithSpend(url.Values{}, "customer")

		for range 30 {
			from := first.Add(upTo(s.now.Sub(first)))
			to := from.Add(time.Second + upTo(12*24*time.Hour)>>random.IntN(5))
			layout := pick(time.DateOnly, time.RFC3339, time.RFC3339Nano)
			zone := pick("UTC", "Europe/Berlin", "America/Los_Angeles", "America/Havana", "Asia/Kathmandu", "Pacific/Kiritimati")
			s.focusAgreesWithSpend(url.Values{"from": {from.Format(layout)}, "to": {to.Format(layout)}, "tz": {zone}}, pick("", "customer", "team"))
		}
	})
}

func (s ciServer) focusAgreesWithSpend(period url.Values, tagKey string) {
	t, query := s.t, period.Encode()
	var spend anyReport
	s.key.Get(spendPath + "?" + query).Into(&spend)
	rows, unpriced := s.focus(query + "&group_by=" + tagKey)
	require.Equal(t, spend.Unpriced.Sandboxes+spend.Unpriced.CI, unpriced, query)

	byProvider, byProduct := map[string]pricing.Money{}, map[string]pricing.Money{}
	for _, row := range rows {
		var cost pricing.Money
		require.NoError(t, cost.UnmarshalJSON([]byte(row["BilledCost"])))
		byProvider[row["x_Provider"]] += cost
		byProduct[row["x_Product"]] += cost

		require.IsNonDecreasing(t, row.cells("BillingPeriodStart", "ChargePeriodStart", "ChargePeriodEnd", "BillingPeriodEnd"), query)
		require.NotEqual(t, row["ChargePeriodStart"], row["ChargePeriodEnd"], query)
		require.NotEqual(t, "own-cluster", row["x_Provider"], "it has no price")
		if row["x_ListCostBasis"] == "as_charged" {
			require.Equal(t, row["ContractedCost"], row["ListCost"], query)
		}
	}
	require.Equal(t, spend.ByProduct, costByProduct{Sandboxes: byProduct["sandboxes"], CI: byProduct["ci"]}, query)

	for _, row := range spend.ByProvider {
		byProvider[row.Provider] -= row.Cost
	}
	maps.DeleteFunc(byProvider, func(_ string, difference pricing.Money) bool { return difference == 0 })
	require.Empty(t, byProvider, query)
}
