package web_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
)

const ciJobs = ciOverview + "/jobs"

func onEachCITeam(t *testing.T, test func(t *testing.T, m *ciTeam)) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) { test(t, newCITeamOn(t, apptest.On(t, database))) })
}

// rowNames returns the headings of the rows in a part of a page.
func rowNames(page *goquery.Document, part string) []string {
	return textsOf(page.Find(part + " tbody th .font-medium"))
}

func listedJobs(page *goquery.Document) []string {
	return rowNames(page, `[aria-label="Single jobs"]`)
}

func TestEveryRowLeadsToExactlyItsOwnJobs(t *testing.T) {
	onEachCITeam(t, func(t *testing.T, m *ciTeam) {
		names := []string{`<b>"it's" & 100%</b>`, `=SUM(A1) #1?`, "Backend / tests 🚀 (linux, 22)", strings.Repeat("é", 97) + "..."}
		for _, name := range names {
			m.finish(m.startRun("acme/api", ciWorkflow), name, "ubuntu-24.04", time.Minute, "success")
		}
		m.finish(m.startRun("acme/api", "dynamic/github-code-scanning/codeql"), "Analyze", "ubuntu-24.04", 2*time.Minute, "failure")
		m.finish(m.startRun("acme/web", ciWorkflow), names[0], "depot-ubuntu-24.04", 3*time.Minute, "timed_out")
		// With no workflow_run delivery, a workflow has only its name, which here is also another one's.
		for i, workflow := range []string{ciWorkflow, ` Nightly / "all" <i>&</i> `} {
			m.finish(citest.Run{Repository: "acme/api", Workflow: workflow, ID: int64(900 + i), Attempt: 1}, names[0], "gpu-pool", time.Minute, "success")
		}

		overview := m.page(ciOverview)
		require.Zero(t, overview.Find("main tbody b, main tbody i").Length())
		for table, count := range map[string]int{"provider": 3, "repository": 2, "workflow": 5, "job": 8} {
			rows := overview.Find("#by-" + table + " tbody tr:not(.narrow)")
			require.Equal(t, count, rows.Length(), table)
			for _, row := range rows.EachIter() {
				jobs := row.Find("td").First().Find("a")
				report := m.follow(row.Find("th a").First())
				require.Equal(t, shown(jobs), tileFigure(report, "jobs"), shown(row))
				require.Equal(t, shown(jobs), fmt.Sprint(len(listedJobs(m.follow(jobs)))), shown(row))
				require.Equal(t, shown(row.Find("td").Eq(2)), tileFigure(report, "failure-rate"), shown(row))
			}
		}
		require.ElementsMatch(t, []string{"Analyze", names[0]}, listedJobs(m.follow(overview.Find("#tile-failure-rate"))))
		require.Len(t, listedJobs(m.follow(overview.Find("#tile-unpriced"))), 2)

		home := m.page("/autopilot/overview")
		require.Len(t, listedJobs(m.followLink(home.Find("main"), "2 unpriced jobs left out")), 2)
		repositories := home.Find(`[aria-label="Most expensive repositories"]`)
		require.Len(t, listedJobs(m.followLink(repositories, "2 unpriced")), 2)
		require.Equal(t, "7", tileFigure(m.follow(repositories.Find(`a:contains("acme/api")`)), "jobs"))
	})
}

func TestARowThatNoFilterSelectsHasNoLink(t *testing.T) {
	m := newCITeam(t)
	m.finish(citest.Run{Repository: "acme/api", ID: 1, Attempt: 1}, "test", "ubuntu-24.04", time.Minute, "success")
	m.finish(m.startRun("acme/api", "some/new/kind"), "test", "ubuntu-24.04", time.Minute, "success")

	page := m.page(ciOverview + "?repository=acme/api")
	require.ElementsMatch(t, []string{"Unknown workflow", "some/new/kind"}, rowNames(page, "#by-workflow"))
	require.Zero(t, page.Find("#by-workflow tbody a, #by-job tbody a").Length())
	for _, link := range m.follow(page.Find("#tile-jobs")).Find("tbody th a").EachIter() {
		run := m.follow(link)
		require.Equal(t, []string{"All repositories", "acme/api"}, textsOf(run.Find(".breadcrumbs a")))
	}
}

