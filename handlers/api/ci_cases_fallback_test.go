package api_test

import (
	"testing"
	"time"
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
	onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
		run := s.newRun()
		run.routeKeys([]string{"api"})
		s.finish(run.job("Server tests", ubuntuLatest, 5*time.Minute))

		s.requireTotals(1, 0, 0.03, 0)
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
