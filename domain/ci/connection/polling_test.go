package connection_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/connection"
	"autopilot/domain/pricing"
	"autopilot/handlers/github/githubtest"
)

func TestPollingFindsNewRunsAndRepositories(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.hub.AddJobs(f.job("api", 50*day))
		f.connect(githubtest.Grant{})
		f.sync()

		f.hub.AddJobs(f.job("api", -time.Minute), f.job("new", 10*day))
		f.syncFor(5 * time.Minute)
		f.requireDone(3)
		require.Equal(t, pricing.USD(3*2*0.006), f.report().Totals.Cost)
	})
}

func TestPollingFollowsAnUnfinishedRunThatHasLeftTheFirstPage(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		long := f.job("api", 3*time.Hour)
		long.Completed = f.now().Add(5 * time.Second)
		f.hub.AddJobs(long)
		f.addRuns("api", 101, time.Minute)
		f.connect(githubtest.Grant{})
		f.sync()
		require.Equal(t, pricing.USD(101*2*0.006), f.report().Totals.Cost)

		f.syncFor(20 * time.Minute)
		f.requireDone(102)
		require.Equal(t, pricing.USD((101*2+180)*0.006), f.report().Totals.Cost)
	})
}

func TestPollingFindsARerunOfAnOldRun(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		old := f.job("api", 20*day)
		f.hub.AddJobs(old)
		f.addRuns("api", 101, time.Hour)
		f.connect(githubtest.Grant{})
		f.sync()

		f.hub.AddJobs(f.again(old, 20*day+time.Minute))
		f.advance(4 * time.Hour)
		f.sync()
		f.requireDone(103)
		require.Len(t, f.hub.Calls("/jobs"), 103, "only the run that changed is read again")
	})
}

func TestAnAppFillsTheGapOfALongOutage(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		f.addRuns("api", 5, 15*day)
		f.connectApp()
		f.sync()

		f.advance(120 * day)
		f.addRuns("api", 110, day)
		f.serve(f.DB, f.hub.APIURL)
		f.sync()
		f.requireDone(115)

		// Old runs are forgotten by now, and must not be taken for new ones.
		for range 2 {
			f.advance(4 * time.Hour)
			f.hub.AddJobs(f.job("api", time.Hour))
			f.sync()
		}
		f.requireDone(117)
	})
}

func TestQuietRepositoriesDoNotUseATokensRateLimit(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for i := range 5 {
			f.hub.AddJobs(f.job(fmt.Sprint("quiet-", i), 20*day))
		}
		f.connect(githubtest.Grant{})
		f.syncFor(61 * time.Minute)

		polls := f.hub.Calls("/actions/runs?")
		require.Len(t, polls, 10)
		for _, poll := range polls[5:] {
			require.Equal(t, http.StatusNotModified, poll.Status)
		}
	})
}

func TestDormantAndArchivedRepositoriesArePolledDaily(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.hub.AddRepository(githubtest.Repository{Name: "archived", Archived: true})
		f.hub.AddJobs(f.job("archived", day), f.job("dormant", 40*day), f.job("monthly", 30*day))
		f.connectApp()
		for range 4 {
			f.sync()
			f.advance(time.Hour)
		}
		polls := func(name string) []githubtest.Call { return f.hub.Calls(name + "/actions/runs?") }
		require.Len(t, polls("archived"), 1)
		require.Len(t, polls("dormant"), 1)
		require.Len(t, polls("monthly"), 4)
		require.Equal(t, http.StatusOK, polls("monthly")[3].Status, "a new token has a new ETag")

		f.hub.AddJobs(f.job("dormant", 2*time.Minute))
		f.sync()
		f.requireDone(4)

		f.advance(day)
		f.sync()
		require.Len(t, polls("archived"), 2)
	})
}

// addStuckRun returns a job that no runner ever takes.
func (f *fixture) addStuckRun(ago time.Duration) citest.Job {
	job := f.job("api", ago)
	job.Conclusion, job.NoRunner = "", true
	f.hub.AddJobs(job)
	return job
}

func TestAnIdleRunCostsOneCallADayUntilItChanges(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		job := f.addStuckRun(20 * day)
		f.connect(githubtest.Grant{})
		for range 7 {
			f.sync()
			f.advance(4 * time.Hour)
		}
		require.Len(t, f.hub.Calls("/jobs"), 1)
		require.Len(t, f.hub.Calls("/actions/runs/"), 2)

		job.Conclusion, job.NoRunner = "success", false
		job.Started, job.Completed = f.now().Add(-time.Minute), f.now()
		f.hub.AddJobs(job)
		f.sync()
		require.Equal(t, pricing.USD(0.006), f.report().Totals.Cost)
	})
}

func TestUnfinishedRunsDoNotHoldUpTheImport(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for range 25 {
			f.addStuckRun(2 * time.Hour)
		}
		for range 25 {
			f.hub.AddJobs(f.job("api", 40*day))
		}
		f.connect(githubtest.Grant{})
		f.step()
		require.EqualValues(t, 25, f.status().Jobs)

		f.advance(time.Hour)
		f.step()
		require.EqualValues(t, 50, f.status().Jobs)
	})
}

func TestOnlyALongGapReopensTheImport(t *testing.T) {
	for gap, state := range map[time.Duration]connection.State{10 * time.Minute: connection.Done, day: connection.Running} {
		t.Run(gap.String(), func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				f.addRuns("api", 1, day)
				f.connect(githubtest.Grant{})
				f.sync()

				f.advance(gap)
				f.addRuns("api", 26, time.Second)
				f.step()
				require.Equal(t, state, f.status().State)
				f.sync()
				f.requireDone(27)
			})
		})
	}
}

func TestARepositoryThatIsRenamedMidwayStaysOneRepository(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 30, day)
		f.connect(githubtest.Grant{})
		f.step()
		f.hub.RenameRepository("api", "backend")
		f.sync()

		f.requireDone(30)
		require.Len(t, f.report().ByRepository, 1)
		require.Equal(t, "acme/backend", f.report().ByRepository[0].Repository)

		f.hub.RenameRepository("backend", "server")
		f.syncFor(2 * time.Minute)
		require.Equal(t, "acme/server", f.report().ByRepository[0].Repository, "though it has had no run since")
	})
}

func TestARunThatIsDeletedBeforeItIsReadIsGivenUp(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 3, day)
		f.hub.Inject(githubtest.Fault{Path: "/runs/2", Status: http.StatusNotFound})
		f.connect(githubtest.Grant{})
		f.sync()
		f.requireDone(2)
		require.Empty(t, f.status().Skipped)
	})
}
