package connection_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/connection"
	"autopilot/handlers/github/githubtest"
)

func TestATokenLeavesSomeOfItsRateLimit(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 30, day)
		f.hub.SetRateLimit(githubtest.RateLimit{Calls: 30})
		f.connect(githubtest.Grant{})

		require.Equal(t, time.Hour+time.Second, f.sync())
		f.requireProblem(connection.Waiting, connection.RateLimited)
		require.Len(t, f.hub.Calls(""), 24)
		require.Positive(t, f.report().Totals.Jobs)

		f.advance(time.Hour + time.Second)
		f.sync()
		f.requireDone(30)
	})
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	for name, test := range map[string]struct {
		fault githubtest.Fault
		waits []time.Duration
	}{
		"403 with Retry-After": {githubtest.Fault{SecondaryLimit: true, RetryAfter: 90 * time.Second}, []time.Duration{90 * time.Second}},
		"429 with Retry-After": {githubtest.Fault{Status: http.StatusTooManyRequests, RetryAfter: 7 * time.Second}, []time.Duration{7 * time.Second}},
		"403 alone":            {githubtest.Fault{SecondaryLimit: true}, []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute}},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				f.addRuns("api", 5, day)
				f.connect(githubtest.Grant{})
				test.fault.Skip = 6
				test.fault.Times = len(test.waits)
				f.hub.Inject(test.fault)

				for _, wait := range test.waits {
					require.Equal(t, wait, f.sync())
					f.requireProblem(connection.Waiting, connection.RateLimited)
					f.advance(wait)
				}
				f.sync()
				f.requireDone(5)
			})
		})
	}
}

func TestAPrimaryLimitThatOthersHaveSpentIsWaitedOut(t *testing.T) {
	for _, status := range []int{http.StatusForbidden, http.StatusTooManyRequests} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				f.addRuns("api", 2, day)
				f.hub.SetRateLimit(githubtest.RateLimit{Calls: 15, Window: 10 * time.Minute, Status: status})
				for range 5 {
					f.connect(githubtest.Grant{})
				}

				require.Equal(t, 10*time.Minute+time.Second, f.sync())
				f.requireProblem(connection.Waiting, connection.RateLimited)
				f.advance(10*time.Minute + time.Second)
				f.sync()
				f.requireDone(2)
			})
		})
	}
}

func TestABriefFailureIsRetriedAtOnce(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		f.addRuns("api", 3, day)
		f.hub.Inject(githubtest.Fault{Path: "/jobs", Times: 2, Status: http.StatusBadGateway})
		f.connect(githubtest.Grant{})
		f.sync()
		f.requireDone(3)
	})
}

func TestAnOutageIsWaitedOutAndBlamesNoRepository(t *testing.T) {
	for name, fault := range map[string]githubtest.Fault{"errors": {Status: http.StatusServiceUnavailable}, "hangs": {Hang: true}} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				f.addRuns("api", 30, day)
				f.connect(githubtest.Grant{})
				f.step()

				timeout := f.client.Timeout
				f.client.Timeout = 20 * time.Millisecond
				end := f.hub.Inject(fault)
				wait := f.sync()
				f.requireProblem(connection.Waiting, connection.Unreachable)
				require.Empty(t, f.status().Skipped)

				end()
				f.client.Timeout = timeout
				f.advance(wait)
				f.sync()
				f.requireDone(30)
			})
		})
	}
}

func TestWhatKeepsFailingIsNamedAndHoldsUpNothingElse(t *testing.T) {
	for name, test := range map[string]struct {
		path     string
		jobs     int64
		patience time.Duration
	}{"a run": {"/runs/1/jobs", 4, time.Hour}, "a repository": {"/acme/api/", 2, 0}} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				f.addRuns("api", 3, day)
				f.addRuns("web", 2, 5*day)
				repair := f.hub.Inject(githubtest.Fault{Path: test.path, Status: http.StatusInternalServerError, RetryAfter: time.Second})
				f.connect(githubtest.Grant{})
				f.sync()
				require.Equal(t, connection.Running, f.status().State)
				require.Equal(t, test.jobs, f.status().Jobs)

				f.advance(test.patience)
				f.syncFor(20 * time.Second)
				f.requireDone(test.jobs)
				require.Contains(t, f.status().Message, "acme/api")

				repair()
				require.NoError(t, f.CI.Connection.Retry(t.Context(), f.admin))
				f.sync()
				f.requireDone(5)
				require.Empty(t, f.status().Skipped)
			})
		})
	}
}

func TestAnOutageOfJobsAlonePausesTheImport(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 10, day)
		end := f.hub.Inject(githubtest.Fault{Path: "/jobs", Status: http.StatusBadGateway, RetryAfter: time.Second})
		f.connect(githubtest.Grant{})
		for _, wait := range []time.Duration{5 * time.Second, 10 * time.Second, 20 * time.Second} {
			require.Equal(t, wait, f.sync())
			f.requireProblem(connection.Waiting, connection.Unreachable)
			require.Empty(t, f.status().Skipped)
			f.advance(wait)
		}

		end()
		f.sync()
		f.requireDone(10)
	})
}

func TestAFewBrokenRunsPauseTheImportOnlyOnce(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 5, day)
		for _, path := range []string{"/runs/1/jobs", "/runs/2/jobs", "/runs/3/jobs"} {
			f.hub.Inject(githubtest.Fault{Path: path, Status: http.StatusBadGateway, RetryAfter: time.Second})
		}
		f.connect(githubtest.Grant{})
		f.syncFor(time.Minute)
		require.Equal(t, connection.Running, f.status().State)
		require.EqualValues(t, 2, f.status().Jobs)
	})
}

