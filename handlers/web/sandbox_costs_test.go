package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"
)

const (
	managedPage = "/autopilot/sandboxes"
	historyPage = managedPage + "/history"
	whatIfPage  = managedPage + "/what-if"
)

// lifeEvent is an event of the API.
type lifeEvent map[string]any

// eventAt returns an md sandbox's event at a time in 2026, such as "11-20T09:00". more holds other fields' names and values, in pairs.
func eventAt(eventType, provider, id, at string, more ...any) lifeEvent {
	event := lifeEvent{"type": eventType, "provider": provider, "sandbox_id": id, "at": "2026-" + at + ":00Z"}
	if eventType == "started" {
		event["size_class"] = "md"
	}
	for i := 0; i < len(more); i += 2 {
		event[more[i].(string)] = more[i+1]
	}
	return event
}

// anHour returns the events of a run from 09:00 to 10:00 on a day such as "11-20". more goes on its start.
func anHour(provider, id, day string, more ...any) []lifeEvent {
	return []lifeEvent{eventAt("started", provider, id, day+"T09:00", more...), eventAt("stopped", provider, id, day+"T10:00")}
}

func (m sandboxTeam) ingest(events ...lifeEvent) {
	m.t.Helper()
	require.Empty(m.t, m.Post(sandboxesAPI+"/events", map[string]any{"events": events}).Data()["rejected"])
}

// linkTo returns the address of the first link in part that has exactly this text.
func (m sandboxTeam) linkTo(part *goquery.Selection, text string) string {
	m.t.Helper()
	link := part.Find("a").FilterFunction(func(_ int, a *goquery.Selection) bool { return shown(a) == text })
	require.Positive(m.t, link.Length(), "no link %q in: %s", text, shown(part))
	return withoutOrganization(link.AttrOr("href", ""))
}

var organizationParam = regexp.MustCompile(`([?&])org=[^&#]*&|[?&]org=[^&#]*`)

// withoutOrganization leaves the part of an address that differs from link to link. A browser test checks the rest.
func withoutOrganization(address string) string {
	return organizationParam.ReplaceAllString(address, "$1")
}

func (m sandboxTeam) followLink(part *goquery.Selection, text string) *goquery.Document {
	m.t.Helper()
	path, _, _ := strings.Cut(m.linkTo(part, text), "#")
	return m.page(path)
}

func tileFigure(page *goquery.Document, name string) string {
	return shown(page.Find("#tile-" + name + " [data-figure]"))
}

// cardRows returns the body rows of a card's table.
func cardRows(page *goquery.Document, title string) *goquery.Selection {
	return page.Find(`section[aria-label="` + title + `"] tbody tr`)
}

func caveatsOf(page *goquery.Document) *goquery.Selection {
	return page.Find(`[aria-label="Caveats"]`)
}

func TestTodayShowsWhatSandboxesFromLastNightAreBurning(t *testing.T) {
	m := newSandboxTeam(t)
	m.server.SetNow(time.Date(2026, time.November, 20, 7, 15, 0, 0, time.UTC))
	var events []lifeEvent
	for i := range 300 {
		events = append(events, eventAt("started", "modal", fmt.Sprint(i), "11-19T22:15", "size_class", "2xl"))
	}
	m.ingest(events...)

	// The address cannot ask for another basis, which the page's words would not fit.
	page := m.page(managedPage + "?range=today&basis=started")
	require.Equal(t, "$4,140.50", tileFigure(page, "estimated-cost"))
	require.Equal(t, "300", tileFigure(page, "running"))
	require.Contains(t, shown(page.Find("#tile-sandboxes")), "0 Started in the period; 300 runs, 300 carried in from earlier")
	require.Contains(t, shown(cardRows(page, "Cost by provider")), "300 carried in")
	require.Contains(t, shown(page.Find(".chart-cursor")), "$571.10", "the cost of one hour")

	exported := m.Get(m.linkTo(page.Selection, "Export CSV")).Body
	require.Equal(t, 301, strings.Count(exported, "\n"))
	first := cardRows(m.page(historyPage+"?range=today"), "History").First()
	require.Contains(t, shown(first), "$17.13")
	require.Contains(t, shown(first), "$13.80 in this period")
}

