package rescue_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db/cistore"
	"autopilot/db/dbtest"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/rescue"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/github/githubtest"
)

const (
	calledPath   = ".github/workflows/called.yml"
	remoteCall   = "acme/shared/" + calledPath + "@v1"
	callsLocal   = plainWorkflow + "  more: {uses: ./" + calledPath + "}\n"
	callsRemote  = plainWorkflow + "  more: {uses: " + remoteCall + "}\n"
	pullRequest  = "pull_request"
	pinnedCommit = "abc123"
)

// condition sets up a run before it is routed, or changes things once it waits.
type condition struct {
	request fields
	before  func(f *fixture, r *run)
	after   func(f *fixture, r *run)
	cause   rescue.Cause
}

func (c condition) play(t *testing.T) (*fixture, *run) {
	t.Parallel()
	f := newFixture(t, dbtest.SQLite(t))
	r := f.newRun()
	if c.before != nil {
		c.before(f, r)
	}
	r.begin(c.request)
	f.advance(routing.StallAfter)
	if c.after != nil {
		c.after(f, r)
	}
	f.finish()
	return f, r
}

func withTraits(traits githubtest.RunTraits) func(*fixture, *run) {
	return func(f *fixture, r *run) { f.hub.SetRunTraits(r.ID, traits) }
}

// withFiles takes paths and contents in pairs, and sets them at the run's commit only.
func withFiles(pairs ...string) func(*fixture, *run) {
	return func(f *fixture, _ *run) {
		files := map[string]string{}
		for i := 0; i < len(pairs); i += 2 {
			files[pairs[i]] = pairs[i+1]
		}
		f.hub.SetRef(repository, commit, files)
	}
}

func withHiddenRefs(name string, status int) func(*fixture, *run) {
	return func(f *fixture, r *run) {
		r.Branch = name
		f.hub.Inject(githubtest.Fault{Path: "/git/", Status: status})
	}
}

func withLaterRun(change func(later *run)) func(*fixture, *run) {
	return func(f *fixture, _ *run) {
		later := f.newRun()
		change(later)
		f.hub.AddJobs(later.queued("route", "ubuntu-slim"))
	}
}

