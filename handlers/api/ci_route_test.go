package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

type decisionPage struct {
	Decisions []fields
	Next      string `json:"next_cursor"`
}

func (s ciServer) decisions(query string) (page decisionPage) {
	s.t.Helper()
	s.key.Get(decisionsPath + "?" + query).Into(&page)
	return page
}

func TestRoutingAnswersForTheDefaultAndEachJob(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		response := s.key.Post(ciRoutePath,
			`{"repository":"acme/api","default":"ubuntu-latest","jobs":{"mac":"macOS-14","mine":"self-hosted"},"new_field":1}`)
		require.Equal(t, fields{
			"runner": "ubicloud-standard-2-ubuntu-2604", "reason": "balanced", "set_in_git": false, "assumed_private": true,
			"jobs": map[string]any{
				"mac":  map[string]any{"runner": "macOS-14", "reason": "balanced"},
				"mine": map[string]any{"runner": "self-hosted", "reason": "unknown_default"},
			},
		}, fields(response.Data()).with("decision_id", nil))

		require.Equal(t, map[string]choice{}, s.route("jobs", nil).Jobs)
		require.Contains(t,
			s.key.Post(ciRoutePath, baseRouteRequest.with("providers", []string{"ubiclod"})).Refused(http.StatusBadRequest),
			`"ubiclod" is not one of`)
		require.Contains(t, s.key.Post(ciRoutePath, `[]`).Refused(http.StatusBadRequest), "object")
	})
}

func TestTheWorkflowFileMarksADecisionAsSetInGit(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		for field, value := range (fields{
			"policy":       "balanced",
			"providers":    []string{},
			"max_cores":    4,
			"allowed_os":   []string{"linux"},
			"allowed_arch": []string{},
			"allow_gpu":    false,
		}) {
			require.True(t, s.route(field, value).SetInGit, field)
		}
		require.False(t, s.route("release", true, "cpu", 2, "policy", "", "max_cores", 0).SetInGit)
	})
}

func TestARepeatedRequestGetsTheSameDecisionAndCountsOnce(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		run := s.newRun()
		first := run.route()
		s.setProvider("ubicloud", "max_concurrent", 1)
		require.Equal(t, first, run.route("run_id", fmt.Sprint(run.ID), "repository", "Acme/API"))
		s.requireTotals(1, 1, 0.00625, 0.02375)

		s.configure("paused_until", noon.Add(time.Hour))
		paused := run.route()
		require.Equal(t, choice{Runner: hosted, Reason: "paused"}, paused.Jobs["test"])
		require.Equal(t, paused, run.route())
		s.requireTotals(1, 0, 0.03, 0)

		require.NotEqual(t, paused.ID, run.route("run_attempt", 2).ID)
		require.NotEqual(t, s.route().ID, s.route().ID, "with no run, nothing shows that it is a repeat")
	})
}

func TestAPreviewExplainsEveryRunnerAndStoresNothing(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud", "blacksmith", "depot")
		s.setLabel("", "ubicloud-premium-2", false)
		answer := s.preview("max_cores", 16, "providers", "github ubicloud blacksmith")
		require.Equal(t, routing.Candidate{
			Runner: ubicloud, Provider: "ubicloud", VCPUs: 2, Verdict: routing.Chosen, Cost: new(pricing.USD(0.00625)), RunSeconds: 300,
		}, answer.Candidates[0])
		for runner, verdict := range map[string]routing.Verdict{
			hosted: routing.CostsMore, "blacksmith-4vcpu-ubuntu-2404": routing.OutsidePolicy, "ubicloud-premium-2-ubuntu-2404": "blocked",
			"depot-ubuntu-24.04": "provider_off", "blacksmith-32vcpu-ubuntu-2404": "outside_limits",
			"windows-2025": routing.OtherOS, "ubuntu-24.04-arm": routing.OtherArch, "ubuntu-22.04": routing.OtherImage,
		} {
			require.Equal(t, verdict, answer.candidate(runner).Verdict, runner)
		}
		require.Empty(t, s.decisions("").Decisions)
		s.requireTotals(0, 0, 0, 0)
	})
}

func TestADecisionKeepsWhatItWasBasedOn(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.configure("max_cores", 4)
		id := s.newRun().route("policy", "cheapest", "event", "pull_request", "pull_request", 7).ID
		s.configure("max_cores", 2)

		decision := s.decisions("").Decisions[0]
		require.Subset(t, decision, fields{"decision_id": id, "decided_at": "2026-11-20T12:00:00Z", "pull_request": "7", "set_in_git": true})
		require.Subset(t, decision["effective"], fields{"policy": "cheapest", "max_cores": 4.0})
		require.Subset(t, decision["inherited_from"], fields{"policy": "workflow_file", "max_cores": "organization"})

		var page struct{ Decisions []routeResponse }
		s.key.Get(decisionsPath).Into(&page)
		job := page.Decisions[0].Jobs["test"]
		require.Equal(t, routing.Candidate{
			Runner:     hosted,
			Provider:   "github",
			VCPUs:      2,
			IsDefault:  true,
			Verdict:    routing.CostsMore,
			Cost:       new(pricing.USD(0.03)),
			RunSeconds: 300,
		}, job.candidate(hosted))
		require.EqualValues(t, "outside_limits", job.candidate("ubicloud-standard-8-ubuntu-2404").Verdict)
		require.Zero(t, job.candidate("windows-2025"))
	})
}