func TestARunOverAMonthsEndIsSplitBetweenTheMonths(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(eventAt("started", "daytona", "a", "10-31T23:00"), eventAt("stopped", "daytona", "a", "11-01T09:00"))

	require.Equal(t, "$0.1656", tileFigure(m.page(managedPage+"?range=last-month"), "estimated-cost"))
	require.Equal(t, "$1.49", tileFigure(m.page(managedPage+"?range=this-month"), "estimated-cost"))
}

func TestAnUnpricedCustomerIsNeverShownAsFree(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(anHour("daytona", "priced", "11-20", "metadata", map[string]string{"customer": "acme"})...)
	m.ingest(anHour("daytona", "gpu", "11-20", "gpu", 1, "metadata", map[string]string{"customer": "acme"})...)
	m.ingest(anHour("mystery", "unknown", "11-20", "metadata", map[string]string{"customer": "zenith"})...)

	page := m.page(managedPage + "?group_by=customer")
	require.Contains(t, shown(page.Find("#tile-estimated-cost")), "$0.1656 Accrued in the period, without 2 unpriced runs")
	for _, card := range []string{"Cost by provider", "Cost by tag"} {
		partly := cardRows(page, card).Eq(0)
		wholly := cardRows(page, card).Eq(1)
		require.Contains(t, shown(partly), "$0.17")
		require.Contains(t, shown(wholly), "Unpriced")
		require.NotContains(t, shown(wholly), "$")
		require.Equal(t, []string{"gpu"}, listedIDs(m.followLink(partly, "1 unpriced")))
		require.Equal(t, []string{"unknown"}, listedIDs(m.followLink(wholly, "1 unpriced")))
	}

	exported := m.Get(m.linkTo(page.Selection, "Export groups")).Body
	require.Regexp(t, `customer,zenith,1,3600,0?,1,0,1,0`, exported)
	onlyZenith := m.followLink(cardRows(page, "Cost by tag"), "zenith")
	require.Equal(t, "Unpriced", tileFigure(onlyZenith, "estimated-cost"))
	require.NotContains(t, shown(onlyZenith.Find("tfoot")), "$")
}

func TestEachCaveatLeadsToItsRuns(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(anHour("daytona", "plain", "11-20")...)
	require.Empty(t, shown(caveatsOf(m.page(managedPage))))

	m.ingest(anHour("mystery", "unknown", "11-20")...)
	m.ingest(anHour("e2b", "unsized", "11-20", "size_class", "")...)
	m.ingest(eventAt("started", "daytona", "forgotten", "11-17T09:00"))
	page := m.page(managedPage)
	for link, id := range map[string]string{"1 unpriced run": "unknown", "1 capped run": "forgotten", "1 run with no size": "unsized"} {
		require.Equal(t, []string{id}, listedIDs(m.followLink(caveatsOf(page), link)))
	}
	for link, id := range map[string]string{"1 capped": "forgotten", "1 at default size": "unsized"} {
		require.Equal(t, []string{id}, listedIDs(m.followLink(cardRows(page, "Cost by provider"), link)))
	}
	require.NotContains(t, shown(caveatsOf(page)), "Outside this period")
}

