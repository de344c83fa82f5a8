package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"
)

func (m pricesTeam) formWithButton(path, button string) *goquery.Selection {
	return m.page(path).Find(`main form:has(button:contains("` + button + `"))`)
}

func TestAMachinePriceDoesNotReplaceOneSetMeanwhile(t *testing.T) {
	m := newPricesTeam(t)
	m.report("cloudflare", "a", `"size_class":"xl"`, time.Hour)
	stale := m.unpricedItem().Find("form")
	m.saveForm(m.unpricedItem().Find("form"), "usd_per_hour", "0.8")

	require.Equal(t, http.StatusUnprocessableEntity, m.submitForm(stale, "usd_per_hour", "5").Status)
	require.Equal(t, map[string]any{"xl": 0.8}, m.savedRate()["machine_prices"])
}

func TestARateChangedMeanwhileIsShownAgainBeforeItIsRemoved(t *testing.T) {
	m := newPricesTeam(t)
	m.saveForm(m.rateForm("modal"), "discount_percent", "10")
	stale := m.formWithButton("/settings/prices/remove?provider=modal", "Remove rate")
	m.saveForm(m.rateForm("modal"), "discount_percent", "30")

	again := m.submitForm(stale, "reprice", "own_rate").Page(http.StatusUnprocessableEntity).Find("main form")
	require.Contains(t, shown(again), "Someone changed this rate")
	require.Contains(t, shown(again), "30% off")
	require.Equal(t, "own_rate", again.Find("[checked]").AttrOr("value", ""))
	require.InDelta(t, 30, m.savedRate()["discount_percent"], 0)

	m.saveForm(again)
	require.Empty(t, m.Get(ratesAPI).Data()["rates"])
}

func TestACorrectionDoesNotOverruleOneMadeMeanwhile(t *testing.T) {
	m := newPricesTeam(t)
	m.ingest(eventAt("started", "daytona", "forgotten", "11-16T00:00"))
	path, _ := m.openSandbox(historyPage)
	form := func(button string) *goquery.Selection { return m.formWithButton(path, button) }
	refused := func(stale *goquery.Selection, typed ...string) {
		t.Helper()
		before := shown(m.page(path).Find(`section[aria-label="Runs"]`))
		page := m.submitForm(stale, typed...).Page(http.StatusUnprocessableEntity)
		require.Contains(t, shown(page.Find(`main [role="alert"]`)), "Someone changed this sandbox")
		require.Equal(t, before, shown(m.page(path).Find(`section[aria-label="Runs"]`)))
	}

	end := form("End run")
	void := form("Yes, void it")
	m.saveForm(form("End run"), "run", "1", "at", "2026-11-16T05:00")
	refused(end, "run", "1", "at", "2026-11-16T02:00")
	refused(void)

	undo := form("Undo end")
	m.saveForm(form("Undo end"))
	m.saveForm(form("End run"), "run", "1", "at", "2026-11-16T07:00")
	refused(undo)

	m.saveForm(form("Yes, void it"))
	restore := form("Restore sandbox")
	m.saveForm(form("Undo end"))
	refused(restore)
}
