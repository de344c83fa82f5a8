package connection_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db/dbtest"
	"autopilot/domain"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/runners"
	"autopilot/domain/pricing"
	"autopilot/handlers/github/githubtest"
)

func TestImportReadsEveryPageOfThePeriod(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for i := range 105 {
			f.hub.AddRepository(githubtest.Repository{Name: fmt.Sprint("empty-", i)})
		}
		f.addRuns("api", 120, time.Hour)
		wide := f.job("web", 89*day)
		for i := range 130 {
			wide.JobID = int64(9000 + i)
			wide.Name = fmt.Sprintf("test (%d)", i)
			f.hub.AddJobs(wide)
		}
		f.hub.AddJobs(f.job("api", 91*day), f.job("web", 91*day))

		f.connect(githubtest.Grant{})
		require.Equal(t, connection.Running, f.status().State)
		f.sync()
		f.requireDone(250)
		require.Equal(t, 107, f.status().Repositories)
		require.Len(t, f.hub.Calls("/jobs"), 122, "each run is read once, and the wide one has two pages")
	})
}

func TestImportSplitsAPeriodThatGitHubWillNotListWhole(t *testing.T) {
	t.Parallel()
	f := newFixture(t, dbtest.SQLite(t), githubtest.Options{})
	const runs = 1150
	job := f.job("api", 0)
	createdAt := func(i int) time.Time { return start.Add(-40 * day).Add(time.Duration(i/7) * time.Second) }
	f.hub.AddRepository(githubtest.Repository{Name: "api", History: &githubtest.History{
		Runs: runs, FirstRunID: 1, CreatedAt: createdAt,
		Jobs: func(i int) []citest.Job {
			job := job
			job.ID, job.JobID = int64(i+1), int64(i+1)
			job.Created, job.Started, job.Completed = createdAt(i), createdAt(i), createdAt(i).Add(time.Minute)
			return []citest.Job{job}
		},
	}})

	f.connect(githubtest.Grant{})
	f.sync()
	f.requireDone(runs)
}

func TestImportReadsRecentRunsOfEveryRepositoryFirst(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("busy", 60, day)
		for i := range 25 {
			f.hub.AddJobs(f.job(fmt.Sprint("other-", i), 36*time.Hour))
		}
		f.connect(githubtest.Grant{})

		f.step()
		require.EqualValues(t, 1, f.report().Totals.Jobs, "today's figures do not wait for every repository to be looked at")
		for f.status().Jobs < 27 {
			f.step()
		}
		require.Len(t, f.report().ByRepository, 26)
		require.Equal(t, connection.Running, f.status().State)

		importing, err := f.CI.Connection.IsImportingSince(t.Context(), f.admin.Org.ID, start.Add(-55*day))
		require.NoError(t, err)
		require.True(t, importing)
		importing, err = f.CI.Connection.IsImportingSince(t.Context(), f.admin.Org.ID, start.Add(-day))
		require.NoError(t, err)
		require.False(t, importing)
	})
}

const deployingWorkflow = `
jobs:
  test: {runs-on: ubuntu-24.04}
  web:
    name: Browser tests
  ship:
    name: Deploy to ${{ inputs.target }}
    environment: {name: production}
`

