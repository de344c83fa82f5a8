package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app"
	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/handlers"
)

func TestANegotiatedPriceKeepsTheProvidersBillingStep(t *testing.T) {
	m := newSandboxTeam(t)
	form := url.Values{"provider": {" Vercel sandbox "}, "usd_per_vcpu_hour": {"$0.30"}, "usd_per_gib_hour": {"0"}}
	require.Equal(t, http.StatusSeeOther, m.Post("/settings/prices/own", form).Status)
	m.ran("vercel", "20T09:00", time.Second)
	require.Equal(t, "$0.01", m.page("/autopilot/sandboxes").Find("#tile-estimated-cost [data-figure]").Text(), "a whole minute")

	form.Set("billing_increment_ms", "6000")
	form.Set("minimum_billed_ms", "0")
	m.Post("/settings/prices/own", form)
	m.ran("vercel", "20T10:00", time.Second)
	require.Equal(t, "$0.011", m.page("/autopilot/sandboxes").Find("#tile-estimated-cost [data-figure]").Text())

	m.Post("/settings/prices/remove", url.Values{"provider": {"vercel"}})
	require.NotContains(t, m.page("/settings/prices").Text(), "Own price")
}

func TestARefusedPriceKeepsWhatWasTypedAndMarksEveryBadField(t *testing.T) {
	m := newSandboxTeam(t)
	form := url.Values{"provider": {""}, "usd_per_vcpu_hour": {"0,04"}, "usd_per_gib_hour": {"-1"}, "default_vcpus": {"2"}, "reprice_since": {"soon"}}
	page := m.Post("/settings/prices/own", form).Page(http.StatusUnprocessableEntity)

	var marked []string
	for _, field := range page.Find(`[aria-invalid="true"]`).EachIter() {
		name := field.AttrOr("name", "")
		require.Equal(t, form.Get(name), field.AttrOr("value", ""))
		marked = append(marked, name)
	}
	require.Equal(t, []string{"provider", "reprice_since", "usd_per_vcpu_hour", "usd_per_gib_hour", "default_vcpus", "default_memory_mib"}, marked)
	require.Contains(t, page.Find("#own-usd_per_vcpu_hour-problem").Text(), "comma")
	require.Empty(t, m.Get(sandboxesAPI + "/autopilot/rates").Data()["rates"])
}

func TestThePricesPageFollowsARepricingToItsEnd(t *testing.T) {
	// No background work runs until Start, so the repricing waits to be looked at.
	product, err := app.New(t.Context(), dbtest.SQLite(t), time.Now)
	require.NoError(t, err)
	defer product.Close()
	handler, err := product.Handler(t.Context(), handlers.Config{})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	defer server.Close()
	user := account.NewUser{Email: "owner@example.com", Password: apptest.Password, Org: apptest.Org}
	_, err = product.Accounts.Operator.AddUser(t.Context(), user, string(account.Owner))
	require.NoError(t, err)
	owner := apptest.NewClient(t, server.URL).SignIn(user.Email, user.Password)

	owner.Post("/settings/prices/discount", url.Values{"provider": {"modal"}, "discount_percent": {"20"}, "reprice_since": {"2025-03-01"}})
	progress := owner.Get("/settings/prices").Page(http.StatusOK).Find("[hx-trigger]")
	require.Contains(t, shown(progress), "Repricing Modal since Mar 1, 2025: 0% of the period is done.")

	product.Start()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Contains(c, owner.Get(progress.AttrOr("hx-get", "")).Body, "Repricing has finished.")
	}, time.Minute, 10*time.Millisecond)
}
