package connection_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
	"autopilot/handlers/github/githubtest"
)

// addDeployment adds a job that has an environment.
func (f *fixture) addDeployment() citest.Job {
	job := f.job("api", day)
	job.Name, job.RepositoryID = "Deploy to eu", 77
	f.hub.AddJobs(job)
	f.hub.SetFile("api", workflowPath, deployingWorkflow)
	return job
}

func (f *fixture) jobsWithAWait() (ids []int64) {
	ids, err := db.Select[int64](f.t.Context(), f.DB, "list waits", `SELECT github_id FROM ci_jobs WHERE wait_ms IS NOT NULL`)
	require.NoError(f.t, err)
	return ids
}

func TestADeploymentsWaitCountsOnlyIfItWasSeenQueuedAndNotHeld(t *testing.T) {
	for name, importFirst := range map[string]bool{"import first": true, "deliveries first": false} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				queued, held, unseen := f.addDeployment(), f.addDeployment(), f.addDeployment()
				f.connect(githubtest.Grant{})
				if importFirst {
					f.sync()
				}
				f.deliver(queued.Life()...)
				f.deliver(append(held.Life(), held.Event("waiting"), unseen.Event("completed"))...)
				f.sync()
				require.Equal(t, []int64{queued.JobID}, f.jobsWithAWait())
			})
		})
	}
}

func TestAQueuedDeploymentShowsAStall(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		_, err := f.CI.Settings.ReplaceSettings(t.Context(), f.admin, settings.ValuesInput{Enabled: new(true), Policy: "cheapest"})
		require.NoError(t, err)
		require.NoError(t, f.CI.Settings.SetProvider(t.Context(), f.admin, settings.ProviderInput{Provider: "blacksmith", Connected: new(true)}))
		request, err := routing.ParseRequest([]byte(`{"repository": "acme/api", "workflow_path": "ci.yml", "run_id": 1,
			"default": "ubuntu-24.04", "jobs": {"ship": ""}}`))
		require.NoError(t, err)
		decision, err := f.CI.Routing.Route(t.Context(), f.admin, request)
		require.NoError(t, err)

		job := f.job("api", 0)
		job.Name, job.Labels, job.Conclusion, job.NoRunner = "ship", []string{decision.Jobs[0].Runner}, "", true
		f.hub.AddJobs(job)
		f.hub.SetFile("api", workflowPath, "jobs: {ship: {environment: staging}}")
		f.advance(15 * time.Minute)
		f.connect(githubtest.Grant{})
		f.sync()

		loads, err := f.CI.Routing.ProviderLoads(t.Context(), f.admin.Org)
		require.NoError(t, err)
		stalls := 0
		for _, load := range loads {
			stalls += len(load.Stalls)
		}
		require.Equal(t, 1, stalls)
	})
}

func TestRunsWaitAWhileForTheirWorkflowFile(t *testing.T) {
	for name, test := range map[string]struct{ failures, waits int }{"a brief failure": {1, 0}, "a lasting one": {0, 2}} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				f.addDeployment()
				f.addDeployment()
				f.hub.Inject(githubtest.Fault{Path: "/contents/", Status: http.StatusBadGateway, RetryAfter: time.Second, Times: test.failures})
				f.connect(githubtest.Grant{})
				f.sync()
				require.Zero(t, f.status().Jobs)

				f.advance(10 * time.Minute)
				f.sync()
				f.requireDone(2)
				require.Len(t, f.jobsWithAWait(), test.waits)
			})
		})
	}
}
