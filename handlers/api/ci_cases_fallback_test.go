package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The simulator in domain/ci/simulation found each of these. None of the runs reports its end.

func TestAnUnroutedJobIsNotCreditedWithAKeyWhoseJobFellBack(t *testing.T) {
	onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
		run := s.newRun()
		run.routeKeys([]string{"test"})
		s.finish(run.job("test", ubuntuLatest, 5*time.Minute), run.job("Publish docs", ubicloudLatest, 4*time.Minute))

		s.requireTotals(2, 0, 0.035, 0)
	})
}

func TestAJobThatFellBackUnderAnUnrelatedNameLeavesNoEstimate(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		run := s.newRun()
		run.routeKeys([]string{"api"})
		unrouted := run.job("Publish docs", ubuntuLatest, time.Minute)
		s.finish(run.job("route", "ubuntu-slim", 5*time.Second))
		fellBack := run.job("Server tests", ubuntuLatest, 5*time.Minute)

		s.finish(unrouted)
		require.EqualValues(t, 1, s.report().Totals.Estimated, "a job that did not wait for the routing job is not the key's")
		s.finish(fellBack)
		s.requireTotals(3, 0, 0.038, -0.002)
	})
}

func TestAJobUnderAnUnrelatedNameReplacesTheEstimateThatIsLeft(t *testing.T) {
	onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
		run := s.newRun()
		run.routeKeys([]string{"api", "deploy", "lint"})
		s.finish(run.job("api / deploy", ubicloudLatest, 4*time.Minute), run.job("Static analysis", ubicloudLatest, 4*time.Minute))

		s.requireTotals(2, 2, 0.01, 0.038)
	})
}

func TestAJobThatFellBackIsNotCreditedWithAMoveToItsDefault(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		s.connect("blacksmith")
		run := s.newRun()
		placed := run.route("jobs", fields{"api": blacksmith, "web": fields{"default": hosted, "providers": []string{"blacksmith"}}}).Jobs
		require.Equal(t, ubicloud, placed["api"].Runner)
		require.Equal(t, blacksmith, placed["web"].Runner)
		s.finish(run.job("api / web", blacksmith, 5*time.Minute), run.job("web", hosted, 5*time.Minute))

		s.requireTotals(2, 0, 0.05, 0)
	})
}
