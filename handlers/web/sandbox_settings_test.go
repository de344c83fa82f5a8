package web_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatIfStartsFromTheLastListAndShowsTheSavingWhileRoutingIsOff(t *testing.T) {
	m := newSandboxTeam(t)
	m.ran("modal", "20T09:00", time.Hour)
	m.Post(sandboxesAPI+"/route", `{"providers":["modal","daytona"]}`).Data()

	page := m.page(whatIfPage)
	require.Equal(t, "modal, daytona", page.Find("#providers").AttrOr("value", ""))
	require.Contains(t, scenarioText(page.Selection, "Cheapest"), "$0.0724 less (30.4%)")
	require.Equal(t, "Cheapest would have saved $0.0724. Choose it in Settings", shown(page.Find("#conclusion")))
	require.Contains(t, m.page(whatIfPage+"?providers=Modal+northflank").Text(), "$0.17 less")

	refused := m.Get(whatIfPage + "?providers=+").Page(http.StatusUnprocessableEntity)
	require.Equal(t, "true", refused.Find("#providers").AttrOr("aria-invalid", ""))
}

func (m pricesTeam) whatIf(providers string) *goquery.Selection {
	return m.page(whatIfPage + "?providers=" + url.QueryEscape(providers)).Find(`section[aria-label="What if"]`)
}

func scenarioText(whatIf *goquery.Selection, label string) string {
	return shown(whatIf.Find(`tr:contains("` + label + `")`))
}

func TestWhatIfCoversTheSameRunsOnBothSides(t *testing.T) {
	m := newPricesTeam(t)
	m.report("modal", "both", `"size_class":"md"`, time.Hour)
	m.report("modal", "too large for cloudflare", `"size_class":"2xl"`, 2*time.Hour)
	m.report("mystery", "unpriced", `"size_class":"md"`, time.Hour)
	m.report("modal", "unsized", "", time.Hour)
	m.Put(ratesAPI, `{"provider":"cloudflare","cpu_busy_percent":50}`).Data()

	whatIf := m.whatIf("cloudflare")
	require.Contains(t, scenarioText(whatIf, "As they ran"), "$0.24")
	require.Contains(t, scenarioText(whatIf, "Routing off"), "$0.13")
	require.Contains(t, scenarioText(whatIf, "Routing off"), "$0.11 less (47%)")
	for _, text := range []string{"3 runs are left out", "1 with no price where they ran", "1 with no price on the first", "1 that came with no known size"} {
		assert.Contains(t, shown(whatIf.Find("#left-out")), text)
	}
}

func TestWhatIfNamesAnUnknownProviderAndNeverShowsItAsFree(t *testing.T) {
	m := newPricesTeam(t)
	m.report("modal", "a", `"size_class":"md"`, time.Hour)

	whatIf := m.whatIf("modal, daytonna")
	require.Contains(t, shown(whatIf), "There are no prices for “daytonna”")
	require.Contains(t, scenarioText(whatIf, "Cheapest"), "the same")

	whatIf = m.whatIf("modl")
	require.Contains(t, shown(whatIf), "1 run is left out. Nothing remains to compare.")
	require.NotContains(t, shown(whatIf), "$")
}

func TestWhatIfNamesTheProvidersInUseThatItsListLacks(t *testing.T) {
	m := newPricesTeam(t)
	m.report("modal", "a", `"size_class":"md"`, time.Hour)
	m.report("northflank", "b", `"size_class":"md"`, time.Hour)
	m.report("mystery", "unpriced", `"size_class":"md"`, time.Hour)

	note := m.whatIf("Modal, daytona").Find("#unlisted")
	require.Contains(t, shown(note), "also used Northflank, which")
	wider := m.page(note.Find("a").AttrOr("href", ""))
	require.Equal(t, "modal, daytona, northflank", wider.Find("#providers").AttrOr("value", ""))
	require.Zero(t, wider.Find("#unlisted").Length())
}

func TestWhatIfKeepsANameWithASpaceWhole(t *testing.T) {
	m := newPricesTeam(t)
	m.report("modal", "a", `"size_class":"md"`, time.Hour)
	m.saveForm(m.rateForm("my rack"), "usd_per_vcpu_hour", "0.02", "usd_per_gib_hour", "0.005")

	whatIf := m.whatIf("My Rack, Vercel Sandbox")
	require.Equal(t, "my rack, vercel", whatIf.Find("#providers").AttrOr("value", ""))
	require.Contains(t, scenarioText(whatIf, "Routing off"), "$0.06")
	require.NotContains(t, shown(whatIf), "no prices for")
}

func TestWhatIfOffersOnlySizesThatAProviderCanCreate(t *testing.T) {
	m := newPricesTeam(t)
	m.report("modal", "a", `"size_class":"xl"`, time.Hour)

	cheapest := scenarioText(m.whatIf("modal, daytona"), "Cheapest")
	require.Contains(t, cheapest, "the same")
	require.NotContains(t, cheapest, "Daytona")
	require.Contains(t, shown(m.whatIf("daytona")), "1 of a size that none of these providers can create")
}

func TestWhatIfSaysUpToWhileItAssumesAFullyBusyCPU(t *testing.T) {
	m := newPricesTeam(t)
	m.report("vercel", "a", `"size_class":"md"`, time.Hour)
	whatIf := m.whatIf("daytona")
	require.Contains(t, scenarioText(whatIf, "Cheapest"), "up to $0.18 less")
	require.Equal(t, "These providers would have saved up to $0.18 even with routing off.", shown(whatIf.Find("#conclusion")))

	form := m.followLink(whatIf, "Set how busy your CPU is on Vercel").Find("#rate form")
	m.saveForm(form, "cpu_busy_percent", "25", "reprice", "all", "reprice_since", "2026-11-01")
	require.Equal(t, map[string]string{"a": "0.1488"}, m.costs())

	whatIf = m.whatIf("vercel, daytona")
	require.Contains(t, scenarioText(whatIf, "Cheapest"), "the same")
	require.NotContains(t, shown(whatIf), "up to")
}

func TestWhatIfCountsARunThatBeganBeforeThePeriod(t *testing.T) {
	m := newPricesTeam(t)
	m.ran("modal", "19T23:00", 2*time.Hour)

	whatIf := m.page(whatIfPage + "?range=today&basis=accrued&providers=daytona").Find(`section[aria-label="What if"]`)
	require.Equal(t, "1 run", whatIf.Find("th").First().Text())
	require.Contains(t, scenarioText(whatIf, "Routing off"), "$0.17")
}
