package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/domain/ci/routing"
)

const (
	overviewPage  = "/autopilot/overview"
	wholeOverview = overviewPage + "?whole=true"
)

// newOverviewTeam pays $6 an hour for an md sandbox on the provider flat.
func newOverviewTeam(t *testing.T) sandboxTeam {
	m := newSandboxTeam(t)
	m.Put(sandboxesAPI+"/autopilot/rates", `{"provider":"flat","usd_per_vcpu_hour":3,"usd_per_gib_hour":0,"billing_increment_ms":1}`).Data()
	return m
}

// ranFlat reports a sandbox that started at a time in 2026, such as "10-01T09:00".
func (m sandboxTeam) ranFlat(started string, hours time.Duration) {
	at, err := time.Parse("2006-01-02T15:04", "2026-"+started)
	require.NoError(m.t, err)
	m.Post(sandboxesAPI+"/events", fmt.Sprintf(`{"events":[
		{"type":"started","provider":"flat","sandbox_id":%[1]q,"at":%[2]q,"size_class":"md"},
		{"type":"stopped","provider":"flat","sandbox_id":%[1]q,"at":%[3]q}]}`,
		started, at.Format(time.RFC3339), at.Add(hours*time.Hour).Format(time.RFC3339))).Data()
}

// ranCIJob reports a job of 5 hours on 19 November, which on ubuntu-24.04 costs $1.80.
func (m sandboxTeam) ranCIJob(id int64, file, label string) {
	at := time.Date(2026, time.November, 19, 1, int(id), 0, 0, time.UTC)
	job := routing.JobEvent{
		ID: id, Attempt: 1, Name: "test", WorkflowName: file, Labels: []string{label}, RunnerName: "runner",
		Stage: routing.Completed, Conclusion: "success", Created: at, Started: at, Completed: at.Add(5 * time.Hour),
	}
	for _, event := range []routing.Event{{Run: &routing.RunEvent{WorkflowPath: ".github/workflows/" + file}}, {Job: &job}} {
		event.Repository = "acme/api"
		event.Private = new(true)
		event.RunID = id
		_, err := m.server.CI.Routing.Record(m.t.Context(), m.server.Caller(apptest.Org, account.Owner).Org.ID, event)
		require.NoError(m.t, err)
	}
}

func actionsOn(page *goquery.Document) []string {
	return attributes(page.Find("[data-action]"), "data-action")
}

// requireLinksWork follows every link of a page to another.
func (m sandboxTeam) requireLinksWork(page *goquery.Document) {
	for _, address := range attributes(page.Find(`main a[href^="/"]`), "href") {
		require.Equal(m.t, http.StatusOK, m.Get(address).Status, address)
	}
}

func TestANewOrganizationLandsOnFirstSteps(t *testing.T) {
	m := newSandboxTeam(t)
	require.Contains(t, m.Get("/").Header.Get("Location"), overviewPage)
	page := m.page(overviewPage)
	require.Contains(t, shown(page.Find("main")), "First steps")
	require.NotContains(t, shown(page.Find("main")), "$")
	m.requireLinksWork(page)
	require.NotContains(t, m.server.SignedIn(account.Member).Get(overviewPage).Body, "Set a budget")
}

func TestTheMonthIsComparedWithTheSameStretchOfTheLast(t *testing.T) {
	m := newOverviewTeam(t)
	m.ranFlat("10-20T11:00", 10) // one hour of it is before noon on the 20th
	m.ranFlat("11-02T09:00", 8)
	m.ranFlat("11-19T09:00", 7)
	page := m.page(overviewPage)
	require.Equal(t, "November has cost $90.00 so far, and is heading for about $153.", shown(page.Find("#headline")))
	require.Equal(t, "There is no whole month to compare it with yet.", shown(page.Find("#comparison")))
	require.NotContains(t, shown(page.Find("#tile-this-month")), "↑")

	m.ranFlat("10-01T09:00", 9)
	page = m.page(overviewPage)
	require.Equal(t, "Spend so far is 50% more than by this point in October.", shown(page.Find("#comparison")))
	require.Contains(t, shown(page.Find("#tile-forecast")), "October cost $114")
	sameStretch := page.Find("#by-product td a").Eq(1).AttrOr("href", "")
	require.Contains(t, shown(m.page(sameStretch).Find("#tile-estimated-cost")), "$60.00")

	// CI has no October, so it is kept out of the comparison.
	m.ranCIJob(1, "ci.yml", "ubuntu-24.04")
	page = m.page(overviewPage)
	require.Contains(t, shown(page.Find("#tile-this-month")), "$91.80 Accrued")
	require.Equal(t, "Sandbox spend is 50% more than by this point in October.", shown(page.Find("#comparison")))

	m.server.SetNow(time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC))
	page = m.server.SignedIn(account.Owner).Get(overviewPage).Page(http.StatusOK)
	require.Equal(t, "Nothing has run in December yet.", shown(page.Find("#headline")))
	require.Equal(t, "November cost $91.80.", shown(page.Find("#comparison")))
}

