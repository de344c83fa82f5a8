package rescue_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app"
	"autopilot/domain/ci/connection"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/ci/rescue"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/domain/task"
	"autopilot/handlers/github/githubtest"
)

func TestAStalledRunIsCancelledAndRerunOnItsDefaults(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		r := f.stalledRun()
		f.firstStep()
		require.Equal(t, rescue.Cancelled, r.rescue().State)
		require.Empty(t, f.alerts())

		f.App = f.newServer(f.DB)
		f.finish()
		f.finish()
		r.requireRescued()
		require.Equal(t, "Run 1 of acme/api › ci.yml was rescued", f.alerts()[0].Title)

		// By now routing would use the provider again.
		f.advance(time.Hour)
		require.Equal(t, ubicloud, f.newRun().route(nil).Jobs[0].Runner)
		asBefore := r.route(nil)
		r.Attempt++
		again := r.route(nil)
		for _, d := range []routing.Decision{asBefore, again} {
			require.Equal(t, hosted, d.Jobs[0].Runner)
			require.Equal(t, routing.ReasonRescued, d.Jobs[0].Reason)
			require.Equal(t, hosted, d.Default.Runner)
		}
		require.Equal(t, again.ID, r.route(nil).ID)
	})
}

func TestARunIsRescuedOnlyOnce(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		r := f.stalledRun()
		f.finish()

		// Re-running failed jobs asks for no new decision, so the job goes back to the provider.
		r.byHand("cancel")
		r.Attempt = 3
		f.report(r.queued("test", ubicloud))
		f.advance(routing.StallAfter)
		f.finish()

		require.Equal(t, rescue.AlreadyRescued, r.rescue().Cause)
		require.Equal(t, []string{"cancel 202", "rerun 201"}, f.changes())
	})
}

func TestTwoServersRescueARunOnce(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		r := f.stalledRun()
		servers := []*app.App{f.App, f.newServer(f.DB)}

		// The queue gives a task to one server at a time, unless its lease is lost. Here both hold it throughout.
		for range 5 {
			var group sync.WaitGroup
			for _, server := range servers {
				group.Go(func() {
					assert.NoError(t, server.CI.Rescue.Find(t.Context()))
					if err := server.CI.Rescue.Advance(t.Context(), task.Task{OrgID: f.admin.Org.ID}); err != nil {
						assert.ErrorIs(t, err, task.ErrUnfinished)
					}
				})
			}
			group.Wait()
			f.advance(time.Second)
		}
		r.requireRescued()
	})
}

func TestAStallThatOnlyPollingSeesIsRescued(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.silent = true
		r := f.newRun().begin(nil)
		for f.now().Sub(start) < 15*time.Minute && f.changes() == nil {
			err := f.CI.Connection.Sync(t.Context(), task.Task{Kind: connection.SyncTask, OrgID: f.admin.Org.ID})
			require.ErrorIs(t, err, task.ErrUnfinished)
			f.finish()
			f.advance(task.DelayOf(err))
		}
		r.requireRescued()
	})
}

func TestARescueFollowsARename(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		r := f.stalledRun()
		f.firstStep()
		f.hub.RenameRepository(repository, "acme/service")
		f.advance(f.step())

		r.Repository = "acme/service"
		r.UpdatedAt = f.now()
		f.report(r.finished("docs", hosted, "skipped"))
		f.finish()

		r.requireRescued()
		require.Equal(t, "acme/service", r.rescue().Run.Repository)
		require.Equal(t, routing.ReasonRescued, r.route(nil).Jobs[0].Reason)
	})
}

// startAsItIsCancelled has a runner take the run's job between the last check and the cancel.
func (r *run) startAsItIsCancelled() {
	f := r.f
	release := f.hub.Inject(githubtest.Fault{Path: "/cancel", Hang: true})
	var group sync.WaitGroup
	group.Go(func() {
		defer release()
		assert.Eventually(f.t, func() bool { return len(f.hub.Calls("/cancel")) > 0 }, time.Minute, time.Millisecond)
		r.test.Started = f.now()
		f.hub.AddJobs(r.test)
	})
	f.firstStep()
	group.Wait()
}

