package api_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/pricing"
)

func TestABadBudgetNamesItsFieldAndChangesNothing(t *testing.T) {
	m := withBudgets(newTeam(t))
	good := fields{"name": "daily", "period": "day", "limit_usd": 50}
	m.owner.Put(budgetsPath, good).Data()
	before := m.key.Get(budgetsPath).Body

	for _, bad := range []struct {
		field string
		body  fields
	}{
		{"name", good.with("name", " ")},
		{"name", good.with("name", strings.Repeat("n", 101))},
		{"product", good.with("product", "gpus")},
		{"period", good.with("period", "year")},
		{"period", good.with("period", nil)},
		{"action", good.with("action", "kill")},
		{"limit_usd", good.with("limit_usd", nil)},
		{"limit_usd", good.with("limit_usd", 0)},
		{"limit_usd", good.with("limit_usd", -5)},
		{"limit_usd", good.with("limit_usd", 1e300)},
		{"limit_usd", good.with("limit_usd", "$50")},
		{"max_running", good.with("max_running", 0)},
		{"max_running", good.with("max_running", 2.5)},
		{"max_running", good.with("product", "ci", "max_running", 2)},
		{"tag_key", good.with("tag_value", "acme")},
		{"tag_key", good.with("product", "ci", "tag_key", "customer")},
		{"tag_value", good.with("tag_key", "customer", "tag_value", []string{"acme"})},
		{"repository", good.with("repository", "acme/api")},
		{"repository", good.with("product", "ci", "repository", "api")},
		{"repository", good.with("product", "all", "repository", "acme/api", "tag_key", "customer")},
		{"limit", good.with("limit", 5)},
	} {
		assert.Contains(t, m.owner.Put(budgetsPath, bad.body).Refused(http.StatusBadRequest), bad.field+":", bad.body)
	}
	require.Contains(t, m.owner.Delete(budgetsPath).Refused(http.StatusBadRequest), "name")
	require.Contains(t, m.owner.Delete(budgetsPath+"?name=dayly").Refused(http.StatusNotFound), "dayly")
	require.Equal(t, before, m.key.Get(budgetsPath).Body)
}

func TestABudgetIsReadAsPeopleTypeItAndReplacedByName(t *testing.T) {
	onEachBudgetTeam(t, func(t *testing.T, m budgetTeam) {
		saved := m.owner.Put(budgetsPath, fields{
			"name": " Big customer ", "product": "ALL ", "provider": " Modal", "tag_key": " customer ", "tag_value": 42, "period": "Week", "limit_usd": 5,
		}).Data()
		require.Equal(t, map[string]any{
			"name": "Big customer", "product": "all", "provider": "modal", "tag_key": "customer", "tag_value": "42", "period": "week",
			"limit_usd": 5.0, "action": "alert",
		}, saved)

		m.setBudget("big CUSTOMER", "product", "ci", "repository", "https://github.com/Acme/API.git", "limit_usd", 9)
		require.Len(t, m.budgets(), 1)
		require.Contains(t, m.key.Get(budgetsPath+"?name=Big+Customer").Body, `"repository":"acme/api"`)
		require.NotContains(t, m.rival().key.Get(budgetsPath).Body, "acme/api")

		m.owner.Delete(budgetsPath + "?name=" + url.QueryEscape(" BIG customer")).Data()
		require.Empty(t, m.budgets())
	})
}

func TestABudgetCountsWhatAccruedInItsPeriodInTheOrganizationsZone(t *testing.T) {
	onEachBudgetTeam(t, func(t *testing.T, m budgetTeam) {
		m.owner.Post("/settings/organization", url.Values{"name": {"Acme"}, "time_zone": {"Asia/Kolkata"}})
		midnight := noon.Add(-17*time.Hour - 30*time.Minute)
		m.record(
			started(flat, "overnight", midnight.Add(-time.Hour)), stopped(flat, "overnight", midnight.Add(2*time.Hour)),
			started(flat, "running", ago(time.Hour)).with("expires_at", noon.Add(5*time.Hour)),
			started(flat, "expired", ago(time.Hour)).with("expires_at", ago(50*time.Minute)),
			started("homegrown", "unpriced", ago(time.Hour)),
		)
		m.setBudget("day", "limit_usd", 19, "action", "alert")
		m.setBudget("week", "limit_usd", 26, "action", "alert", "period", "week")
		m.setBudget("elsewhere", "limit_usd", 1, "provider", "modal", "period", "month")

		budgets := m.budgets()
		require.Equal(t, "2026-11-20T00:00:00+05:30", budgets["day"].PeriodStart)
		require.Equal(t, "2026-11-16T00:00:00+05:30", budgets["week"].PeriodStart)
		for name, want := range map[string]budgetUsage{
			"day":       {Spent: pricing.USD(19), Running: 2, Unpriced: 1, Exceeded: true},
			"week":      {Spent: pricing.USD(25), Running: 2, Unpriced: 1},
			"elsewhere": {},
		} {
			want.Forecast = budgets[name].Forecast
			assert.Equal(t, want, budgets[name].budgetUsage, name)
		}
		require.InDelta(t, 19+25*6.5/18.5, budgets["day"].Forecast.Dollars(), 0.01, "$25 in the 18.5 hours since the first run")
	})
}