func TestRightNowSaysWhoIsSpending(t *testing.T) {
	m := newOverviewTeam(t)
	for i, run := range []struct{ provider, at, customer string }{
		{"flat", "20T11:00", "<b>acme</b>"}, {"flat", "20T11:00", "<b>acme</b>"}, {"flat", "20T11:00", "zenith"},
		{"own-cluster", "20T11:00", "zenith"}, {"flat", "10T11:00", "capped"},
	} {
		m.Post(sandboxesAPI+"/events", fmt.Sprintf(`{"events":[{"type":"started","provider":%q,"sandbox_id":"%[2]d","size_class":"md",
			"at":"2026-11-%s:00Z","metadata":{"customer":%q,"run":"%[2]d"}}]}`, run.provider, i, run.at, run.customer)).Data()
	}

	page := m.page(wholeOverview)
	tile := page.Find("#tile-right-now")
	require.Equal(t, "Right now $18.00 an hour 4 sandboxes running, without 1 unpriced", shown(tile))
	require.Equal(t, 4, m.page(tile.AttrOr("href", "")).Find("tbody tr").Length())
	require.Equal(t, "Running 5 No stop reported yet; the Overview leaves out capped ones", shown(m.page("/autopilot/sandboxes").Find("#tile-running")))
	spenders := page.Find(`[aria-label="Spending right now"] li a`)
	require.Equal(t, 2, spenders.Length())
	require.Regexp(t, `^<b>acme</b> ?\$12.00$`, shown(spenders.First()))
	require.Regexp(t, `^zenith ?1 unpriced ?\$6.00$`, shown(spenders.Last()))
	require.Equal(t, 2, m.page(spenders.AttrOr("href", "")).Find("tbody tr").Length())
	require.Contains(t, shown(page.Find("#caveats")), "1 unpriced run left out")
	require.Subset(t, actionsOn(page), []string{"price_sandboxes", "end_capped"})
	m.requireLinksWork(page)
}

func TestACostThatIsWhollyUnknownIsNotCalledZero(t *testing.T) {
	m := newSandboxTeam(t)
	m.ran("own-cluster", "19T09:00", time.Hour)
	page := m.page(overviewPage)
	require.Contains(t, shown(page.Find("#headline")), "its cost is not known")
	require.NotContains(t, shown(page.Find("#tile-this-month, #tile-forecast, #by-product td:nth-of-type(1)")), "$")
}

func TestRoutingIsSuggestedWithWhatItWouldHaveSaved(t *testing.T) {
	m := newOverviewTeam(t)
	m.Put(sandboxesAPI+"/autopilot/rates", `{"provider":"half","usd_per_vcpu_hour":1.5,"usd_per_gib_hour":0,"billing_increment_ms":1}`).Data()
	m.Put(sandboxesAPI+"/autopilot/settings", `{"enabled":false,"policy":"cheapest"}`).Data()
	m.ranFlat("11-19T09:00", 10)
	routing := func() string { return shown(m.page(wholeOverview).Find(`[data-action="route_sandboxes"]`)) }
	require.Contains(t, routing(), "See what it would save")
	require.NotContains(t, routing(), "$")

	m.Post(sandboxesAPI+"/route", `{"providers":["flat","half"],"size_class":"md"}`).Data()
	require.Contains(t, routing(), "$30.00")
	m.Post(sandboxesAPI+"/route", `{"providers":["half","flat"],"size_class":"md"}`).Data()
	require.Empty(t, routing(), "the first provider is already the cheapest")

	m.Post(sandboxesAPI+"/route", `{"providers":["flat","half"],"size_class":"md"}`).Data()
	m.Put(sandboxesAPI+"/autopilot/settings", `{"enabled":true}`).Data()
	require.Empty(t, routing())
}

func TestAForgottenSandboxIsTheFirstAction(t *testing.T) {
	m := newOverviewTeam(t)
	for hour := range 20 {
		m.ranFlat(fmt.Sprintf("11-18T%02d:00", hour), 1)
	}
	m.Post(sandboxesAPI+"/events",
		`{"events":[{"type":"started","provider":"flat","sandbox_id":"left-on","size_class":"md","at":"2026-11-20T01:00:00Z"}]}`).Data()

	first := m.page(wholeOverview).Find("[data-action]").First()
	require.Regexp(t, `^End 1 forgotten sandbox.*\$6.00 ?an hour`, shown(first))
	require.Contains(t, m.page(first.Find("a.btn").AttrOr("href", "")).Find("main").Text(), "left-on")
}

