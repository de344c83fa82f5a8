package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci"
	"autopilot/domain/pricing"
)

func TestAPlacementIsEstimatedUntilItsJobIsReported(t *testing.T) {
	shopOnEachDatabase(t, func(t *testing.T, s shop) {
		run := s.newRun()
		require.Equal(t, answer{Runner: ubicloud, Reason: "balanced"}, run.route().Jobs["test"])
		s.totals(1, 1, 0.00625, 0.02375)
		require.Equal(t, ci.Usage{Concurrent: 1, LastHour: 1, Today: pricing.USD(0.00625), Month: pricing.USD(0.00625)}, s.provider("ubicloud").Usage)

		job := run.job("test", ubicloud, 8*time.Minute)
		s.deliver(job.Event("queued"), job.Event("in_progress"))
		s.totals(1, 1, 0.00625, 0.02375)

		s.finish(job)
		s.deliver(run.RunEvent("completed"))
		s.totals(1, 1, 0.01, 0.038)
		provider := s.provider("ubicloud")
		require.Equal(t, ci.Usage{LastHour: 1, Today: pricing.USD(0.01), Month: pricing.USD(0.01)}, provider.Usage)
		require.Equal(t, []string{ubicloud}, provider.ProvenLabels)

		report := s.report()
		figures := fields{"jobs": 1.0, "routed": 1.0, "unpriced": 0.0, "estimated_cost_usd": 0.01, "saved_usd": 0.038, "routing_cost_usd": 0.0}
		workflow := figures.with("repository", "acme/api", "workflow_path", workflowPath)
		require.Equal(t, []fields{figures.with("provider", "ubicloud")}, report.ByProvider)
		require.Equal(t, []fields{figures.with("repository", "acme/api")}, report.ByRepository)
		require.Subset(t, report.ByWorkflow[0], workflow)
		require.Subset(t, report.ByJob[0], workflow.with("job", "test"))
	})
}