func TestWhatForbidsARescueOnlyAlerts(t *testing.T) {
	atWorkflow := settings.Level{Repository: repository, WorkflowPath: workflowPath}
	for name, c := range map[string]condition{
		"the action's release input": {cause: rescue.Release, request: fields{"release": true}},
		"release turned on since": {cause: rescue.Release, after: func(f *fixture, _ *run) {
			f.configure(settings.ValuesInput{Level: atWorkflow, Release: new(true)})
		}},
		"release turned off since": {
			cause:  rescue.Release,
			before: func(f *fixture, _ *run) { f.configure(settings.ValuesInput{Level: atWorkflow, Release: new(true)}) },
			after:  func(f *fixture, _ *run) { f.configure(settings.ValuesInput{Level: atWorkflow}) },
		},
		"a release event": {cause: rescue.Release, before: withTraits(githubtest.RunTraits{Event: "release"})},
		"a tag that shares a branch's name": {cause: rescue.Release, before: func(f *fixture, _ *run) {
			f.hub.SetRef(repository, "refs/tags/main", nil)
		}},
		"a tag that has been deleted":                {cause: rescue.Release, before: func(_ *fixture, r *run) { r.Branch = "v1.2.0" }},
		"a major version, where refs are hidden":     {cause: rescue.Release, before: withHiddenRefs("v2", http.StatusNotFound)},
		"a package's version, where refs are hidden": {cause: rescue.Release, before: withHiddenRefs("api@1.4.0", http.StatusForbidden)},
		"a merge queue":                              {cause: rescue.MergeQueue, before: withTraits(githubtest.RunTraits{Event: "merge_group"})},

		"no workflow file": {cause: rescue.WorkflowUnreadable, before: func(_ *fixture, r *run) { r.Path = ".github/workflows/gone.yml" }},
		"no access to contents": {cause: rescue.WorkflowUnreadable, after: func(f *fixture, _ *run) {
			f.hub.SetGrant(f.token, githubtest.Grant{Writes: writer.Writes, Lacks: []string{githubtest.Contents}})
		}},
		"a file that is not YAML":    {cause: rescue.WorkflowUnreadable, before: withFiles(workflowPath, "jobs: [")},
		"a missing local workflow":   {cause: rescue.WorkflowUnreadable, before: withFiles(workflowPath, callsLocal)},
		"a missing remote workflow":  {cause: rescue.WorkflowUnreadable, before: withFiles(workflowPath, callsRemote)},
		"a call that makes no sense": {cause: rescue.WorkflowUnreadable, before: withFiles(workflowPath, "jobs:\n  a: {uses: ../../user}\n")},

		"an environment at the run's commit": {cause: rescue.UsesEnvironment, before: withFiles(workflowPath, deployingWorkflow)},
		"an environment in an alias": {
			cause: rescue.UsesEnvironment, before: withFiles(workflowPath, "x: &job {environment: {name: prod}}\njobs:\n  a: *job\n"),
		},
		"an environment in a local workflow": {cause: rescue.UsesEnvironment, before: withFiles(workflowPath, callsLocal, calledPath, deployingWorkflow)},
		"an environment two calls deep, at the commit that the run uses": {cause: rescue.UsesEnvironment, before: func(f *fixture, r *run) {
			withFiles(workflowPath, callsRemote)(f, r)
			f.hub.SetFile("shared", calledPath, plainWorkflow)
			f.hub.SetRef("shared", pinnedCommit, map[string]string{calledPath: "jobs:\n  a: {uses: ./" + workflowPath + "}\n", workflowPath: deployingWorkflow})
			f.hub.SetRunTraits(r.ID, githubtest.RunTraits{Calls: map[string]string{remoteCall: pinnedCommit}})
		}},
		"an environment on a pull request's base": {cause: rescue.UsesEnvironment, before: func(f *fixture, r *run) {
			f.hub.SetRef(repository, pinnedCommit, map[string]string{workflowPath: deployingWorkflow})
			f.hub.SetRunTraits(r.ID, githubtest.RunTraits{Event: pullRequest, BaseCommit: pinnedCommit})
		}},

		"a newer run": {cause: rescue.NewerRun, after: withLaterRun(func(*run) {})},

		"a running job that was never delivered": {cause: rescue.JobStarted, after: func(f *fixture, r *run) { f.hub.AddJobs(r.running("lint", hosted)) }},
		"a job that passed":                      {cause: rescue.JobStarted, after: func(f *fixture, r *run) { f.report(r.finished("lint", hosted, "success")) }},
		"a job that failed":                      {cause: rescue.JobStarted, after: func(f *fixture, r *run) { f.report(r.finished("lint", hosted, "failure")) }},
		"a job that failed on a runner that is not named": {cause: rescue.JobStarted, after: func(f *fixture, r *run) {
			job := r.finished("migrate", hosted, "failure")
			job.NoRunner = true
			f.report(job)
		}},
		"a namesake of the routing job": {cause: rescue.JobStarted, after: func(f *fixture, r *run) {
			f.report(r.finished("network / route", hosted, "success"))
		}},
		"another job on the routing job's runner": {cause: rescue.JobStarted, after: func(f *fixture, r *run) {
			job := r.finished("migrate", hosted, "success")
			job.RunnerName = "runner of route"
			f.report(job)
		}},

		"no connection": {cause: rescue.NoConnection, after: func(f *fixture, _ *run) {
			require.NoError(f.t, f.CI.Connection.Disconnect(f.t.Context(), f.admin))
		}},
		"GitHub's outage": {cause: rescue.GitHubFailed, after: func(f *fixture, _ *run) {
			f.hub.Inject(githubtest.Fault{Path: "/jobs", Status: http.StatusServiceUnavailable, RetryAfter: 5 * time.Minute})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f, r := c.play(t)
			f.finish()

			require.Contains(t, r.requireEnded(rescue.Declined, c.cause), "left the run alone")
			require.Empty(t, f.changes())
			r.Attempt++
			require.NotEqual(t, routing.ReasonRescued, r.route(nil).Jobs[0].Reason)
		})
	}
}

