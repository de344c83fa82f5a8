package connection_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app"
	"autopilot/db"
	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/reports"
	"autopilot/domain/task"
	"autopilot/handlers/github"
	"autopilot/handlers/github/githubtest"
)

const (
	day          = 24 * time.Hour
	workflowPath = ".github/workflows/ci.yml"
)

var start = time.Date(2026, 12, 16, 12, 0, 0, 0, time.UTC)

// fixture is the product without its task queue, so that a test takes each step of the import itself.
type fixture struct {
	*app.App
	t      *testing.T
	hub    *githubtest.Server
	client *github.Client
	admin  account.Caller
	clock  *atomic.Int64
	lastID int64
}

func each(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, database *db.DB) { test(t, newFixture(t, database, githubtest.Options{})) })
}

func newFixture(t *testing.T, database *db.DB, options githubtest.Options) *fixture {
	f := &fixture{t: t, admin: dbtest.Owner(t, database), clock: new(atomic.Int64)}
	f.clock.Store(start.UnixMilli())
	options.Now = f.now
	f.hub = githubtest.Start(t, options)
	f.serve(database, f.hub.APIURL)
	return f
}

// serve starts a server that has nothing in memory.
func (f *fixture) serve(database *db.DB, apiURL string) {
	var err error
	f.App, err = app.New(f.t.Context(), database, f.now)
	require.NoError(f.t, err)
	f.t.Cleanup(f.Close)
	f.client = github.NewClient(apiURL, f.now)
	f.CI.Connection.UseGitHub(f.client)
}

func (f *fixture) now() time.Time {
	return time.UnixMilli(f.clock.Load()).UTC()
}

func (f *fixture) advance(d time.Duration) {
	f.clock.Add(d.Milliseconds())
}

// connect returns the token that it connects with.
func (f *fixture) connect(grant githubtest.Grant) string {
	f.t.Helper()
	token := f.hub.NewToken(grant)
	require.NoError(f.t, f.CI.Connection.ConnectToken(f.t.Context(), f.admin, connection.TokenInput{Owner: "acme", Token: token}))
	return token
}

func (f *fixture) connectApp() *githubtest.App {
	f.t.Helper()
	created := f.hub.CreateApp(githubtest.Manifest{})
	c := connection.Connection{
		ID:     "by app",
		APIURL: f.hub.APIURL,
		Owner:  connection.Account{ID: 1000, Login: "acme", Organization: true},
		App: &connection.App{
			AppInfo:    connection.AppInfo{ID: created.ID, Owner: connection.Account{ID: 1000}, InstallationID: f.hub.Install(created)},
			PrivateKey: connection.Secret(created.PEM),
		},
		ConnectedAt: f.now(),
		Progress:    connection.Progress{Since: f.now().Add(-connection.ImportPeriod)},
	}
	ctx := f.t.Context()
	require.NoError(f.t, cistore.New(f.DB).Connection.Update(ctx, f.admin.Org.ID, func(tx connection.Tx) error { return tx.SaveConnection(ctx, c) }))
	return created
}

func (f *fixture) task() task.Task {
	return task.Task{Kind: connection.SyncTask, OrgID: f.admin.Org.ID}
}

// step returns how long the task asks to wait for its next one.
func (f *fixture) step() time.Duration {
	f.t.Helper()
	err := f.CI.Connection.Sync(f.t.Context(), f.task())
	require.ErrorIs(f.t, err, task.ErrUnfinished)
	return task.DelayOf(err)
}

// sync takes steps until the task asks to wait, and returns for how long.
func (f *fixture) sync() time.Duration {
	f.t.Helper()
	for range 1000 {
		if delay := f.step(); delay > 0 {
			return delay
		}
	}
	require.FailNow(f.t, "the task never waits")
	return 0
}

// syncFor lets time pass as the queue would.
func (f *fixture) syncFor(d time.Duration) {
	f.t.Helper()
	for end := f.now().Add(d); f.now().Before(end); {
		f.advance(f.sync())
	}
	f.sync()
}

func (f *fixture) status() connection.Import {
	f.t.Helper()
	status, err := f.CI.Connection.Status(f.t.Context(), f.admin)
	require.NoError(f.t, err)
	return status.Import
}

func (f *fixture) requireProblem(state connection.State, kind connection.ProblemKind) {
	f.t.Helper()
	status := f.status()
	require.Equal(f.t, state, status.State, status.Message)
	require.Equal(f.t, kind, status.Problem.Kind)
	require.Contains(f.t, status.Message, status.Problem.Fix)
	require.True(f.t, state == connection.Waiting || status.Problem.Fix != "")
}

// requireDone requires that the status and the report both count so many jobs.
func (f *fixture) requireDone(jobs int64) {
	f.t.Helper()
	status := f.status()
	require.Equal(f.t, connection.Done, status.State, status.Message)
	require.Equal(f.t, status.Repositories, status.RepositoriesDone)
	require.Equal(f.t, jobs, status.Jobs)
	require.Equal(f.t, jobs, f.report().Totals.Jobs)
}

func (f *fixture) report() reports.Report {
	f.t.Helper()
	var query reports.Query
	query.Period = domain.PeriodQuery{From: "2026-08-01", To: "2027-06-30"}
	report, err := f.CI.Reports.Report(f.t.Context(), f.admin, query)
	require.NoError(f.t, err)
	return report
}

// job returns the one job of a new run. It was created some time ago, and took 90 seconds.
func (f *fixture) job(repository string, ago time.Duration) citest.Job {
	f.lastID++
	created := f.now().Add(-ago)
	return citest.Job{
		Run:   citest.Run{Repository: "acme/" + repository, Path: workflowPath, Workflow: "CI", ID: f.lastID, Attempt: 1},
		JobID: f.lastID, Name: "test", Labels: []string{"ubuntu-24.04"}, Conclusion: "success",
		Created: created, Started: created.Add(5 * time.Second), Completed: created.Add(95 * time.Second),
	}
}

// again returns a job as another attempt runs it, some time later.
func (f *fixture) again(job citest.Job, later time.Duration) citest.Job {
	f.lastID++
	job.JobID = f.lastID
	job.Attempt++
	job.Created = job.Created.Add(later)
	job.Started = job.Started.Add(later)
	job.Completed = job.Completed.Add(later)
	return job
}

// addRuns adds finished runs at even steps into the past.
func (f *fixture) addRuns(repository string, runs int, step time.Duration) {
	for i := range runs {
		f.hub.AddJobs(f.job(repository, 2*time.Minute+time.Duration(i)*step))
	}
}

func (f *fixture) deliver(deliveries ...citest.Delivery) {
	f.t.Helper()
	for _, delivery := range deliveries {
		event, err := github.ParseDelivery(delivery.Event, delivery.Body)
		require.NoError(f.t, err)
		event.Host = "github.com"
		_, err = f.CI.Routing.Record(f.t.Context(), f.admin.Org.ID, event)
		require.NoError(f.t, err)
	}
}
