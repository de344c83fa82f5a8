package demo_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/cmd/autopilot/demo"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/billing/reconcile"
	"autopilot/domain/billing/statements"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
	"autopilot/views/audittext"
)

func TestTheDemoOnTheFirstOfAMonth(t *testing.T) {
	t.Parallel()
	end := time.Date(2027, time.February, 1, 3, 20, 0, 0, time.UTC)
	server := apptest.New(t)
	server.SetNow(end)
	owner := server.Caller(apptest.Org, account.Owner)
	require.NoError(t, demo.Fill(t.Context(), server.DB, owner, end))

	keys, err := server.Accounts.Keys.List(t.Context(), owner)
	require.NoError(t, err)
	require.True(t, slices.ContainsFunc(keys, account.Key.IsPersonal))
	require.True(t, slices.ContainsFunc(keys, func(key account.Key) bool { return key.ExpiresAt.After(end) }))

	summary, err := server.Overview.Summary(t.Context(), owner)
	require.NoError(t, err)
	require.Equal(t, spend.All, summary.Comparable())
	require.InDelta(t, 35_000, summary.LastMonth.Cost().Dollars(), 10_000)
	require.InDelta(t, 35_000, summary.Forecast().Dollars(), 10_000)

	runaway := demo.PlantedRunaway(end)
	status, err := server.Budgets.Status(t.Context(), owner, runaway.Budget)
	require.NoError(t, err)
	require.Equal(t, 1, status.ExceededValues)
	require.Positive(t, status.Refused)
	caught := status.Values[0]
	require.Equal(t, runaway.Tag.Value, caught.Value)
	require.Zero(t, caught.Running)
	require.Less(t, caught.Cost, status.Limit+20*pricing.Dollar)

	january, err := server.Statements.Sheets(t.Context(), owner, statements.Query{Month: "2027-01", GroupBy: "customer"})
	require.NoError(t, err)
	require.Len(t, january, 1)
	require.Negative(t, january[0].Sum().Adjustments)

	bills, err := server.Reconciliation.Month(t.Context(), owner, "2027-01")
	require.NoError(t, err)
	require.Len(t, bills.Providers, 5)
	discounted := bills.Providers[slices.IndexFunc(bills.Providers, func(c reconcile.Comparison) bool { return c.Provider == "namespace" })]
	require.InDelta(t, 0.85, discounted.Billed.Dollars()/discounted.Estimated.Dollars(), 0.001)
	require.Nil(t, discounted.Rate, "January's last sandboxes are still running, so its estimate is not final")

	lastDays := domain.PeriodQuery{From: "2027-01-31", To: "2027-02-01"}
	decisions, _, err := server.CI.Reports.Decisions(t.Context(), owner, reports.DecisionQuery{Period: lastDays})
	require.NoError(t, err)
	require.Subset(t, domain.Map(decisions, func(d routing.Decision) routing.Reason { return d.Jobs[0].Reason }),
		[]routing.Reason{routing.ReasonObserveOnly, routing.ReasonRescued})

	open, err := server.Alerts.Open(t.Context(), owner)
	require.NoError(t, err)
	require.Contains(t, domain.Map(open, func(a alert.Alert) alert.Type { return a.Type }), alert.BudgetExceeded)

	log, err := server.Audit.Search(t.Context(), owner, auditlog.Request{}, audittext.Wording{}, "", domain.MaxLimit)
	require.NoError(t, err)
	require.Subset(t, domain.Map(log.Entries, func(e auditlog.Entry) audit.Area { return e.Area }),
		[]audit.Area{audit.Sandboxes, audit.Corrections, audit.CI, audit.Budgets, audit.Billing, audit.SignIns})
	require.False(t, log.Entries[0].At.After(end))
}
