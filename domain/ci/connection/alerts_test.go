package connection_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/handlers/github/githubtest"
)

func TestAnImportIsNotTakenForASpike(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		// The webhook has long reported one small repository. The import adds another, which costs $44 at this hour of every day.
		f.deliver(f.job("small", 6*day).Life()...)
		addExpensiveRuns := func(ago time.Duration, runs int) {
			for range runs {
				job := f.job("big", ago)
				job.Labels = []string{"macos-15"}
				job.Completed = job.Started.Add(28 * time.Minute)
				f.hub.AddJobs(job)
			}
		}
		for days := range 3 {
			addExpensiveRuns(time.Duration(days)*day+50*time.Minute, 25)
		}
		openAlerts := func() int {
			require.NoError(t, f.Monitors.CheckSpikes(t.Context(), f.admin.Org))
			open, err := f.Alerts.Open(t.Context(), f.admin)
			require.NoError(t, err)
			return len(open)
		}

		f.connect(githubtest.Grant{})
		for f.step() == 0 {
			require.Zero(t, openAlerts())
		}

		f.advance(time.Hour)
		for range 10 {
			job := f.job("big", 50*time.Minute)
			job.Labels = []string{"macos-15"}
			job.Completed = job.Started.Add(10 * time.Hour)
			f.deliver(job.Life()...)
		}
		require.Equal(t, 1, openAlerts(), "a real spike is raised once the import is done")
	})
}

func TestPollingRecordsAQueuedJobOnlyOnceItHasWaitedLong(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		queued := f.job("api", time.Minute)
		queued.NoRunner, queued.Conclusion = true, ""
		f.hub.AddJobs(queued)
		hasJobs := func() bool {
			found, err := db.Get[bool](t.Context(), f.DB, "look for jobs", `SELECT EXISTS (SELECT 1 FROM ci_jobs)`)
			require.NoError(t, err)
			return found
		}

		f.connect(githubtest.Grant{})
		f.sync()
		require.False(t, hasJobs())

		f.syncFor(11 * time.Minute)
		require.True(t, hasJobs())
	})
}
