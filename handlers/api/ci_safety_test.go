package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/routing"
)

// runBrokenByMoving routes test and reports it on whichever runner it was given, which it returns. It passes only on the default.
func (s ciServer) runBrokenByMoving() string {
	s.t.Helper()
	run := s.newRun()
	runner := run.route().Jobs["test"].Runner
	job := run.job("test", runner, time.Minute)
	if runner != hosted {
		job.Conclusion = "failure"
	}
	s.finish(job)
	return runner
}

func (s ciServer) runnersOfBrokenRuns(runs int) (runners []string) {
	for range runs {
		runners = append(runners, s.runBrokenByMoving())
	}
	return runners
}

func TestEachFurtherProviderGetsOneRunOfAJobThatKeepsFailing(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud", "blacksmith")
		// With no result on its default, it goes there before any other provider is tried.
		require.Equal(t, []string{ubicloud, ubicloud, ubicloud, hosted, blacksmith, hosted, hosted}, s.runnersOfBrokenRuns(7))
		require.Equal(t, "keeps_failing", s.preview().Reason)

		s.advanceClock(7 * 24 * time.Hour)
		require.Equal(t, []string{ubicloud, blacksmith, hosted}, s.runnersOfBrokenRuns(3))
	})
}

func TestAChanceFailureOnTheDefaultDoesNotLeaveABrokenJobMoved(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.reportPastRuns(1, hosted, time.Minute, "failure")
		require.Equal(t, []string{ubicloud, ubicloud, ubicloud, ubicloud, hosted}, s.runnersOfBrokenRuns(5))

		s.reportPastRuns(1, hosted, time.Minute, "failure")
		require.Equal(t, hosted, s.preview().Runner, "it has passed there since it last failed on the provider")
	})
}

func TestAKeptJobSaysWhyItsProviderWasSkipped(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		for _, limit := range []string{"max_concurrent", "max_per_hour", "daily_spend_cap", "monthly_spend_cap"} {
			s.setProvider("ubicloud", limit, 0)
			require.Equal(t, choice{Runner: hosted, Reason: "provider_at_limit"}, s.route().Jobs["test"], limit)
		}
		require.Equal(t, "balanced", s.preview("private", false).Reason, "a free default would have won anyway")

		s.setProvider("ubicloud", "allow_secrets", false)
		require.Equal(t, "closed_to_secrets", s.preview().Reason)
		require.Equal(t, ubicloud, s.preview("jobs", fields{"test": fields{"secrets": false}}).Runner)
	})
}

func TestAJobsOwnNeedsApplyToItAlone(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud", "blacksmith")
		jobs := s.route("policy", "cheapest", "jobs", fields{
			"plain":  "",
			"big":    fields{"cpu": 8},
			"choosy": fields{"default": "ubuntu-22.04", "providers": []string{"Blacksmith"}},
		}).Jobs
		require.Equal(t, []string{ubicloud, "ubicloud-standard-8-ubuntu-2404", "blacksmith-2vcpu-ubuntu-2204"},
			[]string{jobs["plain"].Runner, jobs["big"].Runner, jobs["choosy"].Runner})
	})
}

func TestARepositoryWithNoAccessIsSparedForADay(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		run := s.newRun()
		run.Repository = "acme/other"
		run.route("repository", run.Repository)
		s.deliver(run.job("test", ubicloud, time.Minute).Event("queued"))
		s.advanceClock(time.Hour)
		s.reportPastRuns(1, ubicloud, time.Minute, "success")

		require.Equal(t, "provider_stalled", s.preview("repository", "acme/other").Reason)
		require.Equal(t, routing.Chosen, s.verdict())
		require.Equal(t, []fields{{"repository": "acme/other", "skipped_until": "2026-11-21T12:00:00Z"}}, s.provider("ubicloud").StalledRepositories)

		s.advanceClock(23 * time.Hour)
		require.Equal(t, routing.Chosen, s.verdict("repository", "acme/other"))
	})
}

func TestAPlacementExpiresIfItsRunsEndIsNeverDelivered(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.newRun().route() // nothing is ever heard of this one
		run := s.newRun()
		run.route()
		s.finish(run.job("route", "ubuntu-slim", 5*time.Second))

		s.advanceClock(23 * time.Hour)
		require.NoError(t, s.CI.Routing.ExpirePlacements(t.Context()))
		s.requireTotals(3, 2, 2*0.00625+0.002, 2*0.02375-0.002)
		require.EqualValues(t, 2, s.report().Totals.Estimated)

		s.advanceClock(time.Hour)
		require.NoError(t, s.CI.Routing.ExpirePlacements(t.Context()))
		s.requireTotals(2, 1, 0.00625+0.002, 0.02375-0.002)

		// It was waiting for an approval, and is still matched to its decision.
		s.finish(run.job("test", ubicloud, 4*time.Minute))
		s.requireTotals(3, 2, 0.00625+0.002+0.005, 0.02375-0.002+0.019)
	})
}

func TestATimeLimitBarelyAboveTheUsualTimeSendsAJobBackAfterFourRuns(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		s.reportPastRuns(3, hosted, 10*time.Minute, "success")
		for range 4 {
			run := s.newRun()
			require.Equal(t, ubicloud, run.route().Jobs["test"].Runner)
			job := run.job("test", ubicloud, 12*time.Minute)
			job.Conclusion = "cancelled"
			s.finish(job)
		}
		require.Equal(t, "keeps_failing", s.preview().Reason)
		s.requireTotals(7, 4, 3*0.06+4*0.015, 4*(0.06-0.015))
	})
}

func TestARequestThatNamesNoJobIsEstimatedFromTheWorkflowsOnlyJob(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		estimate := func() float64 {
			var answer routeResponse
			s.key.Post(previewPath, baseRouteRequest.with("jobs", nil)).Into(&answer)
			return answer.candidate(hosted).RunSeconds
		}
		s.reportPastRuns(3, hosted, 20*time.Minute, "success")
		require.InDelta(t, 1200, estimate(), 0)

		s.finish(s.newRun().job("lint", hosted, time.Minute))
		require.InDelta(t, 300, estimate(), 0, "either job could be the routed one")
	})
}
