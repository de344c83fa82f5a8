package api_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/audit"
	"autopilot/domain/pricing"
)

func (m team) awaitRepricing() {
	m.eventually(func() bool { return len(m.key.Get(ratesPath).Data()["repricing"].([]any)) == 0 })
}

func TestADiscountChangesRoutingAndNewEstimatesButNotThePast(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		admin := m.admin()
		m.configure(fields{"enabled": true})
		m.record(started("modal", "before", ago(time.Hour)))
		answer := admin.Put(ratesPath, fields{"provider": " Modal", "discount_percent": 50}).Data()
		require.Equal(t, []any{map[string]any{"provider": "modal", "discount_percent": 50.0}}, answer["rates"])

		require.Equal(t, "modal", m.route("modal", "daytona").Provider)
		m.record(append(ran("modal", "after", time.Hour), stopped("modal", "before", noon))...)
		m.shows("before", fields{"estimated_cost_usd": 0.23796})
		m.shows("after", fields{"estimated_cost_usd": 0.11898})

		require.Empty(t, admin.Delete(ratesPath + "?provider=MODAL").Data()["rates"])
		require.Equal(t, "daytona", m.route("modal", "daytona").Provider)
		m.shows("after", fields{"estimated_cost_usd": 0.11898})
		admin.Delete(ratesPath + "?provider=modal").Refused(http.StatusNotFound)

		require.Equal(t, []string{
			"Rate for modal: discount_percent from 50 to null", "Rate for modal: discount_percent from null to 50", "Routing: enabled from false to true",
		}, m.auditLog(audit.Sandboxes))
	})
}

func TestRepricingReachesBaselinesAndUnpricedSandboxes(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, m team) {
		admin := m.admin()
		m.configure(fields{"enabled": true})
		m.record(slices.Concat(
			ran("daytona", "routed", time.Hour, "decision_id", m.route("modal", "daytona").ID),
			ran("own-cluster", "recent", time.Hour), ran("own-cluster", "old", 2*time.Hour),
		)...)
		admin.Put(ratesPath, fields{"provider": "modal", "discount_percent": 50, "reprice_since": "2026-11-20"}).Data()
		admin.Put(ratesPath, fields{
			"name": "own-cluster", "plans": []fields{{"vcpus": 4, "memory_mib": 8192, "usd_per_hour": 0.05}}, "billing_increment_ms": 1000,
			"reprice_since": ago(time.Hour),
		}).Data()
		m.awaitRepricing()
		m.shows("recent", fields{"estimated_cost_usd": 0.05})
		m.shows("old", fields{"estimated_cost_usd": nil})
		require.Equal(t, pricing.USD(0.11898-0.1656), m.report("").Totals.Saved)

		admin.Do(http.MethodDelete, ratesPath, fields{"provider": "modal", "reprice_since": "2026-11-20"}).Data()
		m.awaitRepricing()
		require.Equal(t, pricing.USD(0.23796-0.1656), m.report("").Totals.Saved)
	})
}

func TestARateThatWasReadCanBePutBack(t *testing.T) {
	m := newTeam(t)
	admin := m.admin()
	saved := admin.Put(ratesPath, pricing.Embedded().Sandbox("northflank")).Data()
	require.Equal(t, saved, admin.Put(ratesPath, saved["rates"].([]any)[0]).Data())
}

func TestABadRateIsNamedAndNotSaved(t *testing.T) {
	m := newTeam(t)
	admin := m.admin()
	for body, want := range map[string]string{
		`{"discount_percent":20}`:                                            "provider: must be a name",
		`{"provider":"modal"}`:                                               "discount_percent: is required",
		`{"provider":"modal","discount":20}`:                                 "discount: is not a known field",
		`{"provider":"modal","discount_percent":"20%"}`:                      "discount_percent: must be a number",
		`{"provider":"modal","discount_percent":101}`:                        "discount_percent: must be from 0 to 100",
		`{"provider":"modal","discount_percent":-1}`:                         "discount_percent: must be from 0 to 100",
		`{"provider":"modl","discount_percent":20}`:                          "has no list price to discount",
		`{"provider":"modal","name":"e2b","discount_percent":20}`:            "name: must be the same as provider",
		`{"provider":"own","usd_per_vcpu_hour":1,"billing_increment_ms":1}`:  "usd_per_gib_hour: is required",
		`{"provider":"modal","discount_percent":1,"reprice_since":"1/2/26"}`: "reprice_since: could be day first",

		`{"provider":"modal","discount_percent":1,"reprice_since":"2026-11-21"}`: "reprice_since: must be in the past",
	} {
		assert.Contains(t, admin.Put(ratesPath, body).Refused(http.StatusBadRequest), want)
	}
	assert.Contains(t, admin.Delete(ratesPath).Refused(http.StatusBadRequest), "provider: is required")
	require.Empty(t, m.key.Get(ratesPath).Data()["rates"])
}

func TestAPriceImportDoesNotRewriteThePast(t *testing.T) {
	m := newTeam(t)
	m.record(started("daytona", "before", ago(time.Hour)))
	_, err := m.Prices.Import(t.Context(), []byte(`{"version":1,"sandbox_providers":[
		{"name":"daytona","usd_per_vcpu_hour":1,"usd_per_gib_hour":0,"billing_increment_ms":1000}]}`))
	require.NoError(t, err)
	m.record(append(ran("daytona", "after", time.Hour), stopped("daytona", "before", noon))...)
	m.shows("before", fields{"estimated_cost_usd": 0.1656})
	m.shows("after", fields{"estimated_cost_usd": 2.0})
}

func TestRemovingARateCanRestoreWhatItChanged(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		admin := m.admin()
		m.record(slices.Concat(ran("modal", "discounted", time.Hour), ran("own-cluster", "own", time.Hour))...)
		admin.Put(ratesPath, fields{"provider": "modal", "discount_percent": 50, "reprice_since": "2026-11-01"}).Data()
		admin.Put(ratesPath, fields{
			"provider": "own-cluster", "usd_per_vcpu_hour": 1, "usd_per_gib_hour": 0, "billing_increment_ms": 1000, "reprice_since": "2026-11-01",
		}).Data()
		m.awaitRepricing()
		m.totalsAre("", fields{"estimated_cost_usd": 2.11898, "unpriced": 0.0})

		admin.Delete(ratesPath + "?provider=modal&reprice_only=own_rate").Data()
		admin.Delete(ratesPath + "?provider=own-cluster").Data()
		m.awaitRepricing()
		m.totalsAre("", fields{"estimated_cost_usd": 2.23796})

		admin.Post(repricePath, fields{"provider": "own-cluster", "reprice_only": "own_rate"}).Data()
		m.awaitRepricing()
		m.totalsAre("", fields{"estimated_cost_usd": 0.23796, "unpriced": 1.0})
	})
}

func TestAnOwnPriceDoesNotKeepTheListedMinimum(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, m team) {
		m.admin().Put(ratesPath, fields{"provider": "vercel", "usd_per_vcpu_hour": 0.1, "usd_per_gib_hour": 0.02, "billing_increment_ms": 1000}).Data()
		m.record(ran("vercel", "a", 10*time.Second, "size_class", "xs")...)
		m.shows("a", fields{"estimated_cost_usd": 0.000333333})
	})
}
