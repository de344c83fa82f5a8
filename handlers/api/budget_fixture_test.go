package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/pricing"
)

const (
	budgetsPath = "/api/v1/tenant/budgets"
	stopsPath   = "/api/v1/tenant/sandboxes/stops"

	// flat is a provider on which an md sandbox costs $6 an hour, so that a create is expected to cost $1.
	flat = "flat"
)

// budgetTeam is a team that pays flat's rate.
type budgetTeam struct {
	team
	owner *apptest.Client
}

func withBudgets(m team) budgetTeam {
	b := budgetTeam{team: m, owner: m.admin()}
	b.owner.Put(ratesPath, fields{"provider": flat, "usd_per_vcpu_hour": 3, "usd_per_gib_hour": 0, "billing_increment_ms": 1000}).Data()
	return b
}

func onEachBudgetTeam(t *testing.T, test func(t *testing.T, m budgetTeam)) {
	onEachDatabase(t, func(t *testing.T, m team) { test(t, withBudgets(m)) })
}

// setBudget saves a blocking budget for a day, with more names and values in pairs.
func (m budgetTeam) setBudget(name string, more ...any) {
	m.t.Helper()
	m.owner.Put(budgetsPath, fields{"name": name, "period": "day", "action": "block"}.with(more...)).Data()
}

type budgetUsage struct {
	TagValue          string        `json:"tag_value"`
	Spent             pricing.Money `json:"spent_usd"`
	Forecast          pricing.Money `json:"forecast_usd"`
	Running, Unpriced int
	Exceeded          bool
}

type budgetStatus struct {
	budgetUsage
	Name        string
	PeriodStart string `json:"period_start"`
	Refused     int
	Values      []budgetUsage
}

func (m budgetTeam) budgets() map[string]budgetStatus {
	m.t.Helper()
	var list struct{ Budgets []budgetStatus }
	m.key.Get(budgetsPath).Into(&list)
	byName := map[string]budgetStatus{}
	for _, status := range list.Budgets {
		byName[status.Name] = status
	}
	return byName
}

type admission struct {
	sandboxDecision
	Enforced      bool   `json:"enforced_budget"`
	BudgetName    string `json:"budget_name"`
	ReservationID string `json:"reservation_id"`
}

// create asks for an md sandbox on flat, with more names and values in pairs.
func (m team) create(more ...any) (answer admission) {
	m.t.Helper()
	m.key.Post(routePath, fields{"providers": []string{flat}, "size_class": "md"}.with(more...)).Into(&answer)
	return answer
}

// admits returns the reservation of a create that must be admitted.
func (m team) admits(more ...any) string {
	m.t.Helper()
	answer := m.create(more...)
	require.Empty(m.t, answer.BudgetName)
	require.True(m.t, answer.Enforced)
	require.NotEmpty(m.t, answer.ReservationID)
	return answer.ReservationID
}

func (m team) refuses(budget string, more ...any) {
	m.t.Helper()
	answer := m.create(more...)
	require.Equal(m.t, budget, answer.BudgetName)
	require.Equal(m.t, "budget_exceeded", answer.Reason)
	require.True(m.t, answer.Enforced)
	require.Empty(m.t, answer.ReservationID)
}

// spends records a finished sandbox that cost so many dollars.
func (m team) spends(id string, dollars int, more ...any) {
	m.t.Helper()
	m.record(ran(flat, id, time.Duration(dollars)*10*time.Minute, more...)...)
}

func customer(name any) []any {
	return []any{"metadata", fields{"customer": name}}
}
