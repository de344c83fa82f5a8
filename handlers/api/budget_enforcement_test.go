package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/budgetstore"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/budget"
	"autopilot/domain/pricing"
)

func TestOnlyABlockingBudgetChangesTheAnswer(t *testing.T) {
	m := withBudgets(newTeam(t))
	m.spends("big", 9)
	usual := m.key.Post(routePath, fields{"providers": []string{flat, "modal"}}).Data()

	m.setBudget("watch", "limit_usd", 1, "action", "alert")
	require.Equal(t, usual, m.key.Post(routePath, fields{"providers": []string{flat, "modal"}}).Data())

	m.setBudget("cap", "limit_usd", 1)
	refusal := m.key.Post(routePath, fields{"providers": []string{flat, "modal"}}).Data()
	require.Subset(t, refusal, fields{"reason": "budget_exceeded", "budget_name": "cap", "enforced_budget": true})
	for _, name := range []string{"decision_id", "provider", "order", "policy", "expected_run_seconds"} {
		require.Equal(t, usual[name], refusal[name], "an older client carries on")
	}
	require.False(t, m.rival().create().Enforced)
	m.eventually(func() bool { return m.budgets()["cap"].Refused == 1 })

	m.owner.Delete(budgetsPath + "?name=cap").Data()
	require.Empty(t, m.create().BudgetName)
	m.eventually(func() bool { return !m.create().Enforced })
}

func TestAReservationIsHeldUntilItsRunEndsFailsOrNeverStarts(t *testing.T) {
	onEachBudgetTeam(t, func(t *testing.T, m budgetTeam) {
		m.spends("earlier", 2)
		m.setBudget("cap", "limit_usd", 5)
		starts := m.admits()
		fails := m.admits()
		m.admits()
		m.refuses("cap")

		m.record(fields{"type": "failed", "provider": flat, "at": noon, "reservation_id": fails})
		m.admits()
		m.refuses("cap")

		m.record(started(flat, "run", noon).with("reservation_id", starts))
		m.refuses("cap")
		m.restarted().refuses("cap")

		// Two have lapsed. The run has cost $0.20, and holds $0.80.
		m.SetNow(noon.Add(2*time.Minute - time.Millisecond))
		m.refuses("cap")
		m.SetNow(noon.Add(2 * time.Minute))
		m.admits()
		m.admits()
		m.refuses("cap")
		require.Equal(t, pricing.USD(2.2), m.budgets()["cap"].Spent, "what is reserved is not spent")

		m.setBudget("cap", "limit_usd", 5.2)
		m.refuses("cap")
		m.record(stopped(flat, "run", noon.Add(2*time.Minute)))
		m.admits()
		m.refuses("cap")
	})
}

func TestFailuresOfOneInstantEachGiveTheirReservationBack(t *testing.T) {
	for _, class := range []string{"aborted", "capacity"} {
		t.Run(class, func(t *testing.T) {
			onEachBudgetTeam(t, func(_ *testing.T, m budgetTeam) {
				m.setBudget("cap", "max_running", 4)
				failure := fields{"type": "failed", "provider": flat, "at": noon, "decision_id": "same", "failure_class": class}
				var failures []fields
				for range 4 {
					failures = append(failures, failure.with("reservation_id", m.admits()))
				}
				m.refuses("cap")

				m.send(failures[:2])
				m.send(failures[2:3])
				m.restarted().send(failures[2:])
				for range 4 {
					m.admits()
				}
				m.refuses("cap")
			})
		})
	}
}

func TestMaxRunningCountsWhatRunsNowAndStopsNothing(t *testing.T) {
	onEachBudgetTeam(t, func(t *testing.T, m budgetTeam) {
		m.setBudget("three", "max_running", 3, "action", "stop")
		m.record(
			started(flat, "capped", ago(25*time.Hour)),
			started(flat, "expired", ago(time.Hour)).with("expires_at", ago(time.Minute)),
			started(flat, "paused", ago(time.Hour)), paused(flat, "paused", ago(time.Minute)),
			started(flat, "voided", ago(time.Hour)),
			started(flat, "expiring", ago(time.Hour)).with("expires_at", noon.Add(time.Minute)),
			started("homegrown", "unpriced", ago(time.Hour)),
		)
		m.refuses("three")
		m.owner.Post(voidPath, fields{"provider": flat, "sandbox_id": "voided"}).Data()
		reservation := m.admits("size_class", nil)
		m.refuses("three")

		m.record(started(flat, "new", noon).with("reservation_id", reservation))
		m.refuses("three")
		require.Equal(t, 3, m.budgets()["three"].Running)
		require.False(t, m.budgets()["three"].Exceeded)
		require.Empty(t, m.key.Get(stopsPath).Data()["sandboxes"])

		m.SetNow(noon.Add(time.Minute))
		m.admits()
	})
}

func TestEachValueHasItsOwnAllowanceUnlessABudgetNamesIt(t *testing.T) {
	onEachBudgetTeam(t, func(t *testing.T, m budgetTeam) {
		m.setBudget("each", "tag_key", "customer", "limit_usd", 3)
		m.setBudget("big", "tag_key", "customer", "tag_value", "big", "limit_usd", 9)
		m.setBudget("watched", "tag_key", "customer", "tag_value", "42", "limit_usd", 99, "action", "alert")
		m.setBudget("on modal", "tag_key", "customer", "tag_value", "42", "limit_usd", 99, "provider", "modal")
		m.spends("a", 3, customer(42)...)
		m.spends("b", 8, customer("big")...)
		m.spends("c", 1, customer("small")...)
		m.spends("d", 50)

		m.refuses("each", customer(42)...)
		m.admits(customer("small")...)
		m.admits(customer("big")...)
		m.refuses("big", customer("big")...)
		m.admits()

		each := m.budgets()["each"]
		require.Equal(t, pricing.USD(4), each.Spent)
		require.True(t, each.Exceeded)
		require.Len(t, each.Values, 2)
		require.Equal(t, []any{"42", true, "small", false}, []any{each.Values[0].TagValue, each.Values[0].Exceeded, each.Values[1].TagValue, each.Values[1].Exceeded})

		m.SetNow(noon.Add(12 * time.Hour))
		m.admits(customer(42)...)
	})
}