func TestWhatDoesNotForbidARescue(t *testing.T) {
	for name, c := range map[string]condition{
		"a skipped job":                      {after: func(f *fixture, r *run) { f.report(r.finished("docs", hosted, "skipped")) }},
		"another job that is queued":         {after: func(f *fixture, r *run) { f.report(r.queued("lint", hosted)) }},
		"a request that names no runner":     {request: fields{"runner_name": ""}},
		"a routing job with another name":    {request: fields{"route_job": "pick"}},
		"a newer run on another branch":      {after: withLaterRun(func(later *run) { later.Branch = "next" })},
		"a newer run of another workflow":    {after: withLaterRun(func(later *run) { later.Path = calledPath })},
		"a tag that begins like the branch":  {before: func(f *fixture, _ *run) { f.hub.SetRef(repository, "refs/tags/main-1", nil) }},
		"workflows that call each other":     {before: withFiles(workflowPath, callsLocal, calledPath, callsLocal)},
		"routing that has been paused since": {after: func(f *fixture, _ *run) { f.configure(settings.ValuesInput{PausedUntil: "2027-01-01"}) }},
		"being found hours late":             {after: func(f *fixture, _ *run) { f.advance(3 * time.Hour) }},
		"refs that are not found":            {before: withHiddenRefs("main", http.StatusNotFound)},
		"refs that are denied":               {before: withHiddenRefs("dev2/fix-404", http.StatusForbidden)},
		"a branch with a slash": {before: func(f *fixture, r *run) {
			r.Branch = "fix/a#1"
			f.hub.SetRef(repository, "refs/heads/fix/a#1", nil)
		}},
		"an environment that came after the run's commit": {before: func(f *fixture, r *run) {
			f.hub.SetFile(repository, workflowPath, deployingWorkflow)
			withFiles(workflowPath, plainWorkflow)(f, r)
		}},
		"a remote workflow with no environment": {before: func(f *fixture, r *run) {
			withFiles(workflowPath, callsRemote)(f, r)
			f.hub.SetFile("shared", calledPath, plainWorkflow)
		}},
		"a pull request that adds its workflow": {before: func(f *fixture, r *run) {
			r.Path = calledPath
			withFiles(calledPath, plainWorkflow)(f, r)
			f.hub.SetRunTraits(r.ID, githubtest.RunTraits{Event: pullRequest, BaseCommit: pinnedCommit})
		}},
		"a second routing job": {after: func(f *fixture, r *run) {
			f.report(r.finished("web / route", "ubuntu-slim", "success"))
			r.route(fields{"runner_name": "runner of web / route", "jobs": fields{"build": ""}})
		}},
		"a repository that opts in": {before: func(f *fixture, _ *run) {
			f.configure(settings.ValuesInput{Rescue: settings.Set(false)})
			f.configure(settings.ValuesInput{Level: settings.Level{Repository: repository}, Rescue: settings.Set(true)})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			_, r := c.play(t)
			r.requireRescued()
		})
	}
}

func TestWhatNeedsNoRescueTellsNobody(t *testing.T) {
	for name, c := range map[string]condition{
		"rescue is off by default": {before: func(f *fixture, _ *run) {
			f.configure(settings.ValuesInput{Rescue: settings.Optional[bool]{Given: true}})
		}},
		"the workflow opts out": {before: func(f *fixture, _ *run) {
			f.configure(settings.ValuesInput{Level: settings.Level{Repository: repository, WorkflowPath: workflowPath}, Rescue: settings.Set(false)})
		}},
		"rescue is turned off once the run is found": {after: func(f *fixture, _ *run) {
			f.find()
			f.configure(settings.ValuesInput{Rescue: settings.Set(false)})
		}},
		"the wait is a second short": {after: func(f *fixture, _ *run) { f.advance(-time.Second) }},
		"the provider is only busy": {after: func(f *fixture, _ *run) {
			other := f.newRun()
			other.Branch = "next"
			f.report(other.running("test", ubicloud))
		}},
		"the job's start was not delivered": {after: func(f *fixture, r *run) {
			r.test.Started = f.now()
			f.hub.AddJobs(r.test)
		}},
		"a person cancelled the run": {after: func(_ *fixture, r *run) { r.byHand("cancel") }},
		"a person's cancel is under way": {after: func(f *fixture, r *run) {
			f.hub.AddJobs(r.queued("lint", hosted))
			f.hub.SetRunTraits(r.ID, githubtest.RunTraits{Always: []string{"test"}})
			r.byHand("cancel")
		}},
		"a person cancelled the routing job, which a job with always() outlives": {after: func(f *fixture, r *run) {
			route := f.hub.Jobs(repository, r.ID)[0]
			route.Conclusion = "cancelled"
			f.hub.AddJobs(route)
		}},
		"a person re-ran the run": {after: func(_ *fixture, r *run) {
			r.byHand("cancel")
			r.byHand("rerun")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f, r := c.play(t)
			r.requireNothingTold()
			require.Empty(t, f.changes())
		})
	}
}

