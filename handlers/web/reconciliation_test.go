package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/billing/bills"
	"autopilot/domain/ci/citest"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

const (
	reconciliationPage = "/autopilot/billing/reconciliation?month=2026-11"
	reconciliationAPI  = "/api/v1/tenant/bills/reconciliation?month=2026-11"
)

func (m sandboxTeam) wasBilled(lines ...bills.Line) {
	_, err := m.server.Bills.Import(m.t.Context(), m.server.Caller(apptest.Org, account.Owner), "bill.csv", func(yield func(bills.Line, error) bool) {
		for _, line := range lines {
			if !yield(line, nil) {
				return
			}
		}
	})
	require.NoError(m.t, err)
}

// reconciled returns the answer about the one provider that has a bill.
func (m sandboxTeam) reconciled() map[string]any {
	var answer struct{ Providers []map[string]any }
	m.Get(reconciliationAPI).Into(&answer)
	require.Len(m.t, answer.Providers, 1)
	return answer.Providers[0]
}

func billedDay(provider string, day int, dollars float64) bills.Line {
	amount := pricing.USD(dollars)
	return bills.Line{Kind: bills.Totals, Provider: provider, Day: time.Date(2026, time.November, day, 0, 0, 0, 0, time.UTC), Gross: amount, Billed: amount}
}

func billedMinutes(repository, workflow, sku string, minutes, price, billed float64) bills.Line {
	line := billedDay("github", 20, billed)
	line.Kind, line.Product, line.Repository, line.WorkflowPath, line.Item = bills.GitHubUsage, spend.CI, repository, workflow, sku
	line.Minutes, line.PricePerMinute, line.Gross = minutes, pricing.USD(price), pricing.USD(minutes*price)
	return line
}

func TestTheOfferedRateClosesTheGap(t *testing.T) {
	// An hour of Daytona's md lists at $0.1656. November has 10 hours of a run that began in October, and 20 on the 5th.
	for name, tt := range map[string]struct {
		factor float64
		offer  string
	}{
		"a discount":     {0.75, "A discount of 25% would close the gap on the 2 days"},
		"a higher price": {1.5, "A price of $0.0756 a vCPU-hour and $0.0243 a GiB-hour"},
	} {
		t.Run(name, func(t *testing.T) {
			dbtest.Each(t, func(t *testing.T, database *db.DB) {
				server := apptest.At(t, database, time.Date(2026, time.November, 20, 12, 0, 0, 0, time.UTC))
				m := pricesTeam{sandboxTeam{server.SignedIn(account.Owner), server, t}}
				m.Put(ratesAPI, `{"provider":"daytona","discount_percent":10}`).Data()
				m.Post(sandboxesAPI+"/events", `{"events":[
					{"type":"started","provider":"daytona","sandbox_id":"early","at":"2026-10-31T20:00:00Z","size_class":"md"},
					{"type":"stopped","provider":"daytona","sandbox_id":"early","at":"2026-11-01T10:00:00Z"}]}`).Data()
				m.ran("daytona", "05T01:00", 20*time.Hour)
				m.ran("e2b", "05T01:00", time.Hour)
				m.wasBilled(billedDay("daytona", 1, 1.656*tt.factor), billedDay("daytona", 5, 3.312*tt.factor))
				require.Subset(t, m.reconciled(), map[string]any{"product": "sandboxes", "estimated_usd": 4.4712})

				page := m.page(reconciliationPage)
				require.Contains(t, shown(page.Find("main")), tt.offer)
				require.Regexp(t, `Not checked.*E2B`, shown(page.Find("main")))
				for _, address := range attributes(page.Find(`main [data-cause] a`), "href") {
					require.Equal(t, 1, m.page(address).Find("main tbody tr").Length(), address)
				}
				require.NotContains(t, server.SignedIn(account.Member).Get(reconciliationPage).Page(http.StatusOK).Text(), "Review this rate")

				m.saveForm(m.followLink(page.Selection, "Review this rate").Find("#rate form"))
				m.costs()
				require.Subset(t, m.reconciled(), map[string]any{"difference_usd": 0.0, "offered_rate": nil})
				require.Contains(t, shown(m.page(reconciliationPage).Find("#conclusion")), "Every bill agrees")
			})
		})
	}
}