func TestBreadcrumbsAndExportsKeepTheOtherFilters(t *testing.T) {
	m := newCITeam(t)
	run := m.startRun("acme/api", ciWorkflow)
	m.finish(run, "Test (1)", "ubuntu-24.04", time.Minute, "failure")
	m.finish(run, "Test (2)", "ubuntu-24.04", 3*time.Minute, "success")
	m.finish(run, "Test (3)", "depot-ubuntu-24.04", time.Minute, "failure")
	m.finish(run, "lint", "ubuntu-24.04", time.Minute, "failure")
	exported := func(link *goquery.Selection) int {
		rows, err := csv.NewReader(strings.NewReader(m.Get(link.AttrOr("href", "")).Body)).ReadAll()
		require.NoError(t, err)
		return len(rows) - 1
	}

	page := m.page(ciOverview + "?range=7d&repository=Acme/API&workflow_path=ci.yml&job=+TEST&provider=GitHub")
	require.Equal(t, []string{"All repositories", "acme/api", "ci.yml", "test"}, textsOf(page.Find(".breadcrumbs li")))
	require.Equal(t, []string{"Test (2)", "Test (1)"}, rowNames(page, `section[aria-label="Latest runs"]`))
	require.Equal(t, []string{"4", "50%", "2 min"}, []string{tileFigure(page, "billed-minutes"), tileFigure(page, "failure-rate"), tileFigure(page, "median-run")})
	require.Equal(t, 1, exported(page.Find("#by-provider a[download]")))
	require.Equal(t, "3", tileFigure(m.follow(page.Find(`a[aria-label^="Remove filter Provider"]`)), "jobs"))
	up := page.Find(`.breadcrumbs a:contains("acme/api")`).AttrOr("href", "")
	require.Equal(t, ciOverview+"?provider=github&range=7d&repository=acme%2Fapi", withoutOrganization(up))

	failed := m.follow(page.Find("#tile-failure-rate"))
	require.Equal(t, []string{"Test (1)"}, listedJobs(failed))
	require.Equal(t, 1, exported(failed.Find("a[download]")))
	require.Equal(t, []string{"lint", "Test (1)"}, listedJobs(m.followLink(failed.Find(".breadcrumbs"), "ci.yml")))
	require.Contains(t, shown(m.page(ciJobs+"?rerun=true").Find("main")), "No job matches")
	require.Contains(t, shown(m.page(ciOverview+"?job=tset&provider=depot").Find("main")), "Nothing is recorded for tset on Depot")
}

func TestATrendHasAGapWhereNoJobRan(t *testing.T) {
	m := newCITeam(t)
	for _, days := range []time.Duration{0, 1, 2} {
		m.advanceClock(days * 24 * time.Hour)
		m.finish(m.startRun("acme/api", ciWorkflow), "test", "ubuntu-24.04", (days+2)*time.Minute, "success")
	}

	chart := m.page(ciOverview + "?range=7d").Find(`section[aria-label="Run time"]`)
	require.Equal(t, []string{"M7 500L9 250", "M13 0h0"}, attributes(chart.Find("path.line-median"), "d"))
	require.Equal(t, []string{"Sun, Nov 22, 2026: no jobs", "Mon, Nov 23, 2026: median 4 min, p95 4 min"}, attributes(chart.Find("[data-text]"), "data-text")[5:])
}

