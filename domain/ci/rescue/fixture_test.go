package rescue_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/alert"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/rescue"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/domain/task"
	"autopilot/handlers/github"
	"autopilot/handlers/github/githubtest"
)

const (
	repository   = "acme/api"
	workflowPath = ".github/workflows/ci.yml"
	hosted       = "ubuntu-24.04"
	ubicloud     = "ubicloud-standard-2-ubuntu-2404"
	commit       = "c0ffee"

	plainWorkflow     = "jobs:\n  route: {runs-on: ubuntu-slim}\n  test: {needs: route}\n"
	deployingWorkflow = "jobs:\n  deploy:\n    environment: production\n"
)

var (
	start  = time.Date(2026, 12, 16, 12, 0, 0, 0, time.UTC)
	writer = githubtest.Grant{Writes: []string{githubtest.Actions}}
)

type fields = map[string]any

// fixture is the product without its task queue, with rescue on and a token that may write.
type fixture struct {
	*app.App
	t      *testing.T
	hub    *githubtest.Server
	admin  account.Caller
	token  string
	clock  *atomic.Int64
	lastID int64
	// silent keeps jobs from being delivered, as when there is no webhook.
	silent bool
}

func each(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, database *db.DB) { test(t, newFixture(t, database)) })
}

func newFixture(t *testing.T, database *db.DB) *fixture {
	f := &fixture{t: t, admin: dbtest.Owner(t, database), clock: new(atomic.Int64)}
	f.clock.Store(start.UnixMilli())
	f.hub = githubtest.Start(t, githubtest.Options{Now: f.now})
	f.hub.AddRepository(githubtest.Repository{Name: repository, ID: 77, Files: map[string]string{workflowPath: plainWorkflow}})
	f.App = f.newServer(database)

	f.token = f.hub.NewToken(writer)
	require.NoError(t, f.CI.Connection.ConnectToken(t.Context(), f.admin, connection.TokenInput{Owner: "acme", Token: f.token}))
	require.NoError(t, f.CI.Settings.SetProvider(t.Context(), f.admin, settings.ProviderInput{Provider: "ubicloud", Connected: new(true)}))
	f.configure(settings.ValuesInput{Rescue: settings.Set(true)})
	return f
}

// newServer returns a server that has nothing in memory.
func (f *fixture) newServer(database *db.DB) *app.App {
	server, err := app.New(f.t.Context(), database, f.now)
	require.NoError(f.t, err)
	f.t.Cleanup(server.Close)
	client := github.NewClient(f.hub.APIURL, f.now)
	server.CI.Connection.UseGitHub(client)
	server.CI.Rescue.UseGitHub(client)
	return server
}

func (f *fixture) now() time.Time {
	return time.UnixMilli(f.clock.Load()).UTC()
}

func (f *fixture) advance(d time.Duration) {
	f.clock.Add(d.Milliseconds())
}

func (f *fixture) nextID() int64 {
	f.lastID++
	return f.lastID
}

func (f *fixture) configure(input settings.ValuesInput) {
	f.t.Helper()
	_, err := f.CI.Settings.ReplaceSettings(f.t.Context(), f.admin, input)
	require.NoError(f.t, err)
}

// run is a routed run, whose job test has been moved to Ubicloud and is queued there.
type run struct {
	citest.Run
	f        *fixture
	decision routing.Decision
	test     citest.Job
}

func (f *fixture) newRun() *run {
	id := f.nextID()
	return &run{f: f, Run: citest.Run{
		Repository: repository, RepositoryID: 77, Path: workflowPath, Workflow: "CI", ID: id, Attempt: 1, Commit: commit, Branch: "main",
	}}
}

// begin plays the routing job, which asks with some more fields, and queues test.
func (r *run) begin(more fields) *run {
	r.f.t.Helper()
	r.f.report(r.finished("route", "ubuntu-slim", "success"))
	r.decision = r.route(more)
	require.Equal(r.f.t, ubicloud, r.decision.Jobs[0].Runner)
	r.test = r.queued("test", ubicloud)
	r.f.report(r.test)
	return r
}

// stalledRun returns a run that has waited long enough.
func (f *fixture) stalledRun() *run {
	r := f.newRun().begin(nil)
	f.advance(routing.StallAfter)
	return r
}

func (r *run) route(more fields) routing.Decision {
	r.f.t.Helper()
	body := fields{
		"repository": r.Repository, "workflow_path": r.Path, "run_id": r.ID, "run_attempt": r.Attempt, "route_job": "route",
		"runner_name": "runner of route", "default": hosted, "jobs": fields{"test": ""},
	}
	maps.Copy(body, more)
	text, err := json.Marshal(body)
	require.NoError(r.f.t, err)
	request, err := routing.ParseRequest(text)
	require.NoError(r.f.t, err)
	decision, err := r.f.CI.Routing.Route(r.f.t.Context(), r.f.admin, request)
	require.NoError(r.f.t, err)
	return decision
}

func (r *run) queued(name, label string) citest.Job {
	return citest.Job{Run: r.Run, JobID: r.f.nextID(), Name: name, Labels: []string{label}, RunnerName: "runner of " + name, Created: r.f.now()}
}

