package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/budgetstore"
	"autopilot/domain/account"
	"autopilot/domain/budget"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

const (
	budgetsAPI  = "/api/v1/tenant/budgets"
	budgetsPage = "/autopilot/budgets"

	flatRate = `{"provider":"flat","usd_per_vcpu_hour":5,"usd_per_gib_hour":0,"billing_increment_ms":1000}`
)

// budgetTeam pays $10 an hour for an md sandbox on flat.
type budgetTeam struct {
	sandboxTeam
}

func newBudgetTeam(t *testing.T) budgetTeam {
	m := budgetTeam{newSandboxTeam(t)}
	m.Put(ratesAPI, flatRate).Data()
	return m
}

// spendsTen records $10 for a customer on each day, such as "11-20".
func (m budgetTeam) spendsTen(customer string, days ...string) {
	for i, day := range days {
		m.ingest(anHour("flat", fmt.Sprintf("%.20x %s %d", customer, day, i), day, "metadata", map[string]string{"customer": customer})...)
	}
}

// setBudget saves a monthly budget, with more names and values in pairs.
func (m budgetTeam) setBudget(name string, more ...any) {
	body := map[string]any{"name": name, "period": "month"}
	for pair := range slices.Chunk(more, 2) {
		body[pair[0].(string)] = pair[1]
	}
	m.Put(budgetsAPI, body).Data()
}

func (m budgetTeam) budgetPage(name string) *goquery.Document {
	return m.page(budgetsPage + "/budget?name=" + url.QueryEscape(name))
}

func (m budgetTeam) stored(name string) map[string]any {
	var list struct{ Budgets []map[string]any }
	m.Get(budgetsAPI + "?name=" + url.QueryEscape(name)).Into(&list)
	require.Len(m.t, list.Budgets, 1)
	return list.Budgets[0]
}

func (m budgetTeam) open(link *goquery.Selection) *goquery.Document {
	m.t.Helper()
	require.Equal(m.t, 1, link.Length(), "links found")
	return m.page(link.AttrOr("href", ""))
}

func listedBudgets(page *goquery.Document) []string {
	return attributes(page.Find("[data-budget]"), "data-budget")
}

func TestTheBudgetsPageConcludesAndPutsTheFullestFirst(t *testing.T) {
	m := newBudgetTeam(t)
	require.Contains(t, m.page(budgetsPage).Text(), "No budgets yet")

	m.spendsTen("acme", "11-01", "11-02", "11-03")
	m.spendsTen("globex", "11-04")
	m.ingest(eventAt("started", "homegrown", "unpriced", "11-20T11:00"))
	m.setBudget("a roomy one", "limit_usd", 4000.5, "max_running", 5)
	m.setBudget("each", "tag_key", "customer", "limit_usd", 25, "action", "block", "max_running", 3)
	m.setBudget("nearly", "provider", "flat", "limit_usd", 50)
	m.setBudget("builds", "product", "ci", "provider", "github", "limit_usd", 5, "action", "block")

	page := m.page(budgetsPage)
	require.Equal(t, "1 budget has reached its limit. 1 budget is past 80% of its limit.", shown(page.Find("#conclusion")))
	require.Equal(t, []string{"each", "nearly", "a roomy one", "builds"}, listedBudgets(page))
	for name, texts := range map[string][]string{
		"each":        {"Sandboxes of each customer", "1 of 2 at limit", "$30.00 of $25 this month for acme", "120%", "0 of 3", "Refuses"},
		"nearly":      {"Near limit", "$40.00 of $50"},
		"a roomy one": {"Within limit", "$40.00 of $4,000.50", "1 unpriced run", "1 of 5", "The maximum of running sandboxes has no effect"},
		"builds":      {"CI jobs on GitHub", "Alerts", "Refusing and stopping have no effect"},
	} {
		for _, text := range texts {
			assert.Contains(t, shown(page.Find(`[data-budget="`+name+`"]`).Parent()), text)
		}
	}
	require.Equal(t, []string{"builds"}, listedBudgets(m.page(budgetsPage+"?search=+GITHUB+")))
	require.Contains(t, m.page(budgetsPage+"?search=nothing").Text(), "No budget found")
}