func TestASavingThatAssumesABusyCPUSaysUpTo(t *testing.T) {
	m := newSandboxTeam(t)
	m.Put(sandboxesAPI+"/autopilot/settings", `{"enabled":true}`).Data()
	routedHour := func(id, from string) {
		decision := m.Post(sandboxesAPI+"/route", map[string]any{"providers": []string{from, "daytona"}, "size_class": "md"}).Data()
		m.ingest(anHour("daytona", id, "11-20", "decision_id", decision["decision_id"])...)
	}

	routedHour("certain", "modal")
	require.Equal(t, "$0.07236", tileFigure(m.page(managedPage), "saved"))

	routedHour("assumed", "vercel")
	page := m.page(historyPage)
	require.Equal(t, "up to $0.2476", tileFigure(page, "saved"))
	require.Equal(t, "/settings/prices?edit=vercel#rate", m.linkTo(caveatsOf(page), "Vercel Sandbox"))
	assumed := page.Find(`tr:contains("assumed")`)
	require.Contains(t, shown(assumed), "would have cost up to $0.3408")
	require.Equal(t, "/settings/prices?edit=vercel#rate", m.linkTo(assumed, "Set CPU use"))
	require.NotContains(t, shown(page.Find(`tr:contains("certain")`)), "up to")
}

func TestTheTopTagsLoadAfterThePageOrWithoutJavaScript(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(anHour("daytona", "a", "11-20", "metadata", map[string]string{"customer": "acme"})...)

	page := m.page(managedPage + "?range=today")
	require.Zero(t, cardRows(page, "Cost by tag").Length())
	require.Contains(t, shown(cardRows(m.followLink(page.Selection, "Show the most expensive tags"), "Cost by tag")), "customer: acme")

	htmx := m.With("HX-Request", "true").With("HX-Target", "div#top-tags")
	fragment := htmx.Get(page.Find("#top-tags").AttrOr("hx-get", "")).Page(http.StatusOK)
	require.Zero(t, fragment.Find("h1").Length())
	require.Equal(t, managedPage+"?range=today&tag_key=customer&tag_value=acme", m.linkTo(fragment.Selection, "customer: acme"))
}

func TestThe51stCustomerIsFoundByPagingOrSearch(t *testing.T) {
	m := newSandboxTeam(t)
	var events []lifeEvent
	for i := 1; i <= 51; i++ {
		name := fmt.Sprintf("Customer-%02d", i)
		events = append(events, anHour("daytona", name, "11-20", "metadata", map[string]string{"customer": name})...)
	}
	m.ingest(events...)

	first := m.page(managedPage + "?group_by=customer")
	require.NotContains(t, first.Text(), "Customer-51")
	second := m.followLink(first.Selection, "Next page")
	found := m.page(managedPage + "?group_by=customer&group_search=+mer-51")
	for _, page := range []*goquery.Document{second, found} {
		rows := cardRows(page, "Cost by tag")
		require.Equal(t, []string{"Customer-51", "Other values", "Untagged"}, cellTexts(rows.Find("th")))
		require.Equal(t, []string{"$0.17", "$8.28", "$0.00"}, cellTexts(rows.Find("td:last-child")))
		require.Contains(t, shown(page.Find("tfoot").Last()), "$8.45")
	}

	require.NotContains(t, m.linkTo(second.Selection, "7 days"), "offset")
	require.Contains(t, m.followLink(second.Selection, "Previous page").Text(), "Customer-01")
	require.Contains(t, shown(m.page(managedPage+"?group_by=customer&group_search=nobody").Selection), "No customer in this period contains")
}

func cellTexts(cells *goquery.Selection) []string {
	return cells.Map(func(_ int, cell *goquery.Selection) string { return shown(cell) })
}

func TestAKeyLastUsedEarlyInThePeriodIsOfferedForGrouping(t *testing.T) {
	m := newSandboxTeam(t)
	m.ingest(anHour("daytona", "early", "10-23", "metadata", map[string]string{"project": "old"})...)
	for batch := range 3 {
		var events []lifeEvent
		for i := range 400 {
			events = append(events, anHour("daytona", fmt.Sprint(batch, "-", i), "11-20", "metadata", map[string]string{"customer": "acme"})...)
		}
		m.ingest(events...)
	}

	require.Equal(t, []string{"All tags", "customer", "project"}, cellTexts(m.page(managedPage).Find(`[aria-label="Group by"] a`)))
}