func TestABudgetOnOneProviderMovesACreateOnlyWhereRoutingCould(t *testing.T) {
	m := withBudgets(newTeam(t))
	m.record(ran("daytona", "big", 10*time.Hour)...)
	m.setBudget("daytona", "provider", "daytona", "limit_usd", 1)
	both := []string{"daytona", "modal"}

	m.refuses("daytona", "providers", both)
	fallback := m.create("providers", []string{"modal", "daytona"})
	require.Equal(t, []any{"modal", "", "daytona"}, []any{fallback.Provider, fallback.BudgetName, fallback.Candidates[1]["budget_name"]})

	m.configure(fields{"enabled": true, "policy": "cheapest"})
	m.refuses("daytona", "providers", both, "size_class", nil)
	m.refuses("daytona", "providers", []string{"daytona", "homegrown"})
	moved := m.create("providers", []string{"daytona", "homegrown", "modal"})
	require.Equal(t, []string{"modal", "homegrown", "daytona"}, moved.Order)
	require.Equal(t, "cheapest", moved.Reason)
	require.NotEmpty(t, moved.ReservationID)

	m.record(ran("modal", "moved", time.Hour, "decision_id", moved.ID)...)
	require.Negative(t, m.report("provider=modal").Totals.Saved, "the move cost money, and the report says so")
}

func TestStopsListsWhatRunsUnderAnExceededStopBudget(t *testing.T) {
	onEachBudgetTeam(t, func(t *testing.T, m budgetTeam) {
		require.Equal(t, []any{}, m.key.Get(stopsPath).Data()["sandboxes"])
		m.setBudget("each", "tag_key", "customer", "limit_usd", 10, "action", "stop")
		m.setBudget("only blocks", "limit_usd", 1)
		m.spends("over", 3, customer("loop")...)
		m.record(
			started(flat, "runaway", ago(time.Hour)).with(customer("loop")...),
			started(flat, "expired", ago(time.Hour)).with(customer("loop")...).with("expires_at", ago(time.Hour-time.Second)),
			started(flat, "fine", ago(time.Hour)).with(customer("calm")...),
			started(flat, "untagged", ago(9*time.Hour)),
		)
		require.Empty(t, m.key.Get(stopsPath).Data()["sandboxes"])

		m.SetNow(noon.Add(10 * time.Minute))
		want := []any{map[string]any{"provider": flat, "sandbox_id": "runaway", "budget_name": "each"}}
		require.Equal(t, want, m.key.Get(stopsPath).Data()["sandboxes"])
		require.Empty(t, m.rival().key.Get(stopsPath).Data()["sandboxes"])
	})
}

func TestRefusalsAreKeptUntilNoPeriodCanShowThem(t *testing.T) {
	onEachBudgetTeam(t, func(t *testing.T, m budgetTeam) {
		first := time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
		store := budgetstore.New(m.DB)
		orgID := m.Caller(apptest.Org, account.Owner).Org.ID
		m.setBudget("cap", "period", "month", "limit_usd", 1)
		require.NoError(t, store.AddRefusals(t.Context(), map[budget.Refusal]int64{
			{OrgID: orgID, BudgetKey: "cap", StartsAt: first.AddDate(0, 0, -2)}: 10,
			{OrgID: orgID, BudgetKey: "cap", StartsAt: first}:                   1,
		}))

		m.SetNow(first.AddDate(0, 1, 0).Add(-time.Millisecond))
		require.NoError(t, m.Budgets.PruneRefusals(t.Context()))
		require.Equal(t, 1, m.budgets()["cap"].Refused)
		kept, err := store.Refusals(t.Context(), orgID, domain.Period{From: first.AddDate(-1, 0, 0), To: m.Now()})
		require.NoError(t, err)
		require.Equal(t, map[string]int64{"cap": 1}, kept)
	})
}

func TestAMangledReservationLosesNoEvent(t *testing.T) {
	m := withBudgets(newTeam(t))
	r := m.send([]fields{started(flat, "a", noon).with("reservation_id", "undefined"), started(flat, "b", noon).with("reservation_id", "")})
	require.Equal(t, 2, r.Accepted)
	require.Len(t, r.Warnings, 1)
	require.Equal(t, "reservation_id", r.Warnings[0].Field)
}

func TestABudgetAddedLaterCountsWhatIsAlreadyReservedAndRunning(t *testing.T) {
	onEachBudgetTeam(t, func(_ *testing.T, m budgetTeam) {
		m.setBudget("all", "max_running", 4)
		m.admits(customer("acme")...)
		m.record(started(flat, "a", noon).with(customer("acme")...).with("reservation_id", m.admits(customer("acme")...)))

		m.setBudget("each", "tag_key", "customer", "max_running", 3, "period", "week")
		m.admits(customer("acme")...)
		m.refuses("each", customer("acme")...)
		m.admits()
		m.refuses("all")

		m.owner.Delete(budgetsPath + "?name=all").Data()
		m.admits()
		m.record(stopped(flat, "a", noon))
		m.admits(customer("acme")...)
		m.refuses("each", customer("acme")...)
	})
}
