package web_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

func TestThePricesPageWarnsOfFiguresOver90DaysOld(t *testing.T) {
	server := apptest.New(t)
	server.SetNow(time.Date(2026, time.April, 1, 23, 59, 0, 0, time.UTC)) // before any built-in figure
	_, err := server.Prices.Import(t.Context(), []byte(`{"version":1,
		"sandbox_providers":[
			{"name":"rack","display_name":"Rack","as_of":"2026-01-01","usd_per_vcpu_hour":1,"usd_per_gib_hour":0,"billing_increment_ms":1000},
			{"name":"shed","display_name":"Shed","usd_per_vcpu_hour":1,"usd_per_gib_hour":0,"billing_increment_ms":1000,
				"start_time_ms":500,"benchmark_as_of":"2026-01-01"}],
		"runner_providers":[
			{"name":"barn","display_name":"Barn","as_of":"2026-01-01","billing_increment_ms":1000,
				"runners":[{"label":"barn-2","os":"linux","arch":"x64","vcpus":2,"usd_per_minute":0.01}]},
			{"name":"ruin","as_of":"2025-01-01","billing_increment_ms":1000,
				"runners":[{"label":"ruin-2","os":"linux","arch":"x64","vcpus":2,"usd_per_minute":0.01,"retired":true}]}]}`))
	require.NoError(t, err)
	owner := server.SignedIn(account.Owner)
	member := server.SignedIn(account.Member)
	warning := func(client *apptest.Client) string {
		return shown(client.Get("/settings/prices").Page(http.StatusOK).Find("#old-prices"))
	}
	assert.Empty(t, warning(owner), "90 days are not over 90")

	server.SetNow(time.Date(2026, time.April, 2, 0, 0, 0, 0, time.UTC))
	for _, want := range []string{
		"Sandboxes: Rack (as of Jan 1, 2026).", "Runners: Barn (as of Jan 1, 2026).", "by autopilot prices import.",
		"success rates: Shed (as of Jan 1, 2026).", "autopilot prices import-benchmark",
	} {
		assert.Contains(t, warning(member), want)
	}

	owner.Put(ratesAPI, `{"provider":"rack","discount_percent":10}`).Data()
	assert.Contains(t, warning(owner), "Sandboxes: Rack", "a discount is taken off the old price")

	owner.Put(ratesAPI, `{"provider":"rack","as_of":"2025-12-01","usd_per_vcpu_hour":2,"usd_per_gib_hour":0,"billing_increment_ms":1000}`).Data()
	assert.NotContains(t, warning(owner), "Sandboxes: Rack")
	assert.Regexp(t, `Your rates: Rack \(as of Dec 1, 2025\).*Review Rack`, warning(owner))
	assert.Contains(t, warning(member), "An admin can check them")

	save := func(name, value string) {
		require.Equal(t, http.StatusSeeOther, owner.Post("/settings/prices/rate", url.Values{"provider": {"rack"}, name: {value}}).Status)
	}
	save("discount_percent", "5")
	assert.Contains(t, warning(owner), "Your rates: Rack", "saving another field confirms nothing")
	save("confirm_price", "true")
	assert.NotContains(t, warning(owner), "Rack")
}
