package db_test

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/ci/citest"
	"autopilot/handlers/github"
)

// testdata/ci-v0.1.sqlite was written by release 0.1, and must never be edited. ci-v0.1.json holds the deliveries that it was
// sent, and the report that it then gave. Ubicloud is connected, and acme/api has these workflows:
//
//	reusable     "lint / run" (1 minute) and "e2e / run" (30), which were merged in one history; lint was moved once
//	matrix       legs of 30, 2 and 2 minutes in one history, moved once by a routing job that has a display name
//	named        keys api and web, shown as "Server tests" (20 minutes) and "Browser tests" (1), moved three times
//	phantom      a placement for deploy that no job followed, in a run that has ended
//	provisional  two runs of build on its default (20 minutes), then a moved one (4) whose saving awaited a third
//	failing      package, which passed on its default and then failed three times on Ubicloud, and docs, which always passed
//	running      soak, which was moved and is still in progress

const (
	ciAPI          = "/api/v1/tenant/ci"
	defaultRunner  = "ubuntu-24.04"
	ubicloudRunner = "ubicloud-standard-2-ubuntu-2404"
)

type object = map[string]any

type upgradedCI struct {
	Now        time.Time
	Secret     string
	Report     object
	Deliveries []struct {
		Event string
		Body  json.RawMessage
	}

	t        *testing.T
	server   *apptest.Server
	key      *apptest.Client
	hookPath string
	lastID   int64
}

// eachCIUpgrade opens the CI data of release 0.1 on both databases.
func eachCIUpgrade(t *testing.T, test func(*testing.T, *upgradedCI)) {
	t.Parallel()
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		u := &upgradedCI{t: t, lastID: 1 << 34}
		recorded, err := os.ReadFile("testdata/ci-v0.1.json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(recorded, u))

		restoreRelease01(t, "testdata/ci-v0.1.sqlite", target)
		u.server = apptest.At(t, dbtest.Open(t, target), u.Now)
		u.key = u.server.Key()
		u.hookPath = u.key.Get(ciAPI + "/autopilot/github").Data()["webhook_url"].(string)[len(u.server.URL):]
		test(t, u)
	})
}

// requireOldReport allows for fields that have been added since, and for nothing else.
func (u *upgradedCI) requireOldReport() {
	u.t.Helper()
	got := u.key.Get(ciAPI + "/autopilot/report?from=2026-12-26&to=2026-12-28").Data()
	require.Equal(u.t, u.Report, cutTo(u.Report, got))
}

func (u *upgradedCI) deliver(event string, body []byte) {
	u.t.Helper()
	client := u.server.Anonymous().With("X-GitHub-Event", event).With("X-Hub-Signature-256", github.Sign(u.Secret, body))
	require.Equal(u.t, true, client.Post(u.hookPath, string(body)).Data()["recorded"])
}

func (u *upgradedCI) redeliverAll() {
	u.t.Helper()
	for _, d := range u.Deliveries {
		u.deliver(d.Event, d.Body)
	}
}

// moveClockPastOldReport keeps new runs out of the period that release 0.1 reported on.
func (u *upgradedCI) moveClockPastOldReport() {
	u.Now = time.Date(2026, time.December, 29, 9, 0, 0, 0, time.UTC)
	u.server.SetNow(u.Now)
}

func (u *upgradedCI) newTotals() any {
	return u.key.Get(ciAPI + "/autopilot/report?from=2026-12-29&to=2026-12-31").Data()["totals"]
}

func workflowFile(workflow string) string {
	return ".github/workflows/" + workflow + ".yml"
}

func routingRequest(workflow string, keys ...string) object {
	jobs := object{}
	for _, key := range keys {
		jobs[key] = defaultRunner
	}
	return object{
		"repository":    "acme/api",
		"workflow":      workflow,
		"workflow_path": workflowFile(workflow),
		"default":       defaultRunner,
		"jobs":          jobs,
	}
}

type routedJob struct {
	Runner, Reason string
	Candidates     []struct {
		Default    bool
		RunSeconds float64 `json:"run_seconds"`
	}
}

func (j routedJob) secondsOnDefault() float64 {
	for _, candidate := range j.Candidates {
		if candidate.Default {
			return candidate.RunSeconds
		}
	}
	return 0
}

func (u *upgradedCI) preview(request object) map[string]routedJob {
	u.t.Helper()
	var answer struct{ Jobs map[string]routedJob }
	u.key.Post(ciAPI+"/autopilot/preview", request).Into(&answer)
	return answer.Jobs
}