func (r *run) running(name, label string) citest.Job {
	job := r.queued(name, label)
	job.Started = job.Created
	return job
}

func (r *run) finished(name, label, conclusion string) citest.Job {
	job := r.running(name, label)
	job.Completed = job.Started
	job.Conclusion = conclusion
	job.NoRunner = conclusion == "skipped"
	return job
}

// report puts jobs on GitHub, and delivers them as they stand.
func (f *fixture) report(jobs ...citest.Job) {
	f.t.Helper()
	f.hub.AddJobs(jobs...)
	for _, job := range jobs {
		action := "queued"
		switch {
		case f.silent:
			continue
		case job.Conclusion != "":
			action = "completed"
		case !job.Started.IsZero():
			action = "in_progress"
		}
		delivery := job.Event(action)
		event, err := github.ParseDelivery(delivery.Event, delivery.Body)
		require.NoError(f.t, err)
		_, err = f.CI.Routing.Record(f.t.Context(), f.admin.Org.ID, event)
		require.NoError(f.t, err)
	}
}

// step takes one step, and returns how long the task asks to wait, or 0 if it is done.
func (f *fixture) step() time.Duration {
	f.t.Helper()
	err := f.CI.Rescue.Advance(f.t.Context(), task.Task{Kind: rescue.AdvanceTask, OrgID: f.admin.Org.ID})
	if err != nil {
		require.ErrorIs(f.t, err, task.ErrUnfinished)
	}
	return task.DelayOf(err)
}

func (f *fixture) find() {
	f.t.Helper()
	require.NoError(f.t, f.CI.Rescue.Find(f.t.Context()))
}

// firstStep finds the stalled runs, and checks the first.
func (f *fixture) firstStep() {
	f.t.Helper()
	f.find()
	f.advance(f.step())
}

// finish lets time pass as the queue would, until no rescue is open.
func (f *fixture) finish() {
	f.t.Helper()
	f.find()
	for range 1000 {
		delay := f.step()
		if delay == 0 {
			return
		}
		f.advance(delay)
	}
	require.FailNow(f.t, "a rescue never ends")
}

// byHand does to a run what a person would on GitHub.
func (r *run) byHand(action string) {
	t := r.f.t
	t.Helper()
	address := r.f.hub.APIURL + "/repos/" + r.Repository + "/actions/runs/" + strconv.FormatInt(r.ID, 10) + "/" + action + "?by=hand"
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+r.f.hub.NewToken(writer))
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Less(t, response.StatusCode, 300)
}

// changes lists AutoPilot's calls that were meant to change a run, such as "cancel 202".
func (f *fixture) changes() (calls []string) {
	for _, call := range f.hub.Calls("/actions/runs/") {
		if call.Method == http.MethodPost && !strings.Contains(call.Path, "by=hand") {
			calls = append(calls, call.Path[strings.LastIndex(call.Path, "/")+1:]+" "+strconv.Itoa(call.Status))
		}
	}
	return calls
}

// rescue returns what History shows for the run's decision.
func (r *run) rescue() *rescue.Rescue {
	t := r.f.t
	t.Helper()
	decision, _, err := r.f.CI.Reports.Decision(t.Context(), r.f.admin, r.decision.ID)
	require.NoError(t, err)
	rescues, err := r.f.CI.Rescue.OfDecisions(t.Context(), r.f.admin, decision)
	require.NoError(t, err)
	return rescues.Of(decision)
}

// requireEnded requires the run's rescue to have ended so, with one alert. It returns that alert's text.
func (r *run) requireEnded(state rescue.State, cause rescue.Cause) string {
	t := r.f.t
	t.Helper()
	got := r.rescue()
	require.NotNil(t, got)
	require.Equal(t, []any{state, cause}, []any{got.State, got.Cause})

	alerts := slices.DeleteFunc(r.f.alerts(), func(a alert.Alert) bool { return !strings.HasSuffix(a.Path, r.decision.ID) })
	require.Len(t, alerts, 1)
	require.NotContains(t, alerts[0].Text, "because .")
	return alerts[0].Text
}

func (r *run) requireRescued() {
	r.f.t.Helper()
	r.requireEnded(rescue.Rescued, "")
	require.Equal(r.f.t, []string{"cancel 202", "rerun 201"}, r.f.changes())
}

func (r *run) requireNothingTold() {
	r.f.t.Helper()
	require.Nil(r.f.t, r.rescue())
	require.Empty(r.f.t, r.f.alerts())
}

func (f *fixture) alerts() []alert.Alert {
	f.t.Helper()
	entries, _, err := f.Alerts.List(f.t.Context(), f.admin, alert.Filter{})
	require.NoError(f.t, err)
	return domain.Map(entries, func(e alert.Entry) alert.Alert { return e.Alert })
}

func (f *fixture) totals() routing.Totals {
	f.t.Helper()
	report, err := f.CI.Reports.Report(f.t.Context(), f.admin, reports.Query{})
	require.NoError(f.t, err)
	return report.Totals
}