// addBudgets stores a budget for each of so many customers, more quickly than the API would.
func addBudgets(t testing.TB, server *apptest.Server, count int) {
	org := server.Caller(apptest.Org, account.Owner).Org
	require.NoError(t, budgetstore.New(server.DB).Update(t.Context(), org.ID, func(tx budget.Tx) error {
		for i := range count {
			name := fmt.Sprintf("c%05d", i)
			b := budget.Budget{
				Name: name, Product: spend.Sandboxes, TagKey: "customer", TagValue: name, Period: budget.Month, Limit: pricing.USD(50), Action: budget.Alert,
			}
			if err := tx.Save(t.Context(), b); err != nil {
				return err
			}
		}
		return nil
	}))
}

func TestBudgetsArePagedWithinASearch(t *testing.T) {
	m := newBudgetTeam(t)
	addBudgets(t, m.server, 130)
	m.spendsTen("c00120", "11-20")

	first := m.page(budgetsPage + "?search=c001")
	second := m.open(first.Find("a[rel=next]"))
	require.Len(t, listedBudgets(first), 25)
	require.Equal(t, "c00120", listedBudgets(first)[0])
	require.Contains(t, shown(first.Find("[data-budget]").First()), "$10.00 of $50")
	require.Equal(t, []string{"c00125", "c00126", "c00127", "c00128", "c00129"}, listedBudgets(second))
	require.Zero(t, second.Find("a[rel=next]").Length())
	for _, cursor := range []string{"-1", "x", "999"} {
		assert.Equal(t, listedBudgets(first), listedBudgets(m.page(budgetsPage+"?search=c001&cursor="+cursor)))
	}
}

func BenchmarkBudgetsPageOfTenThousand(b *testing.B) {
	server := apptest.New(b)
	owner := server.SignedIn(account.Owner)
	addBudgets(b, server, 10_000)
	for batch := range 100 {
		var events []lifeEvent
		for i := range 100 {
			name := fmt.Sprintf("c%05d", batch*100+i)
			events = append(events, eventAt("started", "modal", name, "", "at", time.Now().Add(-time.Hour), "metadata", map[string]string{"customer": name}))
		}
		require.Empty(b, owner.Post(sandboxesAPI+"/events", map[string]any{"events": events}).Data()["rejected"])
	}

	var response apptest.Response
	for b.Loop() {
		response = owner.Get(budgetsPage)
	}
	require.Equal(b, http.StatusOK, response.Status)
	b.ReportMetric(float64(len(response.Body)), "bytes/page")
}

func TestABudgetsPageLeadsToItsRowsAndListsWhatMustStop(t *testing.T) {
	m := newBudgetTeam(t)
	m.setBudget("each", "tag_key", "customer", "period", "day", "limit_usd", 15, "action", "stop")
	m.spendsTen("acme", "11-19", "11-20")
	m.spendsTen("globex", "11-20")
	m.ingest(eventAt("started", "flat", "runaway", "11-20T11:00", "metadata", map[string]string{"customer": "acme"}))

	page := m.budgetPage("EACH")
	require.Contains(t, shown(page.Find("#conclusion")), "The customer “acme” has reached its limit today. Clients are asked to stop")
	require.Equal(t, "$30.00", tileFigure(page, "spent"))
	require.Contains(t, page.Text(), "honors the answer")
	require.Equal(t, []string{"runaway"}, textsOf(cardRows(page, "Sandboxes to stop").Find("a")))
	require.Contains(t, m.followLink(page.Selection, "runaway").Find("h1, h2").Text(), "runaway")
	require.Equal(t, "$20.00", tileFigure(m.followLink(cardRows(page, "Most expensive values"), "acme"), "estimated-cost"))
	require.Equal(t, []string{"runaway"}, listedIDs(m.open(page.Find("#tile-running"))))

	form := budgetForm(m.open(page.Find(`a[aria-label="Give it its own limit: acme"]`)))
	require.Equal(t, http.StatusSeeOther, m.submit(form).Status)
	require.Equal(t, 25.0, m.stored("acme")["limit_usd"])
	require.Equal(t, "This budget has $5.00 left today.", shown(m.budgetPage("acme").Find("#conclusion strong")))
	require.NotContains(t, cardRows(m.budgetPage("each"), "Most expensive values").Text(), "acme")
}