func TestARescuesCancellationsAreNotTheJobsFailures(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var stalled []*run
		for range 3 {
			stalled = append(stalled, f.newRun().begin(nil))
		}
		f.advance(time.Minute)
		// Three cancelled runs of a job that has never passed would keep it off the provider.
		for _, r := range stalled {
			r.test.Started = r.test.Created
			r.test.Completed = f.now()
			r.test.Conclusion = "cancelled"
			f.report(r.test)
		}
		require.Equal(t, routing.ReasonKeepsFailing, f.newRun().route(nil).Jobs[0].Reason)
		for _, r := range stalled {
			require.NoError(t, f.CI.Routing.MarkRescued(t.Context(), f.admin.Org.ID, r.decision.RunKey(), 1))
		}
		require.Equal(t, ubicloud, f.newRun().route(nil).Jobs[0].Runner)
	})
}

func TestAJobThatStartsJustBeforeTheCancelIsRunAgain(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		r := f.stalledRun()
		f.hub.SetRunTraits(r.ID, githubtest.RunTraits{StopTime: 3 * time.Minute})
		r.startAsItIsCancelled()
		f.finish()

		require.Contains(t, r.requireEnded(rescue.Rescued, ""), "may repeat what they did: “test”")
		require.Equal(t, []string{"cancel 0", "cancel 202", "rerun 201"}, f.changes())
	})
}

func TestARescueSavesNothingAndItsRerunIsNoWaste(t *testing.T) {
	const routingJob, cutShort, onDefault = 0.002, 2 * 0.00125, 5 * 0.006
	each(t, func(t *testing.T, f *fixture) {
		r := f.stalledRun()
		f.hub.SetRunTraits(r.ID, githubtest.RunTraits{StopTime: 2 * time.Minute})
		r.startAsItIsCancelled()
		f.finish()
		f.report(f.hub.Jobs(repository, r.ID)[1])

		r.Attempt++
		f.report(r.finished("route", "ubuntu-slim", "success"))
		r.route(nil)
		test := r.finished("test", hosted, "success")
		test.Completed = test.Started.Add(5 * time.Minute)
		f.advance(6 * time.Minute)
		f.report(test)

		require.Equal(t, pricing.USD(2*routingJob+cutShort+onDefault), f.totals().Cost)
		require.Equal(t, -pricing.USD(2*routingJob+cutShort), f.totals().Saved)
		report, err := f.CI.Opportunities.Find(t.Context(), f.admin, opportunities.Query{})
		require.NoError(t, err)
		require.Equal(t, pricing.USD(routingJob), report.Waste.Rerun.Cost)
		require.Zero(t, report.Waste.Failed.Count)
	})
}

func TestARescuedAttemptClaimsNoSavingAndStillShowsTheStall(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		r := f.newRun().begin(fields{"jobs": fields{"test": "", "upload": ""}})
		f.advance(routing.StallAfter)
		require.EqualValues(t, 2, f.totals().Routed)
		f.finish()

		// The same holds before and after GitHub reports the cancellation.
		for range 2 {
			require.Zero(t, f.totals().Routed)
			require.Equal(t, -f.totals().Overhead, f.totals().Saved)
			require.Equal(t, routing.ReasonProviderStalled, f.newRun().route(nil).Jobs[0].Reason)
			f.report(f.hub.Jobs(repository, r.ID)[1])
		}
	})
}

