package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/handlers/github"
)

const (
	ciOverview = "/autopilot/ci"
	ciSettings = ciOverview + "/settings"
	ciPause    = ciSettings + "/pause"
	ciWorkflow = ".github/workflows/ci.yml"
	ciSecret   = "a secret for the pages' tests"
)

// ciTeam is the owner of an organization that has set up its webhook and connected Ubicloud.
type ciTeam struct {
	sandboxTeam
	webhookPath string
	now         time.Time
	lastID      int64
}

func newCITeam(t *testing.T) *ciTeam {
	return newCITeamOn(t, apptest.New(t))
}

func newCITeamOn(t *testing.T, server *apptest.Server) *ciTeam {
	now := time.Date(2026, time.November, 20, 12, 0, 0, 0, time.UTC)
	server.SetNow(now)
	m := &ciTeam{sandboxTeam: sandboxTeam{Client: server.SignedIn(account.Owner), server: server, t: t}, now: now}
	webhookURL := m.Put(ciAPI+"/github", map[string]any{"secret": ciSecret}).Data()["webhook_url"].(string)
	m.webhookPath = webhookURL[len(m.server.URL):]
	m.Put(ciAPI+"/providers", `{"provider":"ubicloud","connected":true}`).Data()
	return m
}

func (m *ciTeam) advanceClock(d time.Duration) {
	m.now = m.now.Add(d)
	m.server.SetNow(m.now)
}

func (m *ciTeam) deliver(d citest.Delivery) {
	sender := m.server.Anonymous().With("X-GitHub-Event", d.Event).With("X-Hub-Signature-256", github.Sign(ciSecret, d.Body))
	sender.Post(m.webhookPath, string(d.Body)).Data()
}

func (m *ciTeam) startRun(repository, path string) citest.Run {
	m.lastID++
	run := citest.Run{Repository: repository, Path: path, Workflow: path, ID: m.lastID, Attempt: 1}
	m.deliver(run.RunEvent("requested"))
	return run
}

// route asks where a run's jobs should go. It returns the address of the decision's page, and each job's runner.
func (m *ciTeam) route(run citest.Run, jobs map[string]any) (page string, runners map[string]string) {
	var answer struct {
		ID   string `json:"decision_id"`
		Jobs map[string]struct{ Runner string }
	}
	m.Post("/api/v1/tenant/ci/route", map[string]any{
		"repository": run.Repository, "workflow_path": run.Path, "run_id": run.ID, "run_attempt": run.Attempt, "route_job": "route",
		"default": "ubuntu-24.04", "jobs": jobs,
	}).Into(&answer)

	runners = map[string]string{}
	for key, job := range answer.Jobs {
		runners[key] = job.Runner
	}
	return ciOverview + "/history/" + answer.ID, runners
}

// finish reports a job that starts now, and moves the clock to its end.
func (m *ciTeam) finish(run citest.Run, name, label string, length time.Duration, conclusion string) {
	m.lastID++
	job := citest.Job{
		Run: run, JobID: m.lastID, Name: name, Labels: []string{label}, Conclusion: conclusion,
		Created: m.now, Started: m.now, Completed: m.now.Add(length),
	}
	m.advanceClock(length)
	m.deliver(job.Event("completed"))
}

// ownPause returns the end of a level's own pause, or nil.
func (m *ciTeam) ownPause(query string) any {
	return m.Get(ciAPI + "/settings" + query).Data()["own"].(map[string]any)["paused_until"]
}

// follow loads the page that a link leads to.
func (m *ciTeam) follow(link *goquery.Selection) *goquery.Document {
	require.Equal(m.t, 1, link.Length())
	return m.page(link.AttrOr("href", ""))
}

func TestEveryWorkflowThatLosesMoneyIsCountedAndExplained(t *testing.T) {
	m := newCITeam(t)
	m.Put(ciAPI+"/settings", `{"repository":"acme/kept","allowed_providers":["github"]}`).Data()
	runOnce := func(repository, path string, routingJob, test time.Duration) {
		run := m.startRun(repository, path)
		_, runners := m.route(run, map[string]any{"test": ""})
		m.finish(run, "route", "ubuntu-24.04", routingJob, "success")
		m.finish(run, "test", runners["test"], test, "success")
	}
	for i := range 6 {
		runOnce("acme/short", fmt.Sprintf(".github/workflows/%d.yml", i), time.Minute, time.Minute)
	}
	runOnce("acme/kept", ciWorkflow, time.Minute, 50*time.Minute)
	for range 3 {
		m.finish(m.startRun("acme/slow", ciWorkflow), "test", "ubuntu-24.04", time.Minute, "success")
	}
	runOnce("acme/slow", ciWorkflow, time.Minute, 40*time.Minute)
	runOnce("acme/saves", ciWorkflow, time.Minute, 10*time.Minute)

	losses := m.page(ciOverview).Find("#losses")
	require.Contains(t, shown(losses), "in 8 workflows.")
	lines := losses.Find("li").Map(func(_ int, line *goquery.Selection) string { return shown(line) })
	require.Len(t, lines, 8)
	require.Equal(t, []string{
		"acme/slow › ci.yml lost $0.05. Its routing job cost $0.006, and its jobs cost $0.044 more where they were moved than on their defaults.",
		"acme/kept › ci.yml lost $0.006. Its routing job cost $0.006, and no job was moved.",
		"acme/short › 0.yml lost $0.00125. Its routing job cost $0.006, and moving its jobs saved only $0.00475.",
	}, lines[:3])
}

