package simulation_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// The shapes of a saving.
const (
	againstOwnTime  shape = "a moved job with fewer than 3 earlier successes"
	againstMedian   shape = "a moved job with a median on its default"
	againstLast20   shape = "a moved job with more than 20 earlier successes"
	failedWhenMoved shape = "a moved job that failed"
	timeoutIfMoved  shape = "a moved job that timed out"
	unknownDefault  shape = "a moved job whose default is ambiguous"
)

// The first two cost different amounts, and are moved to the same runner.
var mixedDefaults = []string{"ubuntu-24.04", "blacksmith-2vcpu-ubuntu-2404", "ubuntu-latest", "blacksmith-4vcpu-ubuntu-2404"}

func TestTheReportEqualsTheTruthInAnyOrderOfDelivery(t *testing.T) {
	wanted := []shape{
		keyAsName, restyledName, declaredName, undeclaredName, expressionName, longName, longMatrixSuffix, unevenMatrix,
		keyAsCaller, keyAsCallee, nestedReusable, calledTwice, twoKeysInName, namedRoutingJob, unroutedJob, oneSharedRunner,
		unroutedRun, actionTimeout, canceledEarly, canceledInQueue, canceledOnRunner, canceledByFailure, finishedByItself,
		skippedJob, rerunOfFailedJobs, rerunOfAllJobs, lostJobEvent, lostRunEvent, repeatedDelivery, lateDelivery,
		againstOwnTime, againstMedian, againstLast20, failedWhenMoved, timeoutIfMoved,
	}
	check(t, wanted, func(t *rapid.T, s *simulator) {
		s.useWorkflow(drawWorkflow(t, workflowOptions{defaults: mixedDefaults}))
		playUntidyRuns(t, s)

		truth := s.ran.report()
		got := s.server.report()
		require.Equal(t, truth.byJob, got.byJob)
		require.Equal(t, truth.totals, got.totals)
	})
}

func TestAmbiguousNamesNeverClaimMoreThanTheTruth(t *testing.T) {
	check(t, []shape{undeclaredName, twoKeysInName, unknownDefault}, func(t *rapid.T, s *simulator) {
		s.useWorkflow(drawWorkflow(t, workflowOptions{defaults: mixedDefaults, ambiguous: true}))
		playUntidyRuns(t, s)

		ambiguous := map[string]bool{}
		for _, e := range s.ran {
			if e.job != nil && s.workflow.hasAmbiguousDefault(e.job) {
				ambiguous[strings.ToLower(e.row())] = true
			}
		}

		truth := s.ran.report()
		got := s.server.report()
		require.ElementsMatch(t, slices.Collect(maps.Keys(truth.byJob)), slices.Collect(maps.Keys(got.byJob)))
		for name, want := range truth.byJob {
			if ambiguous[name] {
				requireNoMoreThan(t, want, got.byJob[name], name)
			} else {
				require.Equal(t, want, got.byJob[name], name)
			}
		}
		requireNoMoreThan(t, truth.totals, got.totals, "totals")
	})
}

// requireNoMoreThan allows a smaller saving and fewer routed jobs, and no other difference.
func requireNoMoreThan(t *rapid.T, truth, got figures, name string) {
	require.LessOrEqual(t, got.Saved, truth.Saved, name)
	require.LessOrEqual(t, got.Routed, truth.Routed, name)

	got.Saved = truth.Saved
	got.Routed = truth.Routed
	require.Equal(t, truth, got, name)
}

// playUntidyRuns plays runs that may overlap, whose jobs vary in length and sometimes fail or time out.
func playUntidyRuns(t *rapid.T, s *simulator) {
	s.server.connect("ubicloud")
	s.webhook.delays = true
	s.webhook.losesRunEvents = rapid.Bool().Draw(t, "no workflow_run events")
	s.behavior = func(e execution) (time.Duration, string) {
		runTime := (e.leg.runTime * time.Duration(60+s.random.IntN(80)) / 100).Round(time.Second)
		switch s.random.IntN(16) {
		case 0, 1:
			return runTime, failure
		case 2:
			return 2 * e.leg.runTime, canceled
		default:
			return runTime, success
		}
	}

	plans := slices.Repeat([]runPlan{{{unrouted: true}}}, drawHistoryLength(t, s.workflow))
	for range rapid.IntRange(2, 5).Draw(t, "routed runs") {
		plans = append(plans, drawRunPlan(t, s.workflow))
		if oneIn(t, 5, "then an unrouted run") {
			plans = append(plans, runPlan{{unrouted: true}})
		}
	}

	for _, plan := range plans {
		end := s.run(plan)
		if s.random.IntN(4) == 0 {
			end = s.now
		}
		s.advanceTo(end.Add(time.Minute))
	}
	s.finishDeliveries()
	noteSavingShapes(s)
}

// drawHistoryLength draws the number of runs before the workflow is first routed. To keep the tests quick, only a small
// workflow gets enough of them to push the oldest out of the median.
func drawHistoryLength(t *rapid.T, w *workflow) int {
	if len(w.jobs) <= 2 && rapid.Bool().Draw(t, "a long history") {
		return 28
	}
	return rapid.SampledFrom([]int{0, 4, 3, 2}).Draw(t, "earlier runs")
}

func noteSavingShapes(s *simulator) {
	for _, e := range s.ran {
		if !e.moved() {
			continue
		}
		if s.workflow.hasAmbiguousDefault(e.job) {
			s.covered[unknownDefault] = true
		}

		samples := len(s.ran.earlierSuccesses(e))
		switch {
		case e.conclusion == failure:
			s.covered[failedWhenMoved] = true
		case s.ran.timedOut(e):
			s.covered[timeoutIfMoved] = true
		case e.conclusion != success:
		case samples > 20:
			s.covered[againstLast20] = true
		case samples >= 3:
			s.covered[againstMedian] = true
		default:
			s.covered[againstOwnTime] = true
		}
	}
}
