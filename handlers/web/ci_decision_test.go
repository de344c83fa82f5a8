package web_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
)

func TestADecisionSaysWhyAMovedJobSavedNothing(t *testing.T) {
	m := newCITeam(t)
	jobs := []struct {
		key        string
		length     time.Duration
		conclusion string
		note       string
	}{
		{key: "quick", length: 2 * time.Minute, conclusion: "success"},
		{key: "broken", length: time.Minute, conclusion: "failure", note: "No saving: it failed."},
		{key: "slow", length: 30 * time.Minute, conclusion: "success", note: "No saving: it ran longer than it usually does on its default."},
		{
			key: "hung", length: 30 * time.Minute, conclusion: "cancelled",
			note: "No saving: it was cancelled after running at least a quarter longer than usual, which counts as a timeout.",
		},
	}
	keys := map[string]any{}
	for _, job := range jobs {
		keys[job.key] = ""
		for range 3 {
			m.finish(m.startRun("acme/api", ciWorkflow), job.key, "ubuntu-24.04", 2*time.Minute, "success")
		}
	}

	run := m.startRun("acme/api", ciWorkflow)
	decision, runners := m.route(run, keys)
	for _, job := range jobs {
		m.finish(run, job.key, runners[job.key], job.length, job.conclusion)
	}

	cost := m.page(decision).Find(`section[aria-label="What the run cost"]`)
	for _, job := range jobs {
		name := cost.Find(`tbody th .font-medium:contains("` + job.key + `")`)
		require.Equal(t, 1, name.Length(), job.key)
		require.Equal(t, job.note, shown(name.SiblingsFiltered("p")), job.key)
	}
}

func TestADecisionWritesOutListsGroupsAndWhatItAssumed(t *testing.T) {
	m := newCITeam(t)
	id := m.Post("/api/v1/tenant/ci/route", `{"repository":"acme/new","workflow_path":"ci.yml","default":"ubuntu-24.04","jobs":{
		"train":["self-hosted","gpu"], "pack":{"group":"heavy"}, "sign":{"group":"heavy","labels":"macos"}}}`).Data()["decision_id"].(string)

	page := m.page(ciOverview + "/history/" + id)
	history := shown(m.page(ciOverview + "/history").Find("tbody"))
	for key, runner := range map[string]string{"train": "self-hosted, gpu", "pack": "group heavy", "sign": "macos in group heavy"} {
		require.Equal(t, runner, shown(page.Find("[data-job="+key+"] [data-runner]")))
		require.Contains(t, shown(page.Find("[data-job="+key+"]")), "A list of labels or a runner group is always kept")
		require.Contains(t, history, runner)
	}
	require.Equal(t, 1, page.Find("#assumed-private").Length())

	known, _ := m.route(m.startRun("acme/api", ciWorkflow), map[string]any{"test": ""})
	require.Zero(t, m.page(known).Find("#assumed-private").Length())
}

func TestTheOverviewCountsTheJobsThatAreEstimated(t *testing.T) {
	m := newCITeam(t)
	run := m.startRun("acme/api", ciWorkflow)
	_, runners := m.route(run, map[string]any{"test": "", "lint": ""})

	m.finish(run, "lint", runners["lint"], time.Minute, "success")
	require.Contains(t, shown(m.page(ciOverview).Find("#estimated-jobs")), "1 job counts at an estimate.")

	m.finish(run, "test", runners["test"], time.Minute, "success")
	require.Zero(t, m.page(ciOverview).Find("#estimated-jobs").Length())
}

func TestAMemberSeesPinsAndAmbiguousJobsButNoForm(t *testing.T) {
	m := newCITeam(t)
	run := m.startRun("acme/api", ciWorkflow)
	decision, runners := m.route(run, map[string]any{"api": "", "web": ""})
	m.finish(run, "Server tests", runners["api"], time.Minute, "success")
	m.finish(run, "Browser tests", runners["web"], time.Minute, "success")
	m.Put(ciAPI+"/pins", `{"repository":"acme/api","workflow_path":"ci.yml","job":"api"}`).Data()
	m.Put(ciAPI+"/assignments", `{"repository":"acme/api","workflow_path":"ci.yml","job":"deploy","key":""}`).Data()

	member := m.server.SignedIn(account.Member)
	for path, text := range map[string]string{
		ciSettings + "?repository=acme/api&workflow_path=ci.yml": "2 jobs fit several keys.",
		decision: "Pinned now",
	} {
		page := member.Get(path).Page(http.StatusOK)
		require.Contains(t, shown(page.Selection), text)
		require.Zero(t, page.Find(`form[action*="/pins"], form[action*="/assignments"]`).Length())
	}
}