func TestMembersSeeBudgetsButNoWayToChangeThem(t *testing.T) {
	m := newBudgetTeam(t)
	m.setBudget("each", "tag_key", "customer", "limit_usd", 5, "action", "stop")
	m.spendsTen("acme", "11-20")
	member := m.server.SignedIn(account.Member)

	for _, path := range []string{
		budgetsPage, budgetsPage + "/budget?name=each", "/autopilot/sandboxes?by_tag=true&provider=flat", "/autopilot/sandboxes?group_by=customer",
	} {
		const ways = `a[href*="/budgets/new"], a[href*="/edit"], form[action*="/budgets/"]`
		page := member.Get(path).Page(http.StatusOK)
		assert.Contains(t, page.Text(), "acme", path)
		assert.NotContains(t, page.Text(), "Sandboxes to stop", path)
		assert.Zero(t, page.Find(ways).Length(), path)
		assert.Positive(t, m.page(path).Find(ways).Length(), path)
	}
	for _, path := range []string{"/new", "/budget/edit?name=each"} {
		assert.Equal(t, http.StatusForbidden, member.Get(budgetsPage+path).Status, path)
	}
	for _, path := range []string{"/new", "/budget/edit?name=each", "/budget/remove"} {
		assert.Equal(t, http.StatusForbidden, member.Post(budgetsPage+path, url.Values{"name": {"each"}}).Status, path)
	}
	require.Equal(t, http.StatusNotFound, m.server.SignedInTo("Rival", account.Owner).Get(budgetsPage+"/budget?name=each").Status)
}

func TestUntidyNamesAndTagsStayTextAndSurviveInLinks(t *testing.T) {
	m := newBudgetTeam(t)
	values := []string{`<b id="x">a&b=c</b>`, "50% + ../#top?", "日本語 'quoted'", "two\nlines", strings.Repeat("é", 100)}
	for _, value := range values {
		m.spendsTen(value, "11-20")
	}

	links := cardRows(m.page("/autopilot/sandboxes?group_by=customer"), "Cost by tag").Find("a.row-action")
	require.Equal(t, len(values), links.Length())
	for _, link := range links.EachIter() {
		response := m.submit(budgetForm(m.open(link)))
		require.Equal(t, http.StatusSeeOther, response.Status, response.Body)
	}

	list := m.page(budgetsPage)
	var covered []string
	for _, meter := range list.Find("[data-budget]").EachIter() {
		name := meter.AttrOr("data-budget", "")
		page := m.open(meter.Find("a"))
		assert.Equal(t, name, page.Find("h1").Text())
		assert.Zero(t, page.Find("b#x").Length())
		assert.Equal(t, "$10.00", tileFigure(m.followLink(page.Selection, "See the sandboxes"), "estimated-cost"), name)
		require.Equal(t, http.StatusSeeOther, m.submit(budgetForm(m.followLink(page.Selection, "Edit"))).Status)
		covered = append(covered, m.stored(name)["tag_value"].(string))
		require.Equal(t, http.StatusSeeOther, m.submit(page.Find(`form[action*="/remove"]`)).Status)
	}
	require.ElementsMatch(t, values, covered)
	require.Zero(t, list.Find("b#x").Length())
	require.Empty(t, listedBudgets(m.page(budgetsPage)))
}

func TestARowOfOneCustomerSaysWhichFiguresAreEveryones(t *testing.T) {
	m := newBudgetTeam(t)
	m.spendsTen("acme", "11-01")
	m.ingest(eventAt("started", "homegrown", "unpriced", "11-20T11:00", "metadata", map[string]string{"customer": "globex"}))
	m.setBudget("each", "tag_key", "customer", "limit_usd", 25)
	require.Contains(t, shown(m.page(budgetsPage).Find(`[data-budget="each"]`)), "for acme 1 unpriced run in all")
}

func TestRefusalsOfACustomerWithNoRunsAreNotShownAsAnothers(t *testing.T) {
	m := newBudgetTeam(t)
	m.spendsTen("acme", "11-20")
	m.setBudget("each", "tag_key", "customer", "max_running", 1, "action", "block")
	for range 2 {
		m.Post(sandboxesAPI+"/route", `{"providers":["flat"],"size_class":"md","metadata":{"customer":"globex"}}`).Data()
	}

	require.NoError(t, m.server.Enforcer.SaveRefusals(t.Context()))
	require.Contains(t, shown(m.page(budgetsPage).Find(`[data-budget="each"] + dl`)), "1 in all")
}

func TestABudgetsRunningTileLeadsToTheRunsThatItCounts(t *testing.T) {
	m := newBudgetTeam(t)
	m.setBudget("all", "period", "month", "limit_usd", 1000)
	m.ingest(eventAt("started", "flat", "capped", "11-10T11:00"), eventAt("started", "flat", "live", "11-20T11:00"))

	page := m.budgetPage("all")
	require.Equal(t, "1", tileFigure(page, "running"))
	require.Equal(t, []string{"live"}, listedIDs(m.open(page.Find("#tile-running"))))
}
