package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

// latestDecision returns the newest decision as the API lists it.
func (s ciServer) latestDecision() fields {
	s.t.Helper()
	var list struct{ Decisions []fields }
	s.key.Get(decisionsPath + "?from=2026-11-01&to=2027-10-31&limit=1").Into(&list)
	return list.Decisions[0]
}

func TestObservingRecordsAMoveThatCountsAsNothing(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.setProvider("ubicloud", "connected", true, "max_concurrent", 1)
		s.configure("rollout_percent", 0)

		r := s.newRun()
		answer := r.route("jobs", fields{"test": "", "unit": "", "train": "gpu-pool"})
		require.Equal(t, choice{Runner: hosted, Reason: "observe_only"}, answer.choice)
		require.Equal(t, choice{Runner: hosted, Reason: "observe_only"}, answer.Jobs["test"])
		require.Equal(t, "provider_at_limit", answer.Jobs["unit"].Reason, "as it would have been")
		require.Equal(t, "unknown_default", answer.Jobs["train"].Reason)

		jobs := s.latestDecision()["jobs"].(map[string]any)
		require.Subset(t, jobs["test"], fields{"routed": false, "provider": "github", "estimated_cost_usd": 0.03})
		require.Equal(t, map[string]any{
			"runner": ubicloud, "provider": "ubicloud", "reason": "balanced", "estimated_cost_usd": 0.00625, "estimated_saving_usd": 0.02375,
		}, jobs["test"].(map[string]any)["observed"])
		require.NotContains(t, jobs["unit"], "observed")
		require.Equal(t, routing.HeldBack, s.preview().candidate(ubicloud).Verdict)
		require.Zero(t, s.provider("ubicloud").Usage)
		s.requireTotals(3, 0, 0.06, 0)

		// Neither failures nor a long wait on the default are held against the provider.
		for range 4 {
			r := s.newRun()
			r.route()
			r.play("test", hosted, time.Minute, "failure")
		}
		s.deliver(r.job("test", hosted, 0).Event("queued"))
		s.advanceClock(11 * time.Minute)
		s.finish(r.job("route", "ubuntu-slim", time.Second))
		require.Equal(t, -pricing.USD(0.002), s.report().Totals.Saved)

		s.configure("rollout_percent", 100)
		require.Equal(t, ubicloud, s.newRun().route().Jobs["test"].Runner)
	})
}

func TestTheRolloutTakesAFixedAndGrowingShareOfRuns(t *testing.T) {
	t.Parallel()
	s := newCIServer(t, dbtest.SQLite(t), "ubicloud")
	const runs = 200
	movedBefore := map[int]bool{}
	for _, percent := range []int{0, 25, 60, 100} {
		s.configure("rollout_percent", percent)
		moved := 0
		for i := range runs {
			runID := 19_000_000_000 + 100*i
			isMoved := s.preview("run_id", runID).Runner == ubicloud
			require.True(t, isMoved || !movedBefore[i], "raising the percentage dropped a run")
			if i%10 == 0 {
				other := s.preview("run_id", runID, "run_attempt", 2, "route_job", "other", "repository", "acme/renamed")
				require.Equal(t, isMoved, other.Runner == ubicloud)
			}
			if movedBefore[i] = isMoved; isMoved {
				moved++
			}
		}
		require.InDelta(t, runs*percent/100, moved, float64(min(percent, 100-percent, 15)))
	}

	s.configure("rollout_percent", 99)
	require.Equal(t, choice{Runner: hosted, Reason: "outside_rollout"}, s.route().Jobs["test"], "a request with no run_id")
}

func TestAMoveIsNotRepeatedOnceTheRolloutHasDropped(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		r := s.newRun()
		require.Equal(t, ubicloud, r.route().Jobs["test"].Runner)

		s.configure("rollout_percent", 0)
		heldBack := r.route()
		require.Equal(t, hosted, heldBack.Jobs["test"].Runner)
		require.Equal(t, heldBack.ID, r.route().ID)
		require.Zero(t, s.provider("ubicloud").Usage)
		s.requireTotals(1, 0, 0.03, 0)

		s.configure("rollout_percent", 100)
		require.Equal(t, heldBack.ID, r.route().ID)
	})
}

func TestHowLevelsCombineTheRolloutAndRescue(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		require.Subset(t, s.key.Get(ciSettingsPath).Data()["effective"], fields{"rollout_percent": 100.0, "rescue": false})
		s.configure("rollout_percent", 25, "rescue", true)
		s.configure("repository", "acme/api", "rollout_percent", 50)
		s.configure("repository", "acme/api", "workflow_path", workflowPath, "rescue", false)

		level := s.key.Get(ciSettingsPath + atWorkflow).Data()
		require.Subset(t, level["effective"], fields{"rollout_percent": 25.0, "rescue": false})
		require.Subset(t, level["inherited_from"], fields{"rollout_percent": "organization", "rescue": "workflow"})

		for _, bad := range []any{-1, 101, 2.5, "25", true} {
			refusal := s.admin.WithoutRequestValidation().Put(ciSettingsPath, fields{"rollout_percent": bad}).Refused(http.StatusBadRequest)
			require.Contains(t, refusal, "rollout_percent", bad)
		}
	})
}

func TestAProgramThatKnowsNeitherSettingLeavesThemAlone(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		original := s.key.Get(ciSettingsPath).Data()["own"]
		s.configure("rollout_percent", 0, "rescue", true, "max_cores", 8)

		own := s.admin.Put(ciSettingsPath, fields{"policy": "cheapest"}).Data()["own"]
		require.Subset(t, own, fields{"rollout_percent": 0.0, "rescue": true, "max_cores": nil})
		require.Equal(t, original, s.admin.Put(ciSettingsPath, original).Data()["own"])
	})
}

func TestADecisionFromBeforeTheRolloutShowsAllOfItsRuns(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.route()
		require.NoError(t, db.Exec(t.Context(), s.DB, "age a decision",
			`UPDATE ci_decisions SET decision = replace(replace(decision, '"rollout_percent"', '"a"'), '"rescue"', '"b"')`))

		require.Subset(t, s.latestDecision()["effective"], fields{"rollout_percent": 100.0, "rescue": false})
		require.Subset(t, s.latestDecision()["inherited_from"], fields{"rollout_percent": "default", "rescue": "default"})
	})
}

func TestRunsThatAreHeldBackAreStillAnOpportunity(t *testing.T) {
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.configure("rollout_percent", 50, "allowed_providers", []string{"github", "ubicloud"})
		const runs, savingOfEach = 12, 10 * (0.006 - 0.00125)
		heldBack := 0
		for range runs {
			r := s.newRun()
			runner := r.route().Jobs["test"].Runner
			r.play("test", runner, 10*time.Minute, "success")
			if runner == hosted {
				heldBack++
			}
		}
		require.NotContains(t, []int{0, runs}, heldBack)

		require.Equal(t, pricing.Money(heldBack)*pricing.USD(savingOfEach), s.opportunities().Saving)
		require.Equal(t, pricing.Money(runs-heldBack)*pricing.USD(savingOfEach), s.report().Totals.Saved)
		s.configure("rollout_percent", 100)
		require.Zero(t, s.opportunities().Saving, "nor on a provider that is not connected")
	})
}
