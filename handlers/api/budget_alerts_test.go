package api_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/alertstore"
	"autopilot/domain/account"
	"autopilot/domain/alert"
)

// budgetWatch runs the monitor, and remembers which alerts it has seen.
type budgetWatch struct {
	budgetTeam
	seen map[string]bool
}

func watchBudgets(m budgetTeam) budgetWatch {
	return budgetWatch{budgetTeam: m, seen: map[string]bool{}}
}

// raised returns the budgets' new alerts, whether or not their period has ended. An exceeded budget's warning is left out.
func (w budgetWatch) raised() (alerts []alert.Alert) {
	w.t.Helper()
	require.NoError(w.t, w.BudgetMonitor.Run(w.t.Context()))
	all, err := alertstore.New(w.DB).Open(w.t.Context(), w.Caller(apptest.Org, account.Owner).Org.ID, noon.AddDate(-1, 0, 0))
	require.NoError(w.t, err)
	for _, a := range all {
		if !w.seen[a.ID] && (a.Type == alert.BudgetWarning || a.Type == alert.BudgetExceeded) {
			w.seen[a.ID] = true
			alerts = append(alerts, a)
		}
	}
	return alerts
}

// raisesOne requires one new alert that links to a page, and that the next check adds none.
func (w budgetWatch) raisesOne(want alert.Type, data map[string]any) alert.Alert {
	w.t.Helper()
	alerts := w.raised()
	require.Len(w.t, alerts, 1)
	require.Equal(w.t, want, alerts[0].Type)
	var got map[string]any
	require.NoError(w.t, json.Unmarshal(alerts[0].Data, &got))
	require.Subset(w.t, got, data)
	require.Equal(w.t, http.StatusOK, w.owner.Get(alerts[0].Path).Status)
	require.Empty(w.t, w.raised())
	return alerts[0]
}

func TestABudgetAlertsOnceForEachValueAndPeriod(t *testing.T) {
	onEachBudgetTeam(t, func(t *testing.T, m budgetTeam) {
		w := watchBudgets(m)
		m.setBudget("each", "tag_key", "customer", "limit_usd", 10)
		m.spends("a", 7, customer("acme")...)
		m.spends("untagged", 20)
		require.Empty(t, w.raised())

		m.spends("b", 1, customer("acme")...)
		warning := w.raisesOne(alert.BudgetWarning, map[string]any{"budget_name": "each", "tag_value": "acme", "spent_usd": 8.0, "limit_usd": 10.0})
		assert.Equal(t, "Budget “each” has passed 80% of its $10 limit for customer: acme", warning.Title)
		assert.Contains(t, warning.Text, "At the limit, new sandboxes will be refused.")
		m.spends("c", 1, customer("acme")...)
		require.Empty(t, w.raised())

		m.spends("d", 1, customer("acme")...)
		exceeded := w.raisesOne(alert.BudgetExceeded, map[string]any{"tag_value": "acme", "spent_usd": 10.0})
		assert.Equal(t, "Sandboxes tagged customer: acme have cost $10.00 on Nov 20, 2026, which is 100% of the limit. "+
			"Running sandboxes carry on, and new ones are refused until Nov 21, 2026, or until the limit is raised.", exceeded.Text)
		m.spends("e", 5, customer("acme")...)
		require.Empty(t, w.raised())

		m.spends("f", 9, customer("a&b <c>")...)
		other := w.raisesOne(alert.BudgetWarning, map[string]any{"tag_value": "a&b <c>", "spent_usd": 9.0})
		assert.Equal(t, "$9.00", m.owner.Get(other.Path).Page(http.StatusOK).Find("#tile-estimated-cost [data-figure]").Text())

		tomorrow := noon.Add(24 * time.Hour)
		m.SetNow(tomorrow)
		require.Empty(t, w.raised())
		m.record(started(flat, "g", tomorrow.Add(-80*time.Minute)).with(customer("acme")...), stopped(flat, "g", tomorrow))
		w.raisesOne(alert.BudgetWarning, map[string]any{"tag_value": "acme", "spent_usd": 8.0})
	})
}

func TestAJumpPastTheLimitRaisesBothAlertsAndTheWarningSaysSo(t *testing.T) {
	m := withBudgets(newTeam(t))
	m.setBudget("all", "limit_usd", 10)
	m.spends("a", 16)
	require.NoError(t, m.BudgetMonitor.Run(t.Context()))

	var listed struct {
		Data struct {
			Alerts []struct{ Type, Title string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(m.owner.Get("/api/v1/tenant/alerts").Body), &listed))
	titles := map[string]string{}
	for _, a := range listed.Data.Alerts {
		titles[a.Type] = a.Title
	}
	require.Equal(t, map[string]string{
		"budget.warning":  "Budget “all” has passed 80% and already reached its $10 limit",
		"budget.exceeded": "Budget “all” has reached its $10 limit",
	}, titles)
}

func TestTimeAloneRaisesABudgetsAlerts(t *testing.T) {
	m := withBudgets(newTeam(t))
	w := watchBudgets(m)
	m.setBudget("all", "product", "all", "limit_usd", 10, "action", "alert")
	m.record(started(flat, "running", noon))

	m.SetNow(noon.Add(79 * time.Minute))
	require.Empty(t, w.raised())
	m.SetNow(noon.Add(80 * time.Minute))
	w.raisesOne(alert.BudgetWarning, map[string]any{"tag_value": nil, "spent_usd": 8.0})
	m.SetNow(noon.Add(100 * time.Minute))
	exceeded := w.raisesOne(alert.BudgetExceeded, map[string]any{"spent_usd": 10.0})
	require.Contains(t, exceeded.Text, "nothing is refused")
	require.Equal(t, "/autopilot/budgets/budget?name=all", exceeded.Path)
}

func TestABudgetCrossedInItsPeriodsLastSecondsStillAlerts(t *testing.T) {
	m := withBudgets(newTeam(t))
	w := watchBudgets(m)
	midnight := noon.Add(12 * time.Hour)
	m.setBudget("daily", "limit_usd", 71.995)
	m.record(started(flat, "running", noon))

	m.SetNow(midnight.Add(-6 * time.Second))
	w.raisesOne(alert.BudgetWarning, map[string]any{"budget_name": "daily"})
	m.SetNow(midnight.Add(4 * time.Second))
	exceeded := w.raisesOne(alert.BudgetExceeded, map[string]any{"spent_usd": 72.0})
	require.Equal(t, "/autopilot/sandboxes?from=2026-11-20&to=2026-11-20", exceeded.Path)
}

func TestACIBudgetsAlertLeadsToItsRepository(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		m := withBudgets(team{s.Server, t, s.key})
		s.finish(s.newRun().job("test", hosted, 100*time.Minute))
		m.setBudget("builds", "product", "ci", "repository", "acme/api", "limit_usd", 0.1, "period", "month")

		exceeded := watchBudgets(m).raisesOne(alert.BudgetExceeded, map[string]any{"budget_name": "builds"})
		require.Contains(t, exceeded.Text, "Jobs keep running")
		require.Contains(t, exceeded.Path, "repository=acme%2Fapi")
	})
}
