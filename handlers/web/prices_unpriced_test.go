package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"
)

func (m pricesTeam) unpricedItem() *goquery.Selection {
	return m.page("/settings/prices").Find("#unpriced li")
}

func TestAnUnpricedMachineSaysWhyAndCanBePricedAlone(t *testing.T) {
	for _, c := range []struct{ provider, machine, reason, listCost string }{
		{provider: "cloudflare", machine: `"size_class":"xl"`, reason: "lists no price for a machine of 8 vCPU, 16 GiB", listCost: "0.198"},
		{provider: "daytona", machine: `"size_class":"Large"`, reason: `"large" is not one of the standard sizes`, listCost: "0.1656"},
		{provider: "runloop", machine: "", reason: "Runloop has no default size", listCost: "0.3168"},
		{provider: "daytona", machine: `"gpu":1`, reason: "Its GPU was reported with no type", listCost: "0.1656"},
		{provider: "e2b", machine: `"vcpus":3,"memory_mib":1000,"gpu":"h100:2"`, reason: "no price for H100 GPUs on E2B", listCost: "0.1656"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			m := newPricesTeam(t)
			m.report(c.provider, "at list", `"size_class":"md"`, time.Hour)
			m.saveForm(m.rateForm(c.provider), "discount_percent", "50") // repricing "at list" by mistake would now halve it
			m.report(c.provider, "unpriced", c.machine, 30*time.Minute)
			require.Contains(t, shown(m.unpricedItem()), c.reason)

			history := m.followLink(m.unpricedItem(), "1 run").Find(`section[aria-label="History"] tbody`).Text()
			require.Contains(t, history, "unpriced")
			require.NotContains(t, history, "at list")

			m.saveForm(m.unpricedItem().Find("form"), "usd_per_hour", " $0.80 ")
			m.report(c.provider, "later", c.machine, time.Hour)
			require.Equal(t, map[string]string{"at list": c.listCost, "unpriced": "0.4", "later": "0.8"}, m.costs())
			require.Zero(t, m.unpricedItem().Length())
			require.InDelta(t, 50, m.savedRate()["discount_percent"], 0)
		})
	}
}

func TestARefusedMachinePriceIsMarkedOnItsOwnRow(t *testing.T) {
	m := newPricesTeam(t)
	m.report("runloop", "a", "", time.Hour)
	m.report("cloudflare", "b", `"size_class":"xl"`, time.Hour)

	for typed, cause := range map[string]string{"": "Is required", "0,8": "comma", "free": "Must be a number", "-1": "must be from 0"} {
		page := m.submitForm(m.unpricedItem().Last().Find("form"), "usd_per_hour", typed).Page(http.StatusUnprocessableEntity)
		marked := page.Find(`[aria-invalid="true"]`)
		require.Equal(t, 1, marked.Length())
		require.Equal(t, typed, marked.AttrOr("value", ""))
		require.Contains(t, marked.Closest("li").Text(), "Runloop")
		require.Contains(t, marked.Closest("li").Text(), cause)
	}
}

func TestAnUnknownGPULeadsToARateThatPricesOnlyUnpricedRuns(t *testing.T) {
	m := newPricesTeam(t)
	m.report("daytona", "cpu", `"size_class":"md"`, time.Hour)
	m.report("daytona", "gpu", `"size_class":"md","gpu":"nvidia l4"`, time.Hour)

	form := m.followLink(m.unpricedItem(), "Add a price for L4 GPUs").Find("#rate form")
	m.saveForm(form, "gpus", form.Find("#gpus").Text()+"1", "discount_percent", "50")
	require.Equal(t, map[string]string{"cpu": "0.1656", "gpu": "0.5828"}, m.costs())
}

func TestAMachineThatHasAPriceNowTakesOneButton(t *testing.T) {
	m := newPricesTeam(t)
	m.report("rack", "a", `"size_class":"md"`, time.Hour)
	form := m.followLink(m.unpricedItem(), "Add a rate for rack").Find("#rate form")
	m.saveForm(form, "usd_per_vcpu_hour", "0.02", "usd_per_gib_hour", "0.005", "reprice", "none")
	require.Equal(t, map[string]string{"a": "unpriced"}, m.costs())

	require.Contains(t, shown(m.unpricedItem()), "has one now")
	m.saveForm(m.unpricedItem().Find("form"))
	require.Equal(t, map[string]string{"a": "0.06"}, m.costs())
}

func TestANullMachinePriceIsNotFree(t *testing.T) {
	m := newPricesTeam(t)
	response := m.WithoutRequestValidation().Put(ratesAPI, `{"provider":"cloudflare","machine_prices":{"xl":null}}`)
	require.Contains(t, response.Refused(http.StatusBadRequest), `the price of "xl" must be from 0`)
}