func TestABudgetOverBothProductsAddsThemAndHoldsBackNoJob(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		m := withBudgets(team{s.Server, t, s.key})
		s.finish(s.newRun().job("test", hosted, 100*time.Minute))
		m.spends("one", 1)
		m.setBudget("all", "product", "all", "limit_usd", 1.5, "period", "month")
		m.setBudget("repository", "product", "ci", "repository", "acme/api", "limit_usd", 0.1, "action", "stop")
		m.setBudget("other repository", "product", "all", "repository", "acme/web", "limit_usd", 0.1)

		budgets := m.budgets()
		require.Equal(t, pricing.USD(1.6), budgets["all"].Spent)
		require.Equal(t, pricing.USD(0.6), budgets["repository"].Spent)
		require.Zero(t, budgets["other repository"].Spent)
		m.refuses("all", "providers", []string{"homegrown"})
		require.Equal(t, hosted, s.route().Runner)
	})
}

func TestAPreviewReplaysLastMonthAndSavesNothing(t *testing.T) {
	onEachBudgetTeam(t, func(t *testing.T, m budgetTeam) {
		const day = 24 * time.Hour
		for id, run := range map[string]struct {
			customer string
			start    time.Time
			length   time.Duration
		}{
			"over":    {"acme", ago(30 * day), 2 * time.Hour},
			"near":    {"acme", ago(3 * day), 90 * time.Minute},
			"under":   {"globex", ago(3 * day), time.Hour},
			"too old": {"acme", ago(60 * day), 9 * time.Hour},
		} {
			m.record(started(flat, id, run.start).with(customer(run.customer)...), stopped(flat, id, run.start.Add(run.length)))
		}

		preview := m.key.Post(budgetsPath+"/preview", fields{"tag_key": "customer", "period": "day", "limit_usd": 10}).Data()
		require.Subset(t, preview, fields{"from": "2026-10-01T00:00:00Z", "spent_usd": 27.0, "used": 3.0, "warned": 2.0, "exceeded": 1.0, "over_usd": 2.0})
		require.Equal(t, map[string]any{"period_start": "2026-10-21T00:00:00Z", "tag_value": "acme", "spent_usd": 12.0}, preview["highest"].([]any)[0])
		require.Subset(t, m.key.Post(budgetsPath+"/preview", fields{"period": "month"}).Data(), fields{"used": 2.0, "exceeded": 0.0})
		require.Empty(t, m.budgets())
	})
}

func TestAForecastIncludesValuesThatHaveNotSpentYetToday(t *testing.T) {
	m := withBudgets(newTeam(t))
	m.record(started(flat, "old", ago(48*time.Hour)), stopped(flat, "old", ago(47*time.Hour)))
	m.record(started(flat, "evening", ago(16*time.Hour)).with(customer("acme")...), stopped(flat, "evening", ago(14*time.Hour)))
	m.setBudget("each", "tag_key", "customer", "limit_usd", 50, "action", "alert")

	each := m.budgets()["each"]
	require.Zero(t, each.Spent)
	require.Equal(t, pricing.USD(6), each.Forecast, "$12 in the last 24 hours, and 12 to go")
}

func TestABudgetCoversTheTagAndTheProviderThatWereMeant(t *testing.T) {
	m := withBudgets(newTeam(t))
	m.spends("a", 2, customer("acme ")...)
	m.setBudget("spaced", "tag_key", "customer", "tag_value", "acme ", "limit_usd", 1)
	m.refuses("spaced", customer("acme ")...)
	m.admits(customer("acme")...)
	require.Equal(t, pricing.USD(2), m.budgets()["spaced"].Forecast, "nothing more can be spent")

	for shown, provider := range map[string]string{"Vercel Sandbox": "vercel", "GitHub-hosted": "github", "Homegrown": "homegrown"} {
		require.Equal(t, provider, m.owner.Put(budgetsPath, fields{"name": "p", "provider": shown, "period": "day", "limit_usd": 1}).Data()["provider"])
	}

	unread := m.key.WithoutRequestValidation().Post(routePath, fields{"providers": []string{flat}, "metadata": "customer=acme"}).Data()
	require.Equal(t, "was dropped: it must be an object", unread["metadata_warning"])
}