func TestResumeActsOnTheLevelShown(t *testing.T) {
	m := newCITeam(t)
	const repository = "?repository=acme/api"
	m.Post(ciPause, url.Values{"hours": {"24"}})
	m.Post(ciPause+repository, url.Values{"hours": {"1"}})

	resume := m.page(ciSettings + repository).Find("#pauses form")
	require.Equal(t, 1, resume.Length())
	require.Equal(t, http.StatusSeeOther, m.Post(resume.AttrOr("action", ""), url.Values{}).Status)
	require.Nil(t, m.ownPause(repository))
	require.Equal(t, "2026-11-21T12:00:00Z", m.ownPause(""))

	page := m.page(ciSettings + repository)
	require.Contains(t, shown(page.Selection), "Pause lifted for acme/api. The organization's pause still holds")
	require.Contains(t, shown(page.Find("#pauses")), "paused for the organization")
	require.Zero(t, page.Find("#pauses form").Length())
}

func TestAnInvalidLevelShowsNothingAndChangesNothing(t *testing.T) {
	m := newCITeam(t)
	m.finish(m.startRun("acme/api", ciWorkflow), "test", "ubuntu-24.04", time.Minute, "success")
	m.Post(ciPause, url.Values{"hours": {"24"}})
	changesBefore := m.Get(ciAPI + "/changes").Body

	forms := map[string]url.Values{
		"/settings":       {"enabled": {"false"}},
		"/settings/pause": {"hours": {"1"}},
		"/runners/typed":  {"labels": {"ubicloud"}, "choice": {"block"}},
		"/runners/own":    {"label": {"ubuntu-latest"}, "usd_per_minute": {"0.001"}},
	}
	for _, level := range []string{"?repository=api", "?workflow_path=ci.yml", "?repository=acme/api&workflow_path=CI"} {
		for _, view := range []string{"", "/jobs", "/settings", "/runners", "/history"} {
			page := m.Get(ciOverview + view + level).Page(http.StatusUnprocessableEntity)
			require.Equal(t, 1, page.Find(`[aria-invalid="true"]`).Length(), view+level)
			require.Zero(t, page.Find("main form[method=post], main table, [data-figure]").Length(), view+level)
		}
		for action, form := range forms {
			require.Equal(t, http.StatusBadRequest, m.Post(ciOverview+action+level, form).Status, action+level)
		}
	}
	require.Equal(t, changesBefore, m.Get(ciAPI+"/changes").Body)
}

func TestAPauseThatIsTooLongOrHasPassedIsRefused(t *testing.T) {
	m := newCITeam(t)
	m.Post(ciPause, url.Values{"hours": {"24"}})

	for _, hours := range []string{"3000000", "8785", "1e30", "0", "-1", "soon"} {
		require.Equal(t, http.StatusBadRequest, m.Post(ciPause, url.Values{"hours": {hours}}).Status, hours)
	}
	for until, cause := range map[string]string{
		"2026-11-19T12:00": "already passed",
		"2026-11-20":       "already passed",
		"2206-11-21T12:00": "within a year",
	} {
		page := m.Post(ciSettings, url.Values{"paused_until": {until}}).Page(http.StatusUnprocessableEntity)
		require.Contains(t, shown(page.Find("#paused_until-problem")), cause)
		require.Equal(t, until, page.Find("#paused_until").AttrOr("value", ""))
	}
	require.Contains(t, m.Put(ciAPI+"/settings", `{"paused_until":"2026-11-19"}`).Refused(http.StatusBadRequest), "already passed")
	require.Equal(t, "2026-11-21T12:00:00Z", m.ownPause(""))
}