func TestWhatHappensBetweenTheCancelAndTheRerun(t *testing.T) {
	for name, c := range map[string]struct {
		traits  githubtest.RunTraits
		then    func(f *fixture, r *run)
		state   rescue.State
		cause   rescue.Cause
		changes []string
	}{
		"the server is down for a day": {
			then:  func(f *fixture, _ *run) { f.advance(24 * time.Hour) },
			state: rescue.Rescued, changes: []string{"rerun 201"},
		},
		"a newer run appears": {then: withLaterRun(func(*run) {}), state: rescue.Abandoned, cause: rescue.NewerRun},
		"a person re-runs it": {then: func(_ *fixture, r *run) { r.byHand("rerun") }, state: rescue.Rescued, cause: rescue.RerunByOther},
		"a job with always() is queued on the provider": {
			traits: githubtest.RunTraits{Always: []string{"test"}},
			state:  rescue.Rescued, changes: []string{"force-cancel 202", "rerun 201"},
		},
		"a job with always() runs and ends": {
			then: func(f *fixture, r *run) {
				job := r.finished("notify", hosted, "failure")
				job.Completed = f.now().Add(4 * time.Minute)
				f.hub.AddJobs(job)
			},
			state: rescue.Rescued, changes: []string{"rerun 201"},
		},
		"a job with always() never ends": {
			then:  func(f *fixture, r *run) { f.hub.AddJobs(r.running("notify", hosted)) },
			state: rescue.Rescued, changes: []string{"force-cancel 202", "rerun 201"},
		},
		"the run wedges": {
			traits: githubtest.RunTraits{Wedged: true},
			state:  rescue.Abandoned, cause: rescue.Wedged, changes: []string{"force-cancel 202"},
		},
		"the re-run is refused at first": {
			then: func(f *fixture, _ *run) {
				f.hub.Inject(githubtest.Fault{Path: "/rerun", Status: http.StatusForbidden, Times: 2})
			},
			state: rescue.Rescued, changes: []string{"rerun 403", "rerun 403", "rerun 201"},
		},
		"the re-run's answer is lost": {
			then: func(f *fixture, _ *run) {
				f.hub.Inject(githubtest.Fault{Path: "/rerun", Status: http.StatusBadGateway, Acts: true})
			},
			state: rescue.Rescued, changes: []string{"rerun 502"},
		},
		"the token is revoked": {then: func(f *fixture, _ *run) { f.hub.Revoke(f.token) }, state: rescue.Abandoned, cause: rescue.GitHubFailed},
		"GitHub is disconnected": {
			then:  func(f *fixture, _ *run) { require.NoError(f.t, f.CI.Connection.Disconnect(f.t.Context(), f.admin)) },
			state: rescue.Abandoned, cause: rescue.GitHubFailed,
		},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				r := f.stalledRun()
				f.hub.SetRunTraits(r.ID, c.traits)
				f.firstStep()
				if c.then != nil {
					c.then(f, r)
				}
				f.finish()

				r.requireEnded(c.state, c.cause)
				require.Equal(t, append([]string{"cancel 202"}, c.changes...), f.changes())
			})
		})
	}
}

func TestARunThatPassesInSpiteOfTheCancelIsNotRunAgain(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		r := f.stalledRun()
		f.firstStep()
		r.test.Started = f.now()
		r.test.Completed = f.now()
		r.test.Conclusion = "success"
		f.hub.AddJobs(r.test)
		f.finish()

		r.requireNothingTold()
		require.Equal(t, []string{"cancel 202"}, f.changes())
	})
}

