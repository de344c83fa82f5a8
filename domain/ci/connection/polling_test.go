package connection_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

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

func TestQuietRepositoriesDoNotUseTheRateLimit(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for i := range 5 {
			f.hub.AddJobs(f.job(fmt.Sprint("quiet-", i), 200*day))
		}
		f.connect(githubtest.Grant{})
		f.syncFor(61 * time.Minute)

		polls := f.hub.Calls("/actions/runs")
		require.Len(t, polls, 10)
		for _, poll := range polls[5:] {
			require.Equal(t, http.StatusNotModified, poll.Status)
		}
	})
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