func TestAJobWithTheLabelWrittenInIsNotRescued(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		r := f.newRun()
		r.decision = r.route(fields{"jobs": fields{"lint": "ubuntu-slim"}})
		f.report(r.queued("test", ubicloud))
		f.advance(time.Hour)
		f.finish()

		r.requireNothingTold()
		require.Empty(t, f.changes())
	})
}

func TestAMatrixJobOfAConvertedWorkflowIsRescued(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		const key, name = "test (ubuntu-24.04)", "Test on ubuntu-24.04, Node "
		r := f.newRun()
		f.hub.SetRunTraits(r.ID, githubtest.RunTraits{Event: pullRequest, BaseCommit: pinnedCommit})
		f.report(r.finished("route", "ubuntu-slim", "success"))
		r.decision = r.route(fields{"default": "ubuntu-latest", "jobs": fields{key: hosted}, "names": fields{key: name + "*"}})
		f.report(r.queued(name+"22", ubicloud), r.queued(name+"24", ubicloud))
		f.advance(routing.StallAfter)
		f.finish()

		r.requireRescued()
	})
}

func TestAnAppRescuesOnlyWithWriteAccess(t *testing.T) {
	for access, cause := range map[connection.Access]rescue.Cause{connection.WriteAccess: "", connection.ReadAccess: rescue.NoWriteAccess} {
		t.Run(string(access), func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				app := f.hub.CreateApp(githubtest.Manifest{Permissions: map[string]string{githubtest.Actions: string(access), githubtest.Contents: "read"}})
				c, _, err := f.CI.Connection.Credentials(t.Context(), f.admin.Org.ID)
				require.NoError(t, err)
				c.Token = ""
				c.App = &connection.App{
					AppInfo:    connection.AppInfo{ID: app.ID, Owner: c.Owner, Access: access, InstallationID: f.hub.Install(app)},
					PrivateKey: connection.Secret(app.PEM),
				}
				save := func(tx connection.Tx) error { return tx.SaveConnection(t.Context(), c) }
				require.NoError(t, cistore.New(f.DB).Connection.Update(t.Context(), f.admin.Org.ID, save))

				missing, err := f.CI.Rescue.MissingAccess(t.Context(), f.admin)
				require.NoError(t, err)
				require.Equal(t, cause, missing)
				r := f.stalledRun()
				f.finish()
				require.Equal(t, cause, r.rescue().Cause)
				require.Equal(t, cause == "", r.rescue().State == rescue.Rescued)
			})
		})
	}
}

func TestALackOfWriteAccessIsToldOnceAndWarnedOf(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		missing := func() rescue.Cause {
			cause, err := f.CI.Rescue.MissingAccess(t.Context(), f.admin)
			require.NoError(t, err)
			return cause
		}
		f.hub.SetGrant(f.token, githubtest.Grant{})
		f.hub.SetRef(repository, "refs/heads/next", nil)
		other := f.newRun()
		other.Branch = "next"
		other.begin(nil)
		r := f.stalledRun()
		require.Empty(t, missing())
		f.finish()

		require.Equal(t, []string{"cancel 403", "cancel 403"}, f.changes())
		require.Equal(t, rescue.NoWriteAccess, r.rescue().Cause)
		require.Equal(t, rescue.NoWriteAccess, other.rescue().Cause)
		require.Len(t, f.alerts(), 1)
		require.Contains(t, f.alerts()[0].Text, "Give the token write access to Actions")
		require.Equal(t, rescue.NoWriteAccess, missing())

		f.hub.SetGrant(f.token, writer)
		f.advance(time.Hour)
		r = f.stalledRun()
		f.finish()
		r.requireEnded(rescue.Rescued, "")
		require.Empty(t, missing())
	})
}