func TestTheOverviewOfCIAlone(t *testing.T) {
	m := newSandboxTeam(t)
	m.ranCIJob(1, "ci.yml", "ubuntu-24.04")
	m.ranCIJob(2, "train.yml", "gpu-pool")
	page := m.page(wholeOverview)
	require.Zero(t, page.Find("#tile-right-now").Length())
	require.Contains(t, shown(page.Find("#tile-last-30-days")), "$1.80 2 jobs, without 1 unpriced")
	require.Contains(t, shown(page.Find(`[aria-label="Most expensive repositories"]`)), "acme/api")
	require.Equal(t, []string{"connect_runners", "convert_workflow", "set_budget"}, actionsOn(page)[:3])
	require.Contains(t, actionsOn(page), "price_runners")
	require.Regexp(t, `acme/api › ci.yml.*on Ubicloud.*\$1.42 ?to save`, shown(page.Find(`[data-action="convert_workflow"]`)))
	require.Regexp(t, `Connect Ubicloud.*1 workflow.*\$1.42 ?to save`, shown(page.Find(`[data-action="connect_runners"]`)))
	m.requireLinksWork(page)
	require.NotContains(t, actionsOn(m.server.SignedIn(account.Member).Get(wholeOverview).Page(http.StatusOK)), "set_budget")

	m.Put(ciAPI+"/providers", `{"provider":"blacksmith","connected":true}`).Data()
	require.NotContains(t, actionsOn(m.page(wholeOverview)), "connect_runners", "Ubicloud would add only $0.83 to that")

	m.Put(ciAPI+"/providers", `{"provider":"ubicloud","connected":true}`).Data()
	m.Post("/api/v1/tenant/ci/route", `{"repository":"acme/api","workflow_path":"ci.yml","run_id":3,"default":"ubuntu-24.04"}`).Data()
	m.ranCIJob(3, "ci.yml", "ubicloud-standard-2-ubuntu-2404")
	m.Put("/api/v1/tenant/budgets", `{"name":"CI","product":"ci","period":"month","limit_usd":100}`).Data()
	for _, done := range []string{"connect_runners", "convert_workflow", "set_budget"} {
		require.NotContains(t, actionsOn(m.page(wholeOverview)), done)
	}
}

func TestAWorkflowWhereRoutingLosesMoneyIsWorthAReview(t *testing.T) {
	m := newSandboxTeam(t)
	m.ranCIJob(1, "ci.yml", "ubuntu-24.04")
	require.NotContains(t, actionsOn(m.page(wholeOverview)), "review_workflow")

	// The job that asks for the decision is this run's only one, so all that it costs is lost.
	m.Post("/api/v1/tenant/ci/route", `{"repository":"acme/api","workflow_path":"lint.yml","run_id":2,"default":"ubuntu-24.04","runner_name":"runner"}`).Data()
	m.ranCIJob(2, "lint.yml", "ubuntu-24.04")
	require.Regexp(t, `Review routing in acme/api › lint.yml.*\$1.80`, shown(m.page(wholeOverview).Find(`[data-action="review_workflow"]`)))
}

func TestTheFullestBudgetsAndTheirAlertsAreShown(t *testing.T) {
	m := newOverviewTeam(t)
	m.ranFlat("11-19T09:00", 10)
	for name, limit := range map[string]int{"a": 1000, "b": 70, "c": 500, "d": 50, "e": 2000} {
		m.Put("/api/v1/tenant/budgets", fmt.Sprintf(`{"name":%q,"period":"month","limit_usd":%d}`, name, limit)).Data()
	}
	page := m.page(overviewPage)
	require.Zero(t, page.Find("[data-budget], [data-action]").Length())

	htmx := m.With("HX-Request", "true").With("HX-Target", "div#fullest-budgets")
	part := htmx.Get(page.Find("#fullest-budgets").AttrOr("hx-get", "")).Page(http.StatusOK)
	require.Equal(t, []string{"d", "b", "c"}, attributes(part.Find("[data-budget]"), "data-budget"))
	require.Contains(t, part.Text(), "5 budgets in all, 1 exceeded, 1 near the limit")
	require.Zero(t, part.Find("#headline").Length())

	require.NoError(t, m.server.BudgetMonitor.Run(t.Context()))
	page = m.page(wholeOverview)
	require.ElementsMatch(t, []string{"budget.exceeded", "budget.warning"}, attributes(page.Find("[data-alert]"), "data-alert"))
	m.requireLinksWork(page)
}