func TestDecisionsArePagedNewestFirst(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		var want []any
		for i := range 7 {
			s.advanceClock(time.Duration(i%3/2) * time.Hour) // most share their time with another
			want = append(want, s.route().ID)
		}
		slices.Reverse(want)

		var got []any
		for page := s.decisions("limit=2"); ; page = s.decisions("limit=2&cursor=" + page.Next) {
			for _, decision := range page.Decisions {
				got = append(got, decision["decision_id"])
			}
			if page.Next == "" {
				break
			}
			s.route("workflow_path", "new.yml")
		}
		require.Equal(t, want, got)

		require.Len(t, s.decisions("repository=Acme/API&workflow_path=ci.yml").Decisions, 7)
		require.Len(t, s.decisions("to=2026-11-20T13:00:00Z").Decisions, 2)
		require.Empty(t, s.decisions("repository=acme/web").Decisions)
		require.Contains(t, s.key.Get(decisionsPath+"?cursor=abc").Refused(http.StatusBadRequest), "cursor")
	})
}

func TestAJobThatIsMuchSlowerOnItsNewRunnerIsSentBack(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.setLabel("", ubicloud, true)
		s.reportPastRuns(3, hosted, 4*time.Minute, "success")
		for range 3 {
			run := s.newRun()
			require.Equal(t, ubicloud, run.route().Jobs["test"].Runner)
			s.finish(run.job("test", ubicloud, 12*time.Minute))
		}
		require.Equal(t, choice{Runner: hosted, Reason: "balanced"}, s.route().Jobs["test"])
		require.Equal(t, ubicloud, s.preview("policy", "cheapest").Runner)
		require.InDelta(t, 240, s.preview("workflow_path", "release.yml").candidate(ubicloud).RunSeconds, 0,
			"only the runs that named no workflow's file could be this one's")
		require.InDelta(t, 300, s.preview("workflow_path", "release.yml", "workflow", "Release").candidate(ubicloud).RunSeconds, 0)
	})
}

func TestARunnersWaitIsItsMedianOverAWeek(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		waited := func(label string, seconds ...time.Duration) {
			for _, wait := range seconds {
				job := s.newRun().job("other", label, time.Minute)
				job.Created = job.Started.Add(-wait * time.Second)
				s.deliver(job.Event("in_progress"))
			}
		}
		waited(hosted, 4, 5, 600)
		s.advanceClock(time.Hour)
		waited("ubicloud", 100, 120)
		require.InDelta(t, 5, s.preview().candidate(ubicloud).WaitSeconds, 0, "the default's, until it has three")
		waited(ubicloud, 90, 200)
		require.InDelta(t, 110, s.preview().candidate(ubicloud).WaitSeconds, 0)

		s.advanceClock(7*24*time.Hour - time.Minute)
		answer := s.preview()
		require.Zero(t, answer.candidate(hosted).WaitSeconds)
		require.InDelta(t, 110, answer.candidate(ubicloud).WaitSeconds, 0)
	})
}

func TestABusyRunnersWaitIsMeasuredAgainInTheBackground(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		waited := func(jobs int, wait time.Duration) {
			for range jobs {
				job := s.newRun().job("other", ubicloud, time.Minute)
				job.Created = job.Started.Add(-wait)
				s.deliver(job.Event("in_progress"))
			}
		}
		waited(100, 10*time.Second)
		waited(100, 20*time.Second)
		require.InDelta(t, 15, s.preview().candidate(ubicloud).WaitSeconds, 0)
		waited(1, time.Minute)
		require.InDelta(t, 15, s.preview().candidate(ubicloud).WaitSeconds, 0, "a copy")

		s.advanceClock(10 * time.Minute)
		for deadline := time.Now().Add(time.Minute); s.preview().candidate(ubicloud).WaitSeconds != 20; time.Sleep(5 * time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "it was never measured again")
		}
	})
}

func TestAMatrixCountsAsManyJobsAsItLastHad(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		run := s.newRun()
		run.route()
		for _, name := range []string{"test (20)", "test (22)", "test (24, (beta))"} {
			s.finish(run.job(name, ubicloud, 4*time.Minute))
		}
		s.requireTotals(3, 3, 0.015, 0.057)

		s.setProvider("ubicloud", "max_concurrent", 2)
		require.Equal(t, routing.AtMaxConcurrent, s.verdict())
		s.setProvider("ubicloud", "max_concurrent", 3)
		s.newRun().route()
		require.EqualValues(t, 3, s.provider("ubicloud").Usage.Concurrent)
		s.requireTotals(6, 6, 0.03, 0.114)
	})
}

func TestJobReportsSayWhetherARepositoryIsPublic(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		run := s.newRun()
		run.Public = true
		s.finish(run.job("lint", hosted, time.Minute))
		require.Equal(t, hosted, s.preview().Runner)
		require.Equal(t, ubicloud, s.preview("private", true).Runner)

		s.reportPastRuns(1, hosted, time.Minute, "success")
		require.Equal(t, ubicloud, s.preview().Runner)
	})
}
