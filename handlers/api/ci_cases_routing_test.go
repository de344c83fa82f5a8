package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/citest"
	"autopilot/domain/ci/routing"
)

func TestOnlyTheJobThatKeepsFailingGoesBackAmongManyDisplayNames(t *testing.T) {
	const broken = "build-binary-freebsd"
	displayNames := map[string]string{broken: "build binary | freebsd"}
	keys := []string{broken}
	for i := range 19 {
		key := fmt.Sprint("build-binary-linux-", i)
		displayNames[key] = fmt.Sprint("Build binary | Linux ", i)
		keys = append(keys, key)
	}

	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		for i := range 6 {
			run := s.newRun()
			placed := run.routeKeys(keys).Jobs

			var jobs []citest.Job
			for _, key := range keys {
				job := run.job(displayNames[key], placed[key].Runner, 5*time.Minute)
				if key == broken && i >= 3 {
					require.Equal(t, choice{Runner: ubuntuLatest, Reason: "keeps_failing"}, placed[key], "run %d", i)
				} else {
					require.Equal(t, ubicloudLatest, placed[key].Runner, "%s in run %d", key, i)
				}
				if key == broken && placed[key].Runner != ubuntuLatest {
					job.Conclusion = "failure"
				}
				jobs = append(jobs, job)
			}
			run.finishWith(jobs...)
		}
	})
}

// paiml/aprender#3293
func TestAJobThatTimesOutWheneverItIsMovedGoesBackAndSavesNothing(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		s.reportPastRuns(3, ubuntuLatest, 10*time.Minute, "success")

		for i := range 8 {
			run := s.newRun()
			placed := run.routeKeys([]string{"test"}).Jobs["test"]
			job := run.job("test", placed.Runner, 10*time.Minute)
			if i < 3 {
				require.Equal(t, ubicloudLatest, placed.Runner, "run %d", i)
				job.Completed = job.Started.Add(30 * time.Minute)
				job.Conclusion = "cancelled"
			} else {
				require.Equal(t, choice{Runner: ubuntuLatest, Reason: "keeps_failing"}, placed, "run %d", i)
			}
			run.finishWith(job)
		}

		s.requireTotals(11, 3, 0.5925, 0)
	})
}

func TestLegsThatFailInOneRunCountAsOneFailure(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		runMatrix := func(run run, label, conclusion string) {
			var legs []citest.Job
			for _, name := range []string{"test (20)", "test (22)", "test (24)"} {
				leg := run.job(name, label, 4*time.Minute)
				leg.Conclusion = conclusion
				legs = append(legs, leg)
			}
			run.finishWith(legs...)
		}
		runMatrix(s.newRun(), hosted, "success")

		for range 3 {
			require.Equal(t, routing.Chosen, s.verdict())
			require.Empty(t, s.provider("ubicloud").FailingJobs)
			run := s.newRun()
			runMatrix(run, run.route().Jobs["test"].Runner, "failure")
		}

		require.Equal(t, routing.KeepsFailing, s.verdict())
	})
}

func TestASlowProviderGetsFourRunsAndThenOneAWeek(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		s.connect("blacksmith")
		s.reportPastRuns(3, hosted, 10*time.Minute, "success")

		runTimes := map[string]time.Duration{"ubuntu": 10 * time.Minute, "ubicloud": 16 * time.Minute, "blacksmith": 8 * time.Minute}
		runsByProvider := func(runs int) map[string]int {
			counts := map[string]int{}
			for range runs {
				run := s.newRun()
				runner := run.route().Jobs["test"].Runner
				provider, _, _ := strings.Cut(runner, "-")
				counts[provider]++
				run.finishWith(run.job("test", runner, runTimes[provider]))
			}
			return counts
		}

		counts := runsByProvider(45)
		require.Positive(t, counts["ubicloud"])
		require.LessOrEqual(t, counts["ubicloud"], 4)
		require.Equal(t, 45, counts["ubicloud"]+counts["blacksmith"])
		require.EqualValues(t, "too_slow", s.verdict())

		s.advanceClock(7 * 24 * time.Hour)
		require.Equal(t, map[string]int{"ubicloud": 1, "blacksmith": 9}, runsByProvider(10))
	})
}

// boring-design/elastic-fruit-runner#12
func TestALabelIsProvenOnlyForItsOwnerAndItsVisibility(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.reportPastRuns(1, blacksmith, time.Minute, "success")

		require.Equal(t, blacksmith, s.preview().Runner)
		require.Equal(t, blacksmith, s.preview("repository", "acme/web", "private", true).Runner)
		require.Equal(t, hosted, s.preview("repository", "alice/personal", "private", true).Runner)

		// GitHub's runners are free in a public repository, so only a paid default can show whether the label is a candidate.
		inPublic := []any{"repository", "acme/docs", "private", false, "default", "depot-ubuntu-24.04", "providers", "depot blacksmith"}
		require.Equal(t, "depot-ubuntu-24.04", s.preview(inPublic...).Runner)

		run := s.newRun()
		run.Repository = "acme/site"
		run.Public = true
		run.finishWith(run.job("build", blacksmith, time.Minute))
		require.Equal(t, blacksmith, s.preview(inPublic...).Runner)
	})
}

// boring-design/elastic-fruit-runner#12
func TestAStallHoldsForARepositoryWhileOthersStartJobs(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		stuck := s.newRun()
		stuck.Repository = "acme/other"
		require.Equal(t, ubicloud, stuck.route("repository", stuck.Repository).Jobs["test"].Runner)
		s.deliver(stuck.job("test", ubicloud, time.Minute).Event("queued"))

		for range 3 {
			run := s.newRun()
			require.Equal(t, ubicloud, run.route().Jobs["test"].Runner)
			run.finishWith(run.job("test", ubicloud, 5*time.Minute))
		}

		answer := s.preview("repository", "acme/other")
		require.Equal(t, hosted, answer.Runner)
		require.Equal(t, "provider_stalled", answer.Reason)
		require.Equal(t, routing.Chosen, s.verdict())

		s.deliver(stuck.job("lint", ubicloud, time.Minute).Event("in_progress"))
		require.Equal(t, routing.Chosen, s.verdict("repository", "acme/other"), "a job has now started there")
	})
}

// github/docs#20495
func TestAListOfLabelsIsKeptWhileTheOtherJobsAreRouted(t *testing.T) {
	onEachUbicloudServer(t, func(t *testing.T, s ciServer) {
		list := []any{"self-hosted", "gpu"}
		group := map[string]any{"group": "heavy", "labels": []any{"linux"}}
		request := baseRouteRequest.with("jobs", fields{"test": ubuntuLatest, "train": list, "render": group})

		var answer struct{ Jobs map[string]fields }
		s.key.Post(ciRoutePath, request).Into(&answer)

		require.Equal(t, map[string]fields{
			"test":   {"runner": ubicloudLatest, "reason": "balanced"},
			"train":  {"runner": list, "reason": "unknown_default"},
			"render": {"runner": group, "reason": "unknown_default"},
		}, answer.Jobs)
	})
}

func TestAWindowsJobThatNeedsDockerIsNotMovedToDepot(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("depot")

		require.Contains(t, s.preview("default", "windows-2025").Runner, "depot-windows-2025")
		require.Equal(t, "windows-2025", s.preview("default", "windows-2025", "docker", true).Runner)
	})
}
