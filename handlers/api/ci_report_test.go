package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

func TestAPlacementIsEstimatedUntilItsJobIsReported(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		run := s.newRun()
		require.Equal(t, choice{Runner: ubicloud, Reason: "balanced"}, run.route().Jobs["test"])
		s.requireTotals(1, 1, 0.00625, 0.02375)
		require.Equal(t, routing.Usage{
			Concurrent: 1, LastHour: 1, Today: pricing.USD(0.00625), Month: pricing.USD(0.00625),
		}, s.provider("ubicloud").Usage)

		job := run.job("test", ubicloud, 8*time.Minute)
		s.deliver(job.Event("queued"), job.Event("in_progress"))
		s.requireTotals(1, 1, 0.00625, 0.02375)

		s.finish(job)
		s.deliver(run.RunEvent("completed"))
		s.requireTotals(1, 1, 0.01, 0.038)
		provider := s.provider("ubicloud")
		require.Equal(t, routing.Usage{LastHour: 1, Today: pricing.USD(0.01), Month: pricing.USD(0.01)}, provider.Usage)
		require.Equal(t, []string{ubicloud}, provider.ProvenLabels)

		report := s.report()
		totals := fields{"jobs": 1.0, "routed": 1.0, "unpriced": 0.0, "estimated": 0.0, "estimated_cost_usd": 0.01, "saved_usd": 0.038, "routing_cost_usd": 0.0}
		workflow := totals.with("repository", "acme/api", "workflow_path", workflowPath)
		require.Len(t, report.ByProvider, 1)
		require.Subset(t, report.ByProvider[0], totals.with("provider", "ubicloud"))
		require.Subset(t, report.ByRepository[0], totals.with("repository", "acme/api"))
		require.Subset(t, report.ByWorkflow[0], workflow)
		require.Subset(t, report.ByJob[0], workflow.with("job", "test"))
	})
}

func TestRoutingAShortWorkflowCanCostMoreThanItSaves(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("blacksmith")
		run := s.newRun()
		router := run.job("route", "ubuntu-latest", 4*time.Second)
		s.deliver(router.Event("in_progress"))
		run.route()
		s.finish(router, run.job("test", blacksmith, 30*time.Second))
		require.Equal(t, routing.Totals{
			Jobs: 2, Routed: 1, Cost: pricing.USD(0.01), Saved: pricing.USD(-0.004), Overhead: pricing.USD(0.006),
		}, s.report().Totals)
	})
}

func TestASavingIsSetAgainstTheMedianOfEarlierRunsOnTheDefault(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(_ *testing.T, s ciServer) {
		s.connect("ubicloud")
		moved := func(conclusion string) {
			run := s.newRun()
			run.route("policy", "cheapest")
			job := run.job("test", ubicloud, 8*time.Minute)
			job.Conclusion = conclusion
			s.finish(job)
		}
		moved("success")
		s.reportPastRuns(2, hosted, 2*time.Minute, "success")
		s.requireTotals(3, 1, 0.034, 0.048-0.01)
		s.reportPastRuns(1, hosted, 2*time.Minute, "success")
		s.requireTotals(4, 1, 0.046, 0.038)

		s.reportPastRuns(4, hosted, 10*time.Minute, "success")
		s.requireTotals(8, 1, 0.286, 0.038)
		moved("success")
		s.requireTotals(9, 2, 0.296, 0.038+0.05)
		moved("failure")
		s.requireTotals(10, 3, 0.306, 0.088)
		moved("cancelled")
		s.requireTotals(11, 4, 0.316, 0.088+0.038)
	})
}

func TestJobsThatWereNeverRoutedAreCostedToo(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		named := s.newRun()
		unnamed := s.newRun()
		unnamed.Repository = "Acme/Web"
		unnamed.Workflow = "Nightly"
		mine := unnamed.job("gpu", "", time.Hour)
		mine.Labels = []string{"self-hosted", "ubuntu-latest"}
		s.finish(named.job("mac", "macOS-15", time.Minute), unnamed.job("e2e", "depot-ubuntu-24.04,dagger=1", 90*time.Second), mine)
		s.deliver(named.RunEvent("completed"))

		report := s.report()
		require.Equal(t, routing.Totals{Jobs: 3, Unpriced: 1, Cost: pricing.USD(0.071)}, report.Totals)
		require.Subset(t, report.ByWorkflow[0], fields{"repository": "acme/api", "workflow_path": workflowPath, "estimated_cost_usd": 0.062})
		require.Subset(t, report.ByWorkflow[1], fields{"repository": "acme/web", "workflow_path": nil, "workflow": "Nightly", "jobs": 2.0})
		require.Subset(t, report.ByProvider[2], fields{"provider": "unknown", "unpriced": 1.0})
	})
}

func TestASelfHostedJobIsKnownByItsPoolAndNotByAStockLabel(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		job := s.newRun().job("train", "", time.Hour)
		job.Labels = []string{"self-hosted", "gpu-pool", "Linux", "X64"}
		s.finish(job)
		s.admin.Put(ownRunnersPath, pool.with("label", "gpu-pool")).Data()
		require.Subset(t, s.runners("")["gpu-pool"], fields{"source": "seen"})
	})
}
