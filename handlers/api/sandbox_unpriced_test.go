package api_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// unpricedReasons returns the reason for each unpriced machine, by its provider and name.
func (m team) unpricedReasons() map[string]string {
	m.t.Helper()
	var answer struct {
		Machines []struct{ Provider, Machine, Reason string }
	}
	m.key.Get(unpricedPath).Into(&answer)

	reasons := map[string]string{}
	for _, row := range answer.Machines {
		reasons[row.Provider+" "+row.Machine] = row.Reason
	}
	return reasons
}

func TestEveryUnpricedMachineHasAReasonAndCanBePriced(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		admin := m.admin()
		m.record(slices.Concat(
			ran("cloudflare", "too-large", time.Hour, "size_class", "xl"),
			ran("daytona", "named", time.Hour, "size_class", "large"),
			ran("daytona", "untyped", time.Hour, "gpu", 1),
			ran("runloop", "unsized", time.Hour, "size_class", nil),
			ran("e2b", "gpu", time.Hour, "gpu", "H100"),
			ran("own-cluster", "old", 40*24*time.Hour),
			ran("daytona", "priced", time.Hour),
		)...)
		require.Equal(t, map[string]string{
			"cloudflare xl": "size_not_sold", "daytona large": "unknown_size", "daytona md with 1 GPU": "no_gpu_type",
			"runloop no size": "no_size", "e2b md with 1 H100": "unknown_gpu", "own-cluster md": "unknown_provider",
		}, m.unpricedReasons())
		require.Empty(t, m.rival().unpricedReasons())
		require.Len(t, m.history("unpriced=true"), 5)

		for provider, prices := range map[string]fields{
			"cloudflare": {"xl": 1}, "runloop": {"no size": 2}, "e2b": {"md with 1 H100": 3}, "own-cluster": {"md": 0.01},
		} {
			admin.Put(ratesPath, fields{"provider": provider, "machine_prices": prices, "reprice_only": "unpriced"}).Data()
		}
		admin.Put(ratesPath, fields{
			"provider": "daytona", "discount_percent": 50, "machine_prices": fields{"Large": 4, "md with 1 GPU": 5}, "reprice_only": "unpriced",
		}).Data()
		m.awaitRepricing()

		require.Empty(t, m.unpricedReasons())
		for id, cost := range map[string]float64{
			"too-large": 1, "unsized": 2, "gpu": 3, "named": 4, "untyped": 5, "old&from=2026-10-01": 9.6, "priced": 0.1656,
		} {
			m.shows(id, fields{"estimated_cost_usd": cost, "unpriced_reason": nil})
		}
	})
}

func TestAPriceAddedLaterReachesThePastOnlyWhenAsked(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		admin := m.admin()
		m.record(ran("e2b", "a", time.Hour, "gpu", "H100")...)
		admin.Put(ratesPath, fields{"provider": "e2b", "gpus": fields{"H100": 3}}).Data()
		require.Equal(t, map[string]string{"e2b md with 1 H100": "priced_since"}, m.unpricedReasons())

		assert.Contains(t, admin.Post(repricePath, fields{"provider": "e2b"}).Refused(http.StatusBadRequest), "reprice_since")
		assert.Contains(t, admin.Post(repricePath, fields{"provider": "e2b", "reprice_only": "some"}).Refused(http.StatusBadRequest), "reprice_only")
		admin.Post(repricePath, fields{"provider": "e2b", "reprice_only": "unpriced"}).Data()
		m.awaitRepricing()
		m.shows("a", fields{"estimated_cost_usd": 3.1656})
	})
}

func TestAGroupSaysThatItIsUnpriced(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		m.record(ran("own-cluster", "a", time.Hour, "metadata", fields{"customer": "acme"})...)

		var report struct{ Groups []fields }
		m.key.Get(sandboxReportPath + "?group_by=customer").Into(&report)
		require.Subset(t, report.Groups[0], fields{"value": "acme", "estimated_cost_usd": 0.0, "unpriced": 1.0})
		require.Subset(t, m.export("group_by=customer")[0], map[string]string{"value": "acme", "unpriced": "1"})
	})
}
