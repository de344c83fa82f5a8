package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// These tests are about jobs that look like something that they are not.

func (r run) jobWithoutRunner(name, conclusion string) citest.Job {
	job := r.job(name, hosted, 0)
	job.NoRunner = true
	job.Conclusion = conclusion
	return job
}

// failingWhenMoved returns a job of ten minutes that passes only on its default.
func (r run) failingWhenMoved(name, runner string) citest.Job {
	job := r.job(name, runner, 10*time.Minute)
	if runner != hosted {
		job.Conclusion = "failure"
	}
	return job
}

func TestACalledJobNamedLikeTheRoutingJobIsAnOrdinaryJob(t *testing.T) {
	for _, runnerName := range []string{"", "router-1"} {
		t.Run("runner name "+runnerName, func(t *testing.T) {
			onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
				var runners []string
				for range 4 {
					run := s.newRun()
					router := run.job("setup", "ubuntu-slim", 5*time.Second)
					router.RunnerName = runnerName
					runner := run.route("route_job", "setup", "runner_name", runnerName, "jobs", fields{"backend": ""}).Jobs["backend"].Runner
					s.finish(router, run.failingWhenMoved("backend / setup", runner))
					runners = append(runners, runner)
				}
				require.Equal(t, []string{ubicloud, ubicloud, ubicloud, hosted}, runners)
				require.Equal(t, pricing.USD(4*0.002), s.report().Totals.Overhead)
			})
		})
	}
}

func TestTheNextJobOnTheSameMachineIsNotTheRoutingJob(t *testing.T) {
	onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
		run := s.newRun()
		router := run.job("Pick runners", "ubuntu-slim", 21*time.Second)
		router.RunnerName = "box-1"
		early := router
		early.Started = router.Started.Add(time.Second)
		s.deliver(early.Event("in_progress"))
		s.advanceClock(20 * time.Second)
		run.route("runner_name", "box-1")
		s.finish(router)

		s.advanceClock(2 * time.Second)
		docs := run.job("docs", hosted, 30*time.Minute)
		docs.RunnerName = "box-1"
		s.finish(run.job("test", ubicloud, 10*time.Minute), docs)
		s.requireTotals(3, 1, 0.002+0.0125+0.18, 0.0455)
	})
}

func TestASkippedNamesakeDoesNotHideAKeysOwnJob(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		var runners []string
		for range 4 {
			run := s.newRun()
			runner := run.route("jobs", fields{"build": ""}).Jobs["build"].Runner
			s.finish(run.jobWithoutRunner("release / build", "skipped"), run.failingWhenMoved("Compile", runner))
			runners = append(runners, runner)
		}
		require.Equal(t, []string{ubicloud, ubicloud, ubicloud, hosted}, runners)
		require.EqualValues(t, 3, s.report().Totals.Routed)
	})
}

func TestALegThatIsNeverMovedDoesNotSendTheOthersBack(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		for range 5 {
			run := s.newRun()
			require.Equal(t, ubicloud, run.route().Jobs["test"].Runner)
			s.finish(run.job("test (linux)", ubicloud, 10*time.Minute), run.failingWhenMoved("test (windows)", "windows-2025"))
		}
	})
}

func TestAMatrixThatIsCanceledBeforeItBeginsKeepsItsSize(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		s.setProvider("ubicloud", "max_concurrent", 5)
		run := s.newRun()
		for i := range 6 {
			s.finish(run.job(fmt.Sprintf("test (%d)", i), hosted, time.Minute))
		}
		s.finish(s.newRun().jobWithoutRunner("test", "cancelled"))
		require.Equal(t, routing.AtMaxConcurrent, s.verdict())
	})
}

func TestACheckRunIsNoJob(t *testing.T) {
	onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
		check := s.newRun().jobWithoutRunner("JUnit report", "success")
		check.Labels = nil
		s.finish(check)
		s.requireTotals(0, 0, 0, 0)
	})
}

func TestATimeoutSavesNothingEvenIfTheJobNeverRanOnItsDefault(t *testing.T) {
	onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
		first := s.newRun()
		first.route()
		passed := first.job("test", ubicloud, 10*time.Minute)
		s.advanceClock(10 * time.Minute)

		second := s.newRun()
		second.route()
		hung := second.job("test", ubicloud, 6*time.Hour)
		hung.Conclusion = "cancelled"
		s.finish(hung, passed)
		s.requireTotals(2, 2, 370*0.00125, 0.0475)
	})
}

func TestAJobOnTheRequestsOwnRunnerCountsAgainstItsProvider(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		run := s.newRun()
		run.route()
		s.finish(run.job("test", ubicloud, time.Minute))
		s.advanceClock(time.Second)
		unlisted := run.job("e2e", ubicloud, 100*time.Minute)
		s.deliver(unlisted.Event("queued"))
		s.advanceClock(15 * time.Minute)
		require.Equal(t, routing.Stalled, s.verdict())

		s.finish(unlisted)
		require.Equal(t, pricing.USD(101*0.00125), s.provider("ubicloud").Usage.Today)
		s.requireTotals(2, 1, 101*0.00125, 0.00475)
	})
}

func TestTwoDecisionsOfARunMayBeStoredOutOfTimeOrder(t *testing.T) {
	onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
		run := s.newRun()
		run.route("route_job", "route-a", "jobs", fields{"one": ""})
		one := run.job("one", ubicloud, 10*time.Minute)
		s.deliver(one.Event("queued"))

		s.advanceClock(-time.Second) // another server's clock
		run.route("route_job", "route-b", "jobs", fields{"two": ""})
		s.finish(one, run.job("Second", ubicloud, 10*time.Minute))
		s.requireTotals(2, 2, 0.025, 0.095)
	})
}

func TestAnyOfAJobsLabelsCanBeDefinedLater(t *testing.T) {
	onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
		s.finishInGroup("Default", "self-hosted", "big-pool", "docker")
		s.admin.Put(ownRunnersPath, pool).Data()
		s.requireTotals(1, 0, 0.01, 0)
	})
}

func TestAJobThatWasOnlyEverQueuedExpires(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		run := s.newRun()
		run.route("jobs", fields{"queued": "", "started": ""})
		s.deliver(run.job("queued", ubicloud, time.Hour).Event("queued"), run.job("started", ubicloud, time.Hour).Event("in_progress"))

		s.advanceClock(25 * time.Hour)
		require.NoError(t, s.CI.Routing.ExpirePlacements(t.Context()))
		s.requireTotals(1, 1, 0.00625, 0)
	})
}