func TestAStoredPauseCanAlwaysBeWrittenBack(t *testing.T) {
	m := newCITeam(t)
	m.Put(ciAPI+"/settings", `{"paused_until":"2026-11-20T13:00:00.123456Z"}`).Data()
	m.advanceClock(2 * time.Hour)
	m.Put(ciAPI+"/settings", m.Get(ciAPI + "/settings").Data()["own"]).Data()
	m.Put(ciAPI+"/settings", `{"paused_until":"2026-11-20T14:00:00+01:00","policy":"cheapest"}`).Data()

	// The API may set a pause that the form would call too long, and the form must still save its other fields.
	m.Put(ciAPI+"/settings", `{"paused_until":"2999-01-01"}`).Data()
	inForm := m.page(ciSettings).Find("#paused_until").AttrOr("value", "")
	require.Equal(t, http.StatusSeeOther, m.Post(ciSettings, url.Values{"paused_until": {inForm}, "policy": {"fastest"}}).Status)
	require.Equal(t, "2999-01-01T00:00:00Z", m.ownPause(""))
}

func TestARepositoryLeadsToItsJobsAndIsComparedWithItsOwnPast(t *testing.T) {
	m := newCITeam(t)
	m.finish(m.startRun("acme/api", ciWorkflow), "test", "ubuntu-24.04", 10*time.Minute, "success")
	m.finish(m.startRun("acme/web", ciWorkflow), "bundle", "ubuntu-24.04", 30*time.Minute, "success")
	m.advanceClock(24 * time.Hour)
	m.finish(m.startRun("acme/api", ciWorkflow), "test", "ubuntu-24.04", 20*time.Minute, "success")
	m.finish(m.startRun("acme/web", ciWorkflow), "bundle", "ubuntu-24.04", 5*time.Minute, "success")

	page := m.follow(m.page(ciOverview + "?range=today").Find(`#by-repository a:contains("acme/api")`))
	require.Contains(t, shown(page.Find("#tile-estimated-cost")), "$0.12 ↑ 100%")
	require.Contains(t, shown(page.Find("#by-job")), "test")
	require.NotContains(t, shown(page.Find("#by-job")), "bundle")

	page = m.follow(page.Find("#by-workflow tbody th a"))
	history := page.Find(`a:contains("See this workflow's decisions")`).AttrOr("href", "")
	require.Equal(t, ciOverview+"/history?range=today&repository=acme%2Fapi&workflow_path=.github%2Fworkflows%2Fci.yml", withoutOrganization(history))
}

func TestUnpricedJobsLeadToWhereAPriceIsSet(t *testing.T) {
	m := newCITeam(t)
	run := m.startRun("acme/api", ciWorkflow)
	decision, _ := m.route(run, map[string]any{"train": "gpu-pool"})
	m.finish(run, "train", "gpu-pool", time.Minute, "success")

	jobs := m.follow(m.page(ciOverview).Find(`#by-job a:contains("1 unpriced")`))
	require.Equal(t, 1, m.follow(jobs.Find(`a:contains("Price their runners")`)).Find("#own-runners").Length())
	require.Equal(t, "gpu-pool", m.follow(jobs.Find(`tbody a:contains("unpriced")`)).Find("#own-label").AttrOr("value", ""))
	require.Equal(t, "gpu-pool", m.follow(m.page(decision).Find(`a:contains("unpriced")`)).Find("#own-label").AttrOr("value", ""))
}

func TestALargeRunIsPagedAndSearched(t *testing.T) {
	m := newCITeam(t)
	run := m.startRun("acme/api", ciWorkflow)
	decision, runners := m.route(run, map[string]any{"test": "", "lint": "", "build": "", "docs": ""})
	for i := range 60 {
		m.finish(run, fmt.Sprintf("test (Shard %d)", i), runners["test"], time.Minute, "success")
	}

	const section = `[aria-label="What the run cost"] > details`
	page := m.server.SignedIn(account.Member).Get(decision).Page(http.StatusOK)
	require.Zero(t, page.Find("main details[open]").Length())
	require.Contains(t, shown(page.Find(section+" > summary")), "60 jobs reported · cost $0.075")
	require.Equal(t, 50, page.Find(section+" tbody th").Length())
	require.Equal(t, 10, m.follow(page.Find("a[rel=next]")).Find(section+"[open] tbody th").Length())
	require.Equal(t, 1, m.page(decision+"?q=+shard+59").Find(section+"[open] tbody th").Length())

	page = m.follow(page.Find(`[data-job=lint] a:contains("See every runner weighed")`))
	require.Equal(t, []string{"lint"}, attributes(page.Find("[data-job][open]"), "data-job"))
}
