package api_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/citest"
	"autopilot/domain/pricing"
)

// The workflows in this file and in ci_cases_routing_test.go have the shapes of real ones, which release 0.1 got wrong.
// A minute costs $0.006 on ubuntuLatest, $0.002 on ubuntuSlim and $0.00125 on Ubicloud.

const (
	ubuntuLatest   = "ubuntu-latest"
	ubuntuSlim     = "ubuntu-slim"
	ubicloudLatest = "ubicloud-standard-2-ubuntu-2604" // where a job on ubuntuLatest is moved to

	routingRunnerName = "GitHub Actions 1000000001"
)

// onEachUbicloudServer is onEachCIServer with Ubicloud connected.
func onEachUbicloudServer(t *testing.T, test func(t *testing.T, s ciServer)) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		test(t, s)
	})
}

// routeKeys asks as the action does, for keys whose default is ubuntuLatest. With no keys, it asks as the workflow on the
// Setup page does.
func (r run) routeKeys(keys []string, more ...any) routeResponse {
	r.server.t.Helper()
	var jobs any
	if len(keys) > 0 {
		defaults := fields{}
		for _, key := range keys {
			defaults[key] = ubuntuLatest
		}
		jobs = defaults
	}
	return r.route(append([]any{"default", ubuntuLatest, "jobs", jobs, "runner_name", routingRunnerName}, more...)...)
}

// finishRoutingJob reports the job that called routeKeys, which costs $0.002.
func (r run) finishRoutingJob(name string) {
	r.server.t.Helper()
	job := r.job(name, ubuntuSlim, 5*time.Second)
	job.RunnerName = routingRunnerName
	r.server.finish(job)
}

// finishWith reports the jobs, and then the end of the run.
func (r run) finishWith(jobs ...citest.Job) {
	r.server.t.Helper()
	r.server.finish(jobs...)
	r.server.deliver(r.RunEvent("completed"))
}

// costByJob returns the cost in each row of by_job.
func (s ciServer) costByJob() map[any]any {
	s.t.Helper()
	costs := map[any]any{}
	for _, row := range s.report().ByJob {
		require.NotContains(s.t, costs, row["job"])
		costs[row["job"]] = row["estimated_cost_usd"]
	}
	return costs
}

// sgl-project/sglang#25212
func TestTwoCallersOfOneReusableWorkflowHaveTheirOwnBaselines(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		for range 3 {
			run := s.newRun()
			run.finishWith(run.job("lint / run", ubuntuLatest, time.Minute), run.job("e2e / run", ubuntuLatest, 30*time.Minute))
		}

		run := s.newRun()
		runner := run.routeKeys([]string{"lint"}).Jobs["lint"].Runner
		run.finishWith(run.job("lint / run", runner, time.Minute))

		s.requireTotals(7, 1, 0.55925, 0.00475)
		require.Equal(t, map[any]any{"lint / run": 0.01925, "e2e / run": 0.54}, s.costByJob())
	})
}

// sgl-project/sglang#25212
func TestACallersPlacementIsNotCountedBesideItsJob(t *testing.T) {
	onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
		for range 3 {
			run := s.newRun()
			placed := run.routeKeys([]string{"lint", "e2e"}).Jobs
			s.finish(run.job("lint / run", placed["lint"].Runner, time.Minute), run.job("e2e / run", placed["e2e"].Runner, 30*time.Minute))
		}

		s.requireTotals(6, 6, 0.11625, 0.44175)
	})
}

func TestEachLegOfAnUnevenMatrixHasItsOwnBaseline(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		runMatrix := func(run run, label string) {
			run.finishWith(
				run.job("test (integration)", label, 30*time.Minute),
				run.job("test (unit)", label, 2*time.Minute),
				run.job("test (docs)", label, 2*time.Minute),
			)
		}
		for range 3 {
			runMatrix(s.newRun(), ubuntuLatest)
		}

		run := s.newRun()
		runMatrix(run, run.routeKeys([]string{"test"}).Jobs["test"].Runner)

		s.requireTotals(12, 3, 0.6545, 0.1615)
		require.Equal(t, map[any]any{"test": 0.6545}, s.costByJob())
	})
}

// actions/runner#852
func TestKeysShownUnderOtherNamesLearnRunTimesOnlyFromNames(t *testing.T) {
	for name, c := range map[string]struct {
		names                  any
		apiSeconds, webSeconds float64
	}{
		"with names":    {names: fields{"api": "Server tests", "web": "Browser tests"}, apiSeconds: 1200, webSeconds: 60},
		"without names": {apiSeconds: 300, webSeconds: 300},
	} {
		t.Run(name, func(t *testing.T) {
			onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
				for range 3 {
					run := s.newRun()
					placed := run.routeKeys([]string{"api", "web"}, "names", c.names).Jobs
					run.finishWith(
						run.job("Browser tests", placed["web"].Runner, time.Minute),
						run.job("Server tests", placed["api"].Runner, 20*time.Minute),
					)
				}

				var preview routeResponse
				request := baseRouteRequest.with("jobs", fields{"api": ubuntuLatest, "web": ubuntuLatest}, "names", c.names)
				s.key.Post(previewPath, request).Into(&preview)
				require.Equal(t, c.apiSeconds, preview.Jobs["api"].candidate(ubicloudLatest).RunSeconds)
				require.Equal(t, c.webSeconds, preview.Jobs["web"].candidate(ubicloudLatest).RunSeconds)

				// The keys share a default, so the saving is exact either way.
				s.requireTotals(6, 6, 0.07875, 0.29925)
			})
		})
	}
}