func TestGitHubsBillFollowsARenameAndOffersItsPrice(t *testing.T) {
	m := newCITeam(t)
	finish := func(run citest.Run, length time.Duration) {
		run.Path, run.Attempt = ciWorkflow, 1
		m.finish(run, "test", "ubuntu-24.04", length, "success")
	}
	finish(citest.Run{Repository: "acme/old", RepositoryID: 7, ID: 901}, 99*time.Minute+time.Second)
	finish(citest.Run{Repository: "acme/new", RepositoryID: 7, ID: 902}, 100*time.Minute)
	finish(citest.Run{Repository: "acme/oss", RepositoryID: 8, ID: 903, Public: true}, 50*time.Minute)
	m.wasBilled(
		billedMinutes("acme/old", ciWorkflow, "actions_linux", 100, 0.008, 0.3),
		billedMinutes("acme/new", ciWorkflow, "actions_linux", 100, 0.008, 0.8),
		billedMinutes("acme/oss", ciWorkflow, "actions_linux", 50, 0.008, 0),
	)
	part := func(cause string, dollars float64) any { return map[string]any{"cause": cause, "amount_usd": dollars} }
	require.Subset(t, m.reconciled(), map[string]any{
		"gross_usd": 2.0, "billed_usd": 1.1, "estimated_usd": 1.2, "difference_usd": -0.1, "parts": []any{part("discounts", -0.5), part("price", 0.4)},
	})

	forms := pricesTeam{m.sandboxTeam}
	runners := forms.followLink(m.page(reconciliationPage).Selection, "Review the price of ubuntu-24.04")
	forms.saveForm(runners.Find("#own-runners details form"))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Subset(c, m.reconciled(), map[string]any{"parts": []any{part("discounts", -0.5)}, "offered_runner_prices": []any{}})
	}, time.Minute, 10*time.Millisecond)
}

func TestALegacyReportHasNoBilledAmount(t *testing.T) {
	m := newSandboxTeam(t)
	line := billedMinutes("acme/api", "", "actions_linux", 100, 0.008, 0.8)
	line.BilledUnknown = true
	m.wasBilled(line)

	require.Subset(t, m.reconciled(), map[string]any{"gross_usd": 0.8, "billed_usd": nil, "difference_usd": nil})
	require.Contains(t, shown(m.page(reconciliationPage).Find("main")), "Not known")
	require.Contains(t, m.Get("/api/v1/tenant/bills/reconciliation?month=soon").Refused(http.StatusBadRequest), "month")
}

func TestGitHubsReportGivesAFirstEstimateUntilAJobArrives(t *testing.T) {
	m := newCITeam(t)
	require.NotContains(t, m.Get(ciAPI+"/opportunities").Data(), "first_estimate")
	require.Zero(t, m.page(ciOpportunities).Find("#first-estimate").Length())

	m.wasBilled(
		billedMinutes("acme/api", ciWorkflow, "actions_linux", 1000, 0.008, 8),
		billedMinutes("acme/big", "", "actions_linux_32_core", 100, 0.082, 4.1),
		billedMinutes("acme/oss", ciWorkflow, "actions_linux", 5000, 0.006, 0),
		billedMinutes("acme/api", "dynamic/dependabot/updates", "actions_linux", 100, 0.006, 0.6),
	)
	var answer struct {
		Estimate struct {
			Workflows []struct {
				Repository string
				Gross      pricing.Money `json:"gross_usd"`
				Saving     pricing.Money `json:"potential_saving_usd"`
			}
		} `json:"first_estimate"`
	}
	m.Get(ciAPI + "/opportunities").Into(&answer)
	// The cheapest minutes that fit are $0.00125 for 2 vCPUs, and $0.064 for 32 with 128 GiB. GitHub's $0.008 is $0.006 today.
	// Only half of the larger runner's minutes were billed.
	assert.Equal(t, "[{acme/api 8 4.75} {acme/big 8.2 0.9} {acme/oss 30 0} {acme/api 0.6 0}]", fmt.Sprint(answer.Estimate.Workflows))

	page := m.page(ciOpportunities)
	assert.Regexp(t, `first estimate.*Connect GitHub`, shown(page.Find("#first-estimate")))
	assert.Regexp(t, `acme/api › ci.yml.*Ubicloud.*\$8.00.*\$4.75.*nothing was billed`, shown(page.Find("#estimates")))
	assert.Equal(t, "2026-11-20", page.Find(`input[name="from"]`).AttrOr("value", ""))
	assert.Equal(t, 1, m.page(ciOpportunities+"?repository=acme/big").Find("#estimates tbody tr").Length())
	assert.Contains(t, m.page(ciOpportunities+"?from=2026-10-01&to=2026-10-31").Text(), "The report has no minutes here")

	m.finish(m.startRun("acme/api", ciWorkflow), "test", "ubuntu-24.04", time.Minute, "success")
	assert.NotContains(t, m.Get(ciAPI+"/opportunities").Data(), "first_estimate")
	assert.Zero(t, m.page(ciOpportunities).Find("#first-estimate").Length())
}