func TestARunShowsEachAttemptOnceWithItsDecision(t *testing.T) {
	onEachCITeam(t, func(t *testing.T, m *ciTeam) {
		run := m.startRun("acme/api", ciWorkflow)
		run.Commit = "0123456789abcdef0123456789abcdef01234567"
		run.Branch = "fix/<b>bold</b>"
		decision, runners := m.route(run, map[string]any{"test": "", "deploy": ""})
		m.finish(run, "test", runners["test"], 90*time.Second, "failure")
		run.Attempt = 2
		m.finish(run, "test", runners["test"], time.Minute, "success")

		page := m.followLink(m.page(decision).Find("main"), "Its run")
		require.Regexp(t, `Jobs ?3.*1 estimated.*Billed minutes ?3.*fix/<b>bold</b>.*0123456$`, shown(page.Find("#run-facts")))
		rows := textsOf(page.Find("tbody tr:not(.narrow)"))
		require.Len(t, rows, 4)
		for i, pattern := range []string{"^Attempt 1", "failure.*1 min 30 s ?2 ?\\$0.0025", "^Attempt 2", "success"} {
			require.Regexp(t, pattern, rows[i])
		}
		require.Equal(t, fmt.Sprint("https://github.com/acme/api/actions/runs/", run.ID), page.Find(`a:contains("Open on GitHub")`).AttrOr("href", ""))
		require.Equal(t, decision, withoutOrganization(page.Find(`section[aria-label="Routing"] a`).AttrOr("href", "")))

		// The way up from an old run leads to a period that holds it.
		m.advanceClock(20 * 24 * time.Hour)
		address := fmt.Sprint(ciJobs, "/run?range=today&repository=acme/api&run_id=", run.ID)
		require.Equal(t, "3", tileFigure(m.followLink(m.page(address).Find(".breadcrumbs"), "ci.yml"), "jobs"))

		require.Equal(t, http.StatusNotFound, m.server.SignedInTo("Globex", account.Owner).Get(address).Status)
		require.Equal(t, http.StatusBadRequest, m.Get(ciJobs+"/run?repository=acme/api").Status)
	})
}

func TestARunWhoseHostIsUnknownHasNoLinkToGitHub(t *testing.T) {
	m := newCITeam(t)
	decision, _ := m.route(citest.Run{Repository: "acme/api", Path: ciWorkflow, ID: 7, Attempt: 1}, map[string]any{"test": ""})
	require.Equal(t, decision, withoutOrganization(m.page(ciJobs).Find("tbody th a").AttrOr("href", "")))

	page := shown(m.page(ciJobs + "/run?repository=acme/api&run_id=7").Find("main"))
	require.Contains(t, page, "1 job was placed and not yet reported")
	require.NotContains(t, page, "Open on GitHub")
}

func TestManyRepositoriesAreSearchedSortedAndPaged(t *testing.T) {
	onEachCITeam(t, func(t *testing.T, m *ciTeam) {
		for i := range 101 {
			run := citest.Run{Repository: fmt.Sprintf("acme/app_%03d", i), Workflow: "CI", ID: int64(1000 + i), Attempt: 1}
			m.finish(run, "test", "ubuntu-24.04", time.Duration(i+1)*time.Minute, map[bool]string{true: "failure", false: "success"}[i == 7])
		}
		repositories := func(query string) []string { return rowNames(m.page(ciOverview+query), "#by-repository") }

		page := m.page(ciOverview)
		require.Len(t, rowNames(page, "#by-repository"), 10)
		require.Equal(t, "acme/app_090", rowNames(m.follow(page.Find("#repository-next")), "#by-repository")[0])
		require.Equal(t, "acme/app_007", rowNames(m.follow(page.Find("#repository-by-failed")), "#by-repository")[0])
		require.Equal(t, []string{"acme/app_042"}, repositories("?repository_search=+042+APP"))
		require.Equal(t, []string{"acme/app_000"}, repositories("?repository_page=999&repository_sort=nonsense"))
		require.Contains(t, shown(m.page(ciOverview+"?repository_search=%25").Find("#by-repository")), "Nothing matches")

		jobs := m.page(ciJobs + "?limit=1000")
		require.Len(t, listedJobs(jobs), 50)
		require.Contains(t, shown(m.follow(jobs.Find("a[rel=next]")).Find("tbody th").First()), "acme/app_050")

		require.Zero(t, page.Find("#pick-repository").Length())
		found := func(search string) *goquery.Selection {
			return m.page(ciSettings + "?find_repository=" + url.QueryEscape(search)).Find("#found-repositories")
		}
		require.Equal(t, 20, found("app").Find("a").Length())
		require.Contains(t, shown(found("app")), "More match")
		require.Contains(t, shown(found("app%0")), "No repository")
		require.Contains(t, shown(m.follow(found(" https://github.com/Acme/App_042/pulls").Find("a")).Find("main")), "Settings: acme/app_042")
	})
}