// actions/runner#852
func TestARoutingJobWithADisplayNameIsTakenOffTheSaving(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		run := s.newRun()
		runner := run.routeKeys([]string{"test"}).Jobs["test"].Runner
		run.finishRoutingJob("Pick runners")
		run.finishWith(run.job("test", runner, 10*time.Minute))

		s.requireTotals(2, 1, 0.0145, 0.0455)
		require.Equal(t, pricing.USD(0.002), s.report().Totals.Overhead)
	})
}

func TestAJobThatGetsNoRunnerSavesNothingAndFreesTheCap(t *testing.T) {
	for name, c := range map[string]struct {
		conclusion string
		labels     []string
	}{
		"skipped with no labels":       {conclusion: "skipped", labels: []string{}},
		"skipped with its default":     {conclusion: "skipped", labels: []string{ubuntuLatest}},
		"canceled while it was queued": {conclusion: "cancelled", labels: []string{ubicloudLatest}},
	} {
		t.Run(name, func(t *testing.T) {
			onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
				s.setProvider("ubicloud", "daily_spend_cap", 0.01) // enough for one job of 5 minutes
				run := s.newRun()
				require.Equal(t, ubicloudLatest, run.routeKeys(nil).Runner)
				run.finishRoutingJob("route")

				job := run.job("test", "", 0)
				job.Labels = c.labels
				job.Conclusion = c.conclusion
				job.NoRunner = true
				run.finishWith(job)

				s.requireTotals(1, 0, 0.002, -0.002)
				require.Zero(t, s.provider("ubicloud").Usage)
				require.Equal(t, ubicloudLatest, s.newRun().routeKeys(nil).Runner)
			})
		})
	}
}

func TestAJobThatFellBackToItsDefaultIsNotRouted(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		run := s.newRun()
		require.Equal(t, ubicloudLatest, run.routeKeys(nil).Runner)
		run.finishRoutingJob("route")
		run.finishWith(run.job("test", ubuntuLatest, 5*time.Minute))

		s.requireTotals(2, 0, 0.032, -0.002)
		require.Zero(t, s.provider("ubicloud").Usage)
	})
}

func TestACanceledRunDropsThePlacementsThatNoJobFollowed(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		var keys []string
		for i := range 20 {
			keys = append(keys, fmt.Sprint("job-", i))
		}
		run := s.newRun()
		run.routeKeys(keys)
		run.finishRoutingJob("route")
		require.EqualValues(t, 20, s.report().Totals.Estimated)

		run.finishWith()

		s.requireTotals(1, 0, 0.002, -0.002)
		require.Zero(t, s.provider("ubicloud").Usage)
	})
}

func TestASavingIgnoresLaterRunsInEveryOrderOfDelivery(t *testing.T) {
	// The fourth job is the moved one.
	for name, order := range map[string][]int{
		"as they ran":           {0, 1, 2, 3, 4, 5, 6, 7},
		"the moved job last":    {0, 1, 2, 4, 5, 6, 7, 3},
		"the moved job first":   {3, 4, 5, 6, 7, 0, 1, 2},
		"from newest to oldest": {7, 6, 5, 4, 3, 2, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
				var jobs []citest.Job
				for i, minutes := range []time.Duration{2, 2, 2, 2, 20, 20, 20, 20} {
					run := s.newRun()
					label := ubuntuLatest
					if i == 3 {
						label = run.routeKeys([]string{"test"}).Jobs["test"].Runner
					}
					jobs = append(jobs, run.job("test", label, minutes*time.Minute))
					s.advanceClock(minutes * time.Minute)
				}

				for _, i := range order {
					s.deliver(jobs[i].Event("completed"), jobs[i].RunEvent("completed"))
				}

				s.requireTotals(8, 1, 0.5185, 0.0095)
			})
		})
	}
}

// github/roadmap#913
func TestDependabotAndPagesAreFreeOnStandardRunners(t *testing.T) {
	onEachUbicloudServer(t, func(_ *testing.T, s ciServer) {
		for _, path := range []string{"dynamic/dependabot/dependabot-updates", "dynamic/pages/pages-build-deployment"} {
			for _, pathComesFirst := range []bool{false, true} {
				run := s.newRun()
				run.Path = path
				run.Workflow = path
				deliveries := []citest.Delivery{run.job("build", ubuntuLatest, 10*time.Minute).Event("completed"), run.RunEvent("completed")}
				if pathComesFirst {
					slices.Reverse(deliveries)
				}
				s.advanceClock(10 * time.Minute)
				s.deliver(deliveries...)
			}
		}
		s.requireTotals(4, 0, 0, 0)

		run := s.newRun()
		run.Path = "dynamic/dependabot/dependabot-updates"
		run.finishWith(run.job("Dependabot", "ubuntu-latest-4-cores", 10*time.Minute))
		s.requireTotals(5, 0, 0.12, 0)
	})
}