func TestAnOutageOfEveryRepositorySaysWhenItIsNextTried(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 1, day)
		f.hub.Inject(githubtest.Fault{Path: "/actions/runs", Status: http.StatusBadGateway, RetryAfter: time.Second})
		f.connect(githubtest.Grant{})
		f.syncFor(15 * time.Second)
		f.requireProblem(connection.Waiting, connection.Unreachable)
		require.WithinDuration(t, f.now().Add(20*time.Second), f.status().ResumeAt, 0)
	})
}

func TestJobsThatGitHubCannotListAtOnceAreListedInSmallPages(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		job := f.job("api", day)
		for i := range 25 {
			job.JobID, job.Name = int64(100+i), fmt.Sprint("test ", i)
			f.hub.AddJobs(job)
		}
		f.hub.Inject(githubtest.Fault{Path: "/jobs?filter=all&per_page=100", Status: http.StatusBadGateway})
		f.connect(githubtest.Grant{})
		f.sync()
		f.requireDone(25)
	})
}

func TestRetryWaitsForARateLimitAndRepeatsNothingThatWorked(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.hub.AddJobs(f.job("api", 20*day))
		f.hub.SetFile("api", workflowPath, deployingWorkflow)
		f.connect(githubtest.Grant{})
		f.sync()
		f.advance(2 * time.Minute)
		f.hub.Inject(githubtest.Fault{SecondaryLimit: true, RetryAfter: 10 * time.Minute, Times: 1})
		f.sync()

		calls := len(f.hub.Calls(""))
		f.advance(time.Minute)
		require.NoError(t, f.CI.Connection.Retry(t.Context(), f.admin))
		require.Equal(t, 9*time.Minute, f.sync())
		f.requireProblem(connection.Waiting, connection.RateLimited)
		require.Len(t, f.hub.Calls(""), calls)

		f.advance(9 * time.Minute)
		f.sync()
		require.Len(t, f.hub.Calls(""), calls+2, "only the proof of ownership and the list of repositories")
		f.addRuns("api", 1, day)
		f.syncFor(time.Minute)
		f.requireDone(2)
		require.Len(t, f.hub.Calls("/contents/"), 1)
	})
}

func TestARevokedTokenFailsUntilItIsReplaced(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		f.addRuns("api", 30, day)
		token := f.connect(githubtest.Grant{})
		f.step()
		f.hub.Revoke(token)
		f.sync()
		f.requireProblem(connection.Failed, connection.TokenRefused)

		f.connect(githubtest.Grant{})
		f.sync()
		f.requireDone(30)
	})
}

func TestAnExpiredTokenSaysSo(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		f.addRuns("api", 1, day)
		f.connect(githubtest.Grant{ExpiresAt: start.Add(time.Hour)})
		f.sync()
		f.advance(2 * time.Hour)
		f.sync()
		f.requireProblem(connection.Failed, connection.TokenExpired)
	})
}

func TestAMissingPermissionFailsUntilItIsGranted(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		f.addRuns("api", 2, day)
		token := f.connect(githubtest.Grant{Lacks: []string{githubtest.Actions}})
		f.sync()
		f.requireProblem(connection.Failed, connection.MissingPermission)

		f.hub.SetGrant(token, githubtest.Grant{})
		f.syncFor(2 * time.Minute)
		f.requireDone(2)
	})
}

func TestATokenThatSeesNothingSaysSo(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		f.addRuns("api", 1, day)
		f.connect(githubtest.Grant{Only: []string{}})
		f.sync()
		f.requireProblem(connection.Failed, connection.NoRepositories)
	})
}

func TestAnInstallationsTokenIsRenewed(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 60, day)
		f.connectApp()
		f.step()
		require.Len(t, f.hub.Calls("access_tokens"), 1)

		f.advance(57 * time.Minute)
		f.step()
		require.Len(t, f.hub.Calls("access_tokens"), 2, "before it expires")

		f.hub.ExpireInstallationTokens()
		f.sync()
		require.Len(t, f.hub.Calls("access_tokens"), 3, "after a refusal")
		f.requireDone(60)
	})
}

func TestAnInstallationRecoversByItself(t *testing.T) {
	each(t, func(_ *testing.T, f *fixture) {
		f.addRuns("api", 1, day)
		app := f.connectApp()
		f.sync()

		for kind, spoil := range map[connection.ProblemKind]func(*githubtest.App){
			connection.InstallationSuspended: f.hub.Suspend,
			connection.InstallationRemoved:   f.hub.Uninstall,
		} {
			spoil(app)
			f.syncFor(2 * time.Minute)
			f.requireProblem(connection.Failed, kind)

			f.hub.Install(app)
			f.syncFor(5 * time.Minute)
			f.requireDone(1)
		}
	})
}

func TestCredentialsDoNotFollowANewAPIAddress(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.addRuns("api", 1, day)
		f.connect(githubtest.Grant{})
		other := githubtest.Start(t, githubtest.Options{})

		f.serve(f.DB, other.APIURL)
		require.NoError(t, f.CI.Connection.Retry(t.Context(), f.admin))
		f.sync()
		f.requireProblem(connection.Failed, connection.APIURLChanged)
		require.Empty(t, other.Calls(""))

		f.serve(f.DB, f.hub.APIURL)
		f.sync()
		f.requireDone(1)
	})
}