// variedHistory adds jobs of every kind to GitHub, and returns the deliveries that it sends for them.
func (f *fixture) variedHistory() (deliveries []citest.Delivery) {
	add := func(job citest.Job, actions ...string) {
		job.RepositoryID = int64(len(job.Repository))
		job.Commit = fmt.Sprintf("%040x", job.ID)
		job.Branch = "main"
		f.hub.AddJobs(job)
		deliveries = append(deliveries, job.RunEvent("in_progress"))
		for _, action := range actions {
			deliveries = append(deliveries, job.Event(action))
		}
	}
	whole := []string{"queued", "in_progress", "completed"}

	for i := range 20 {
		job := f.job("api", time.Duration(i+1)*4*day)
		job.Completed = job.Completed.Add(time.Duration(i) * 17 * time.Second)
		add(job, whole...)

		job = f.job("site", time.Duration(i+1)*3*day)
		job.Public = true
		job.Path = ".github/workflows/Pages.yaml"
		job.Labels = []string{[]string{"ubuntu-latest", "blacksmith-4vcpu-ubuntu-2404", "homemade"}[i%3]}
		add(job, whole...)
	}

	// "Re-run failed jobs" repeats one job, and copies the other under a new id.
	passed := f.job("api", 5*day)
	failed := f.again(passed, 0)
	failed.Attempt, failed.Name, failed.Conclusion = 1, "Browser tests", "failure"
	repeated := f.again(failed, time.Hour)
	repeated.Conclusion = "success"
	copied := f.again(passed, 0)
	copied.Created = repeated.Created
	for _, job := range []citest.Job{passed, failed, repeated, copied} {
		add(job, whole...)
	}

	approved := f.job("api", 6*day)
	approved.Name = "Deploy to eu"
	approved.Started = approved.Started.Add(3 * time.Hour)
	approved.Completed = approved.Completed.Add(3 * time.Hour)
	add(approved, "waiting", "queued", "in_progress", "completed")
	f.hub.SetFile("api", workflowPath, deployingWorkflow)

	skipped := f.job("api", 7*day)
	skipped.Conclusion, skipped.NoRunner = "skipped", true
	add(skipped, "completed")
	add(f.job("api", 30*time.Second), "queued", "in_progress")
	return deliveries
}

func TestAnImportThatIsKilledAndOverlapsTheWebhookMatchesDeliveriesAlone(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		reference := newFixture(t, dbtest.SQLite(t), githubtest.Options{})
		reference.deliver(reference.variedHistory()...)

		deliveries := f.variedHistory()
		f.deliver(deliveries[:len(deliveries)/3]...)
		f.connect(githubtest.Grant{})
		f.step()

		// The server dies partway through a step, with some runs read and not stored.
		before := len(f.hub.Calls("/jobs"))
		release := f.hub.Inject(githubtest.Fault{Path: "/jobs", Skip: 5, Hang: true})
		ctx, kill := context.WithCancel(t.Context())
		go func() {
			for len(f.hub.Calls("/jobs")) < before+6 && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			kill()
		}()
		require.ErrorIs(t, f.CI.Connection.Sync(ctx, f.task()), context.Canceled)
		release()
		require.Equal(t, connection.Running, f.status().State)

		f.serve(f.DB, f.hub.APIURL)
		f.sync()
		require.Equal(t, reference.report(), f.report(), "with the deliveries that were missed filled in")
		require.EqualValues(t, 47, f.status().Jobs)

		f.deliver(deliveries...)
		require.Equal(t, reference.report(), f.report(), "after every delivery has come too")
	})
}

func TestANewTokenCarriesOnAndANewConnectionCountsNothingTwice(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 30, day)
		f.connect(githubtest.Grant{})
		f.step()
		f.connect(githubtest.Grant{})
		f.sync()
		f.requireDone(30)
		require.Len(t, f.hub.Calls("/jobs"), 30)

		require.NoError(t, f.CI.Connection.Disconnect(t.Context(), f.admin))
		calls := len(f.hub.Calls(""))
		require.NoError(t, f.CI.Connection.Sync(t.Context(), f.task()), "the task ends")
		require.Len(t, f.hub.Calls(""), calls)
		require.EqualValues(t, 30, f.report().Totals.Jobs)

		f.connect(githubtest.Grant{})
		f.sync()
		f.requireDone(30)
	})
}

func TestImportOfAPersonalAccount(t *testing.T) {
	t.Parallel()
	f := newFixture(t, dbtest.SQLite(t), githubtest.Options{Personal: true})
	f.addRuns("private", 2, day)
	f.connect(githubtest.Grant{})
	f.sync()
	f.requireDone(2)
	require.Empty(t, f.hub.Calls("hosted-runners"))
}

