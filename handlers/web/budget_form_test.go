package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
)

func budgetForm(page *goquery.Document) *goquery.Selection {
	return page.Find(`form[action^="/autopilot/budgets/"]`)
}

func (m budgetTeam) submit(form *goquery.Selection, typed ...string) apptest.Response {
	return pricesTeam(m).submitForm(form, typed...)
}

func valueIn(page *goquery.Document, name string) string {
	return page.Find("input#"+name+", select#"+name+" [selected]").AttrOr("value", "")
}

func invalidFields(page *goquery.Document) []string {
	return attributes(page.Find(`[aria-invalid="true"]`), "name")
}

func TestSetABudgetOpensFilledInAndPreviewSavesNothing(t *testing.T) {
	m := newBudgetTeam(t)
	m.spendsTen("acme", "09-30", "10-05", "10-05", "10-06", "11-20")
	m.spendsTen("globex", "10-05")

	page := m.open(m.page("/autopilot/sandboxes?by_tag=true").Find(`a[aria-label="Set a budget for customer: acme"]`))
	for name, want := range map[string]string{"name": "acme", "tag_key": "customer", "tag_value": "acme", "period": "month", "limit_usd": "38"} {
		assert.Equal(t, want, valueIn(page, name), name)
	}
	require.Equal(t, "$38 a month would never have been reached. The highest was 78.9% of it.", shown(page.Find("#preview-result")))
	require.Equal(t, []string{"customer"}, attributes(page.Find("#tag-keys option"), "value"))
	require.Equal(t, "Modal", page.Find("#provider [value=modal]").Text())

	page = m.submit(budgetForm(page), "name", "Mine", "limit_usd", " $12 ", "period", "day", "action", "block", "preview", "true").Page(http.StatusOK)
	require.Equal(t, "$12 a day would have been reached once. $8.00 of $40.00 was spent beyond it, which is about what it would have held back.",
		shown(page.Find("#preview-result")))
	require.Empty(t, listedBudgets(m.page(budgetsPage)))

	require.Equal(t, http.StatusSeeOther, m.submit(budgetForm(page)).Status)
	require.Subset(t, m.stored("Mine"), map[string]any{"limit_usd": 12.0, "period": "day", "action": "block", "tag_value": "acme"})
}

func TestSetABudgetKeepsTheFiltersInEffect(t *testing.T) {
	m := newBudgetTeam(t)
	m.spendsTen("acme", "11-20")

	filtered := m.page("/autopilot/sandboxes/history?provider=flat&tag_key=customer&tag_value=acme")
	page := m.followLink(filtered.Selection, "Set a budget")
	require.Equal(t, []string{"flat", "acme"}, []string{valueIn(page, "provider"), valueIn(page, "tag_value")})

	page = m.followLink(m.page("/autopilot/sandboxes?group_by=customer").Selection, "Set a budget for each")
	require.Equal(t, []string{"Each customer", "customer", ""}, []string{valueIn(page, "name"), valueIn(page, "tag_key"), valueIn(page, "tag_value")})
}

func TestSetABudgetOnARepositoryOrARunnerProvider(t *testing.T) {
	ci := newCITeam(t)
	ci.finish(ci.startRun("acme/api", "ci.yml"), "test", "ubuntu-24.04", 100*time.Minute, "success")
	m := budgetTeam{ci.sandboxTeam}
	overview := m.page("/autopilot/ci")

	page := m.open(overview.Find("#by-provider a.row-action"))
	require.Equal(t, []string{"ci", "github"}, []string{valueIn(page, "product"), valueIn(page, "provider")})

	require.Equal(t, http.StatusSeeOther, m.submit(budgetForm(m.open(overview.Find("#by-repository a.row-action")))).Status)
	page = m.budgetPage("acme/api")
	jobs := m.followLink(page.Selection, "See the CI jobs")
	require.Equal(t, tileFigure(overview, "estimated-cost"), tileFigure(page, "spent"))
	require.Equal(t, tileFigure(jobs, "estimated-cost"), tileFigure(page, "spent"))
	require.Equal(t, "acme/api 2", valueIn(m.followLink(jobs.Selection, "Set a budget"), "name"))
}

func TestABadBudgetFormMarksEveryFieldAndKeepsWhatWasTyped(t *testing.T) {
	m := newBudgetTeam(t)
	form := budgetForm(m.page(budgetsPage + "/new"))
	page := m.submit(form, "name", " ", "tag_value", "acme", "limit_usd", "1,000", "max_running", "0").Page(http.StatusUnprocessableEntity)
	require.Equal(t, []string{"name", "tag_key", "limit_usd", "max_running"}, invalidFields(page))
	require.Equal(t, 4, page.Find("[role=alert] li").Length())
	require.Equal(t, "1,000", valueIn(page, "limit_usd"))
	require.Empty(t, listedBudgets(m.page(budgetsPage)))

	require.Equal(t, []string{"period"}, invalidFields(m.Get(budgetsPage+"/new?period=year").Page(http.StatusUnprocessableEntity)))
}

func TestAddingNeverReplacesABudget(t *testing.T) {
	m := newBudgetTeam(t)
	m.setBudget("Main", "limit_usd", 5)
	page := m.submit(budgetForm(m.page(budgetsPage+"/new")), "name", " main ", "limit_usd", "9").Page(http.StatusUnprocessableEntity)
	require.Equal(t, []string{"name"}, invalidFields(page))
	require.Equal(t, "Main", m.followLink(page.Selection, "Main").Find("h1").Text())
	require.Equal(t, 5.0, m.stored("Main")["limit_usd"])
}

func TestAnOlderBudgetPageUndoesNobodysChange(t *testing.T) {
	m := newBudgetTeam(t)
	m.setBudget("Main", "limit_usd", 5)
	older := m.budgetPage("Main")
	form := budgetForm(m.followLink(older.Selection, "Edit"))
	require.Zero(t, form.Find("[name=name]").Length())
	m.server.SetNow(m.server.Now().Add(time.Minute))
	m.setBudget("Main", "limit_usd", 7.125)

	require.Equal(t, http.StatusConflict, m.submit(older.Find(`form[action*="/remove"]`)).Status)
	require.Equal(t, []string{"limit_usd"}, invalidFields(m.submit(form, "limit_usd", "9").Page(http.StatusUnprocessableEntity)))

	m.server.SetNow(m.server.Now().Add(time.Minute))
	previewed := m.submit(form, "action", "block", "preview", "true").Page(http.StatusOK)
	require.Equal(t, "alert", m.stored("Main")["action"])
	require.Equal(t, http.StatusSeeOther, m.submit(budgetForm(previewed)).Status)
	require.Equal(t, []string{
		"Main | At the limit: Alert → Refuse",
		"Main | Limit: $5 → $7.125",
		"Main Added | Product: Sandboxes | Period: Month | Limit: $5 | At the limit: Alert",
	}, m.recentChanges(budgetsPage))

	m.Delete(budgetsAPI + "?name=Main").Data()
	page := m.submit(form, "limit_usd", "11").Page(http.StatusUnprocessableEntity)
	require.Contains(t, page.Text(), "Someone removed this budget")
	require.Empty(t, listedBudgets(m.page(budgetsPage)))
	require.Equal(t, http.StatusSeeOther, m.submit(budgetForm(page)).Status)
	require.Equal(t, 11.0, m.stored("Main")["limit_usd"])
}
