package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
)

func TestOnlyViewsOfAPeriodHaveTheDateRange(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(anHour("daytona", "a", "11-20")...)
	tabs := m.page(managedPage).Find(`nav[aria-label="Sandboxes"]`)
	require.Equal(t, []string{"Managed", "History", "What if", "Providers", "Settings", "Setup"}, cellTexts(tabs.Find("a")))

	for i, view := range cellTexts(tabs.Find("a")) {
		page := m.followLink(tabs, view)
		assert.Equal(t, view, shown(page.Find(".tabs [aria-current]")))
		assert.Equal(t, "Routing is off", shown(page.Find("#routing-status")))
		assert.Equal(t, i < 3, page.Find("#apply-range").Length() == 1, "the date range on %s", view)
		assert.Equal(t, i < 2, page.Find("#tile-saved").Length() == 1, "the tiles on %s", view)
	}
}

func TestAnOldWhatIfAddressLeadsToItsView(t *testing.T) {
	response := newSandboxTeam(t).Get(managedPage + "/settings?providers=modal,e2b&range=7d")
	require.Equal(t, http.StatusSeeOther, response.Status)
	require.Equal(t, whatIfPage+"?providers=modal%2Ce2b&range=7d", withoutOrganization(response.Header.Get("Location")))
}

func TestCostByTagShowsTenAndKeepsTheRestAndEachKeyOneClickAway(t *testing.T) {
	m := newSandboxTeam(t)
	for i := range 12 {
		m.ingest(anHour("daytona", fmt.Sprint(i), "11-20", "metadata", map[string]string{"agent": "coder", "run": fmt.Sprint(i)})...)
	}

	page := m.page(managedPage + "?by_tag=true")
	require.Equal(t, 10, page.Find(`#top-tags > div tbody tr`).Length())
	require.Equal(t, "Show 3 more tags", shown(page.Find("#top-tags summary")))
	require.Equal(t, 3, page.Find(`#top-tags details:not([open]) tbody tr`).Length())

	byAgent := m.followLink(page.Find(`[aria-label="Group by"]`), "agent")
	require.Equal(t, []string{"coder", "Untagged"}, cellTexts(cardRows(byAgent, "Cost by tag").Find("th")))
}

func TestAColumnOfMoneyHasOnePrecision(t *testing.T) {
	m := newPricesTeam(t)
	for provider, length := range map[string]time.Duration{"modal": 2 * time.Hour, "daytona": 10 * time.Minute, "e2b": time.Minute} {
		m.report(provider, provider, `"size_class":"md","metadata":{"run":"`+provider+`"}`, length)
	}

	want := []string{"$0.4759", "$0.0276", "$0.0028"}
	managed := m.page(managedPage + "?by_tag=true")
	assert.Equal(t, want, cellTexts(cardRows(managed, "Cost by provider").Find("td:last-child")))
	assert.Equal(t, want, cellTexts(cardRows(managed, "Cost by tag").Find("td:last-child")))
	assert.ElementsMatch(t, want, cellTexts(cardRows(m.page(historyPage), "History").Find("td:nth-child(5)")))

	m.saveForm(m.rateForm("rack"), "usd_per_vcpu_hour", "0.001", "usd_per_gib_hour", "0.0005")
	prices := cellTexts(cardRows(m.page("/settings/prices"), "Sandbox providers").Find(`td.num:contains("$")`))
	require.Contains(t, prices, "$0.001500")
	for _, price := range prices {
		assert.Regexp(t, `\$\d+\.\d{6}$`, price)
	}
}

func TestEveryCaveatIsASentence(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(anHour("vercel", "busy", "11-20")...)
	m.ingest(anHour("mystery", "old and unpriced", "09-01")...)
	m.ingest(eventAt("started", "daytona", "old and capped", "09-01T09:00"))

	caveats := cellTexts(caveatsOf(m.page(managedPage)).Find("li"))
	require.Len(t, caveats, 2)
	assert.Regexp(t, `fully busy CPU\. Set how busy yours is on .+ or .+\w\.$`, caveats[0])
	assert.Equal(t, "Outside this period: 1 capped run and 1 unpriced run.", caveats[1])
}

func TestAMemberIsOfferedNothingThatOnlyAnAdminCanDo(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(anHour("vercel", "busy", "11-20")...)
	m.ingest(anHour("mystery", "unpriced", "11-20")...)
	m.ingest(eventAt("started", "daytona", "forgotten", "11-16T09:00"))
	sandboxPage, _ := m.openSandbox(historyPage + "?provider=vercel")

	const adminsOnly = `main form[method="post"], main a[href*="edit="], main a[href*="run="]`
	member := m.server.SignedIn(account.Member)
	for _, path := range []string{
		managedPage, historyPage, sandboxPage, whatIfPage + "?providers=vercel,nobody", managedPage + "/settings", managedPage + "/setup",
		"/settings/prices", "/settings/prices?edit=vercel",
	} {
		assert.Positive(t, m.page(path).Find(adminsOnly).Length(), path)
		assert.Zero(t, member.Get(path).Page(http.StatusOK).Find(adminsOnly).Length(), path)
	}
	require.Equal(t, http.StatusForbidden, member.Post(managedPage+"/settings", url.Values{"enabled": {"true"}}).Status)
}