func TestACancelThatGoesWrong(t *testing.T) {
	for name, c := range map[string]struct {
		fault   githubtest.Fault
		then    func(f *fixture, r *run)
		state   rescue.State
		cause   rescue.Cause
		changes []string
	}{
		"its answer is lost": {
			fault: githubtest.Fault{Status: http.StatusBadGateway, Acts: true},
			then:  func(f *fixture, _ *run) { f.advance(3 * time.Hour) },
			state: rescue.Rescued, changes: []string{"cancel 502", "rerun 201"},
		},
		"its answer is lost, and the cancelled job has no end": {
			fault: githubtest.Fault{Status: http.StatusBadGateway, Acts: true},
			then: func(f *fixture, r *run) {
				r.test.Conclusion = "cancelled"
				r.test.NoRunner = true
				f.hub.AddJobs(r.test, r.finished("upload", hosted, "skipped"))
				f.advance(3 * time.Hour)
			},
			state: rescue.Rescued, changes: []string{"cancel 502", "rerun 201"},
		},
		"its answer is lost, the cancelled job has no end, and a job with always() runs": {
			fault: githubtest.Fault{Status: http.StatusBadGateway, Acts: true},
			then: func(f *fixture, r *run) {
				r.test.Conclusion = "cancelled"
				r.test.NoRunner = true
				notify := r.finished("notify", hosted, "success")
				notify.Completed = f.now().Add(4 * time.Minute)
				f.hub.AddJobs(r.test, notify)
			},
			state: rescue.Rescued, changes: []string{"cancel 502", "rerun 201"},
		},
		"it does nothing": {
			fault: githubtest.Fault{Status: http.StatusBadGateway, Times: 1},
			state: rescue.Rescued, changes: []string{"cancel 502", "cancel 202", "rerun 201"},
		},
		"it does nothing, and a job starts": {
			fault: githubtest.Fault{Status: http.StatusBadGateway, Times: 1},
			then:  func(f *fixture, r *run) { f.hub.AddJobs(r.running("lint", hosted)) },
			state: rescue.Declined, cause: rescue.JobStarted, changes: []string{"cancel 502"},
		},
		"it does nothing, and a person cancels later": {
			fault: githubtest.Fault{Status: http.StatusBadGateway, Times: 1},
			then: func(f *fixture, r *run) {
				f.advance(5 * time.Minute)
				r.byHand("cancel")
			},
			state: rescue.Abandoned, cause: rescue.CancelUnconfirmed, changes: []string{"cancel 502"},
		},
		"it meets a conflict, because a person cancelled first": {
			fault: githubtest.Fault{Status: http.StatusConflict, Times: 1},
			then:  func(_ *fixture, r *run) { r.byHand("cancel") },
			state: rescue.Unneeded, changes: []string{"cancel 409"},
		},
		"it always meets a conflict": {
			fault: githubtest.Fault{Status: http.StatusConflict},
			then:  func(f *fixture, _ *run) { f.advance(15 * time.Minute) },
			state: rescue.Declined, cause: rescue.Wedged, changes: []string{"cancel 409", "cancel 409"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, f *fixture) {
				r := f.stalledRun()
				c.fault.Path = "/cancel"
				f.hub.Inject(c.fault)
				f.firstStep()
				if c.then != nil {
					c.then(f, r)
				}
				f.finish()

				require.Equal(t, c.changes, f.changes())
				if c.state == rescue.Unneeded {
					r.requireNothingTold()
				} else {
					r.requireEnded(c.state, c.cause)
				}
			})
		})
	}
}

func TestARateLimitHoldsBackEveryRescue(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.hub.SetRef(repository, "refs/heads/next", nil)
		other := f.newRun()
		other.Branch = "next"
		other.begin(nil)
		r := f.stalledRun()
		f.hub.Inject(githubtest.Fault{Path: "/cancel", SecondaryLimit: true, RetryAfter: 5 * time.Minute, Times: 1})
		limitedAt := f.now()
		f.finish()

		for _, call := range f.hub.Calls("/repos/") {
			require.False(t, call.At.After(limitedAt) && call.At.Before(limitedAt.Add(5*time.Minute)), call.Path)
		}
		require.Equal(t, []string{"cancel 403", "cancel 202", "rerun 201", "cancel 202", "rerun 201"}, f.changes())
		r.requireEnded(rescue.Rescued, "")
		other.requireEnded(rescue.Rescued, "")
	})
}