func TestLargerRunnersArePricedFromTheBookOrNotAtAll(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.hub.AddHostedRunners(
			githubtest.HostedRunner{Name: "Big-Box", Cores: 8, Image: "Ubuntu Latest (24.04)"},
			githubtest.HostedRunner{Name: "negotiated", Cores: 16},
			githubtest.HostedRunner{Name: "huge", Cores: 96},
			githubtest.HostedRunner{Name: "trainer", Cores: 4, Size: "gpu-t4-4-core"},
			githubtest.HostedRunner{Name: "ubuntu-latest-4-cores", Cores: 4},
		)
		own := runners.OwnRunnerInput{Label: "negotiated", Provider: "github", OS: "linux", Arch: "x64", VCPUs: 16, MemoryGiB: 64, USDPerMinute: new(0.5)}
		require.NoError(t, f.CI.Runners.SaveOwnRunner(t.Context(), f.admin, own))
		for _, label := range []string{"Big-Box", "negotiated", "huge", "trainer"} {
			job := f.job("api", day)
			job.Labels, job.RunnerGroup = []string{label}, "Default"
			f.hub.AddJobs(job)
		}

		f.connect(githubtest.Grant{})
		f.sync()
		totals := f.report().Totals
		require.Equal(t, pricing.USD(2*0.022+2*0.5), totals.Cost)
		require.EqualValues(t, 2, totals.Unpriced)
		defined, err := f.CI.Runners.OwnRunners(t.Context(), f.admin)
		require.NoError(t, err)
		require.ElementsMatch(t, []string{"ubuntu-24.04", ""}, domain.Map(defined, func(r runners.OwnRunner) string { return r.Image }))
	})
}

func TestOptionalPermissionsOnlyGiveNotices(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 3, day)
		f.connect(githubtest.Grant{Lacks: []string{githubtest.Contents, githubtest.OrganizationAdministration}})
		f.sync()
		f.requireDone(3)
		require.Len(t, f.status().Notices, 2)
		require.Len(t, f.hub.Calls("/contents/"), 1)
	})
}

func TestAWorkflowFileTiesDisplayNamesToKeys(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		route := func(runID int, names string) routing.Decision {
			request, err := routing.ParseRequest(fmt.Appendf(nil, `{"repository": "acme/api", "workflow_path": "ci.yml", "run_id": %d,
				"default": "ubuntu-24.04", "jobs": {"web": "", "test": ""}, "names": {%s}}`, runID, names))
			require.NoError(t, err)
			decision, err := f.CI.Routing.Route(t.Context(), f.admin, request)
			require.NoError(t, err)
			return decision
		}
		early := route(900, "")

		f.hub.AddJobs(f.job("api", day))
		f.hub.SetFile("api", workflowPath, deployingWorkflow)
		f.connect(githubtest.Grant{})
		f.sync()

		require.Equal(t, early.ID, route(900, "").ID, "a repeated request is still recognized")
		require.Equal(t, "Browser tests", route(901, "").Jobs[1].DisplayName)
		require.Equal(t, "Mine", route(902, `"web": "Mine"`).Jobs[1].DisplayName)
	})
}

func TestImportCarriesOnPastARepositoryThatItCannotRead(t *testing.T) {
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusUnavailableForLegalReasons} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				f.addRuns("api", 2, day)
				f.addRuns("vault", 3, day)
				f.hub.Deny("vault", status)
				f.connect(githubtest.Grant{})
				f.sync()
				f.requireDone(2)
				skipped := f.status().Skipped
				require.Len(t, skipped, 1)
				require.Contains(t, f.status().Message, "acme/vault. "+skipped[0].Problem.Message+" "+skipped[0].Problem.Fix)

				f.hub.Deny("vault", 0)
				f.syncFor(2 * time.Minute)
				f.requireDone(5)
				require.Empty(t, f.status().Skipped)
			})
		})
	}
}

func TestProgressShowsHowFarBackTheImportHasGot(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for age := range 60 {
			f.hub.AddJobs(f.job("api", time.Duration(age+1)*day))
		}
		f.connect(githubtest.Grant{})
		f.step()
		require.Zero(t, f.status().RepositoriesDone)
		require.WithinDuration(t, f.now().Add(-time.Duration(f.status().Jobs+1)*day), f.status().ReachedAt, time.Hour)

		f.sync()
		require.Zero(t, f.status().ReachedAt)
	})
}