// run reports a new run whose jobs all succeed, after the given minutes. They are moved to Ubicloud if there is a key.
func (u *upgradedCI) run(workflow, key string, minutesByJob map[string]time.Duration) {
	u.t.Helper()
	u.lastID++
	run := citest.Run{Repository: "acme/api", Path: workflowFile(workflow), Workflow: workflow, ID: u.lastID, Attempt: 1}

	label := defaultRunner
	if key != "" {
		request := routingRequest(workflow, key)
		request["run_id"] = run.ID
		var answer struct{ Jobs map[string]routedJob }
		u.key.Post(ciAPI+"/route", request).Into(&answer)
		label = answer.Jobs[key].Runner
		require.Equal(u.t, ubicloudRunner, label)
	}

	started := u.Now
	u.Now = u.Now.Add(time.Hour)
	u.server.SetNow(u.Now)
	for name, minutes := range minutesByJob {
		u.lastID++
		job := citest.Job{
			Run: run, JobID: u.lastID, Name: name, Labels: []string{label}, Conclusion: "success",
			Created: started, Started: started, Completed: started.Add(minutes * time.Minute),
		}
		u.deliver("workflow_job", job.Event("completed").Body)
	}
	u.deliver("workflow_run", run.RunEvent("completed").Body)
}

func TestAnUpgradeChangesNoCIFigureAndNorDoesARedelivery(t *testing.T) {
	eachCIUpgrade(t, func(_ *testing.T, u *upgradedCI) {
		u.requireOldReport()

		u.redeliverAll()
		u.requireOldReport()
	})
}

func TestNewRunsUseOldSamplesAndLeaveOldFiguresAlone(t *testing.T) {
	eachCIUpgrade(t, func(t *testing.T, u *upgradedCI) {
		u.moveClockPastOldReport()

		// Release 0.1 gave these two runs savings of $0.09475 and -$0.0065.
		u.run("reusable", "lint", map[string]time.Duration{"lint / run": 1})
		require.Subset(t, u.newTotals(), object{"jobs": 1.0, "saved_usd": 0.00475})
		u.run("matrix", "test", map[string]time.Duration{"test (integration)": 30, "test (unit)": 2, "test (docs)": 2})
		require.Subset(t, u.newTotals(), object{"jobs": 4.0, "saved_usd": 0.16625})

		// Release 0.1 would have revised its provisional saving at this third run on the default.
		u.run("provisional", "", map[string]time.Duration{"build": 20})
		u.run("provisional", "build", map[string]time.Duration{"build": 4})
		require.Subset(t, u.newTotals(), object{"jobs": 6.0, "saved_usd": 0.28125})

		u.requireOldReport()
	})
}

func TestJobsThatSharedAHistoryGetTheirOwnEstimates(t *testing.T) {
	eachCIUpgrade(t, func(t *testing.T, u *upgradedCI) {
		jobs := u.preview(routingRequest("reusable", "lint", "e2e"))
		require.Equal(t, 60.0, jobs["lint"].secondsOnDefault())
		require.Equal(t, 1800.0, jobs["e2e"].secondsOnDefault())

		// Release 0.1 had guessed which key each of these jobs belonged to.
		request := routingRequest("named", "api", "web")
		jobs = u.preview(request)
		require.Equal(t, 300.0, jobs["api"].secondsOnDefault())
		require.Equal(t, 300.0, jobs["web"].secondsOnDefault())

		request["names"] = object{"api": "Server tests", "web": "Browser tests"}
		jobs = u.preview(request)
		require.Equal(t, 1200.0, jobs["api"].secondsOnDefault())
		require.Equal(t, 60.0, jobs["web"].secondsOnDefault())
	})
}

func TestAJobThatWasFailingStaysOffItsProviderAfterTheUpgrade(t *testing.T) {
	eachCIUpgrade(t, func(t *testing.T, u *upgradedCI) {
		request := routingRequest("failing", "package", "docs")
		jobs := u.preview(request)
		require.Equal(t, defaultRunner, jobs["package"].Runner)
		require.Equal(t, "keeps_failing", jobs["package"].Reason)
		require.Equal(t, ubicloudRunner, jobs["docs"].Runner)

		u.server.SetNow(u.Now.Add(7 * 24 * time.Hour))
		require.Equal(t, ubicloudRunner, u.preview(request)["package"].Runner, "its week off is over")
	})
}

func TestAJobThatWasInProgressIsCostedWhenItEnds(t *testing.T) {
	eachCIUpgrade(t, func(t *testing.T, u *upgradedCI) {
		const report = ciAPI + "/autopilot/report?from=2026-12-26&to=2026-12-28&repository=acme/api&workflow_path=running.yml"
		require.Subset(t, u.key.Get(report).Data()["totals"], object{"jobs": 2.0, "estimated": 1.0})

		// The last delivery is the job's in_progress, sent a minute before Now.
		var payload object
		require.NoError(t, json.Unmarshal(u.Deliveries[len(u.Deliveries)-1].Body, &payload))
		end := u.Now.Add(39 * time.Minute)
		payload["action"] = "completed"
		job := payload["workflow_job"].(object)
		job["status"] = "completed"
		job["conclusion"] = "success"
		job["completed_at"] = end
		body, err := json.Marshal(payload)
		require.NoError(t, err)

		u.server.SetNow(end)
		u.deliver("workflow_job", body)

		// It ran for 40 minutes, and its routing job cost $0.002.
		require.Subset(t, u.key.Get(report).Data()["totals"], object{
			"jobs": 2.0, "routed": 1.0, "estimated": 0.0, "estimated_cost_usd": 0.052, "saved_usd": 0.188,
		})
	})
}
