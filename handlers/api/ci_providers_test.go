package api_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
)

func (s ciServer) providerFields() map[string]fields {
	s.t.Helper()
	var list struct{ Providers []fields }
	s.key.Get(providersPath).Into(&list)
	byName := map[string]fields{}
	for _, p := range list.Providers {
		byName[p["provider"].(string)] = p
	}
	return byName
}

// verdict is what would become of ubicloud if test were routed now.
func (s ciServer) verdict(more ...any) routing.Verdict {
	s.t.Helper()
	return s.preview(more...).candidate(ubicloud).Verdict
}

func TestAProvidersLimitsAreReplacedAndItsSwitchesStay(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.setProvider(" Depot", "connected", true, "allow_secrets", false, "max_concurrent", 3, "daily_spend_cap", 1.5)
		s.setProvider("depot", "max_per_hour", 0)
		for body, message := range map[string]string{
			`{"provider":"dpot"}`:                       `"dpot" is not one of github`,
			`{"provider":"depot","max_concurent":1}`:    "max_concurent",
			`{"provider":"depot","max_concurrent":1.5}`: "max_concurrent",
			`{"provider":"depot","daily_spend_cap":-1}`: "daily_spend_cap",
		} {
			assert.Contains(t, s.admin.Put(providersPath, body).Refused(http.StatusBadRequest), message)
		}
		providers := s.providerFields()
		require.Subset(t, providers["depot"], fields{
			"connected": true, "allow_secrets": false, "max_concurrent": nil, "max_per_hour": 0.0, "daily_spend_cap": nil,
		})
		require.Contains(t, providers["ubicloud"]["note"], "premium")
		require.NotContains(t, providers, "buildjet", "it has closed")
	})
}

func TestAProviderAtALimitIsSkippedUntilItsWindowPasses(t *testing.T) {
	t.Parallel()
	for limit, c := range map[routing.Verdict]struct {
		two    float64
		window time.Duration
	}{
		routing.AtMaxConcurrent: {2, 6 * time.Hour},
		routing.AtMaxPerHour:    {2, time.Hour},
		// In Kathmandu it is 17:45 on November 20.
		routing.AtDailyCap:   {0.0125, 6*time.Hour + 15*time.Minute},
		routing.AtMonthlyCap: {0.0125, 10*24*time.Hour + 6*time.Hour + 15*time.Minute},
	} {
		t.Run(string(limit), func(t *testing.T) {
			onEachCIServer(t, func(t *testing.T, s ciServer) {
				s.connect("ubicloud", "blacksmith")
				require.Equal(t, http.StatusSeeOther,
					s.admin.Post("/settings/organization", url.Values{"name": {"Acme"}, "time_zone": {"Asia/Kathmandu"}}).Status)
				s.setProvider("ubicloud", string(limit), c.two)
				jobs := s.route("jobs", fields{"c": "", "b": "", "a": ""}).Jobs
				require.Equal(t, []string{ubicloud, ubicloud, blacksmith}, []string{jobs["a"].Runner, jobs["b"].Runner, jobs["c"].Runner})
				require.Equal(t, ubicloud, s.preview("default", ubicloud).Runner, "a limit never skips the default")

				s.advanceClock(c.window - time.Second)
				require.Equal(t, limit, s.verdict())
				s.advanceClock(time.Second)
				require.Equal(t, routing.Chosen, s.verdict())

				s.setProvider("ubicloud", string(limit), 0)
				require.Equal(t, limit, s.verdict(), "0 allows nothing")
			})
		})
	}
}

func TestOnlyMovedJobsCountAgainstLimits(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.route("default", ubicloud)
		s.preview()
		s.deliver(s.newRun().job("test", ubicloud, time.Minute).Event("in_progress"))
		require.Zero(t, s.provider("ubicloud").Usage)

		s.route("jobs", fields{"mac": "macos-15"})
		require.Zero(t, s.provider("ubicloud").Usage, "the default's answer does not count beside named jobs")
		s.route("jobs", fields{})
		require.EqualValues(t, 1, s.provider("ubicloud").Usage.Concurrent)
	})
}

func TestAProviderClosedToSecretsTakesOnlyJobsWithout(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.setProvider("ubicloud", "allow_secrets", false)
		require.Equal(t, routing.ClosedToSecrets, s.verdict())
		require.Equal(t, routing.Chosen, s.verdict("secrets", false))
	})
}

func TestReportsFreeConcurrencyAndCorrectSpend(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.setProvider("ubicloud", "daily_spend_cap", 0.05)
		run := s.newRun()
		run.route("jobs", fields{"test": "", "lint": "", "deploy": ""})
		s.finish(run.job("test", ubicloud, 28*time.Minute))
		require.Equal(t, routing.Usage{
			Concurrent: 2, LastHour: 3, Today: pricing.USD(0.0475), Month: pricing.USD(0.0475),
		}, s.provider("ubicloud").Usage)
		require.Equal(t, routing.AtDailyCap, s.verdict())

		s.deliver(run.job("lint", ubicloud, time.Minute).Event("in_progress"), run.RunEvent("completed"))
		require.Zero(t, s.provider("ubicloud").Usage.Concurrent, "the run has ended, though the end of its jobs was never reported")
	})
}

func TestAStalledProviderIsSkipped(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		queue := func() {
			run := s.newRun()
			run.route()
			s.deliver(run.job("test", ubicloud, time.Minute).Event("queued"))
		}
		queue()
		s.advanceClock(10*time.Minute - time.Second)
		require.Equal(t, routing.Chosen, s.verdict())
		s.advanceClock(time.Second)
		require.Equal(t, routing.Stalled, s.verdict())
		require.Equal(t, noon.Add(40*time.Minute), s.provider("ubicloud").StalledUntil)
		require.Equal(t, ubicloud, s.preview("default", ubicloud).Runner, "a stall never skips the default")
		s.advanceClock(30*time.Minute - time.Second)
		require.Equal(t, routing.Stalled, s.verdict())
		s.advanceClock(time.Second)
		require.Equal(t, routing.Chosen, s.verdict())

		queue()
		s.advanceClock(15 * time.Minute)
		require.Equal(t, routing.Stalled, s.verdict())
		s.deliver(s.newRun().job("other", "ubicloud-standard-8", time.Minute).Event("in_progress"))
		require.Equal(t, routing.Chosen, s.verdict(), "any job that starts there ends it")

		s.advanceClock(time.Minute)
		s.deliver(s.newRun().job("unrouted", ubicloud, time.Minute).Event("queued"))
		s.advanceClock(15 * time.Minute)
		require.Zero(t, s.provider("ubicloud").StalledUntil, "only a routed job shows a stall")
	})
}

func TestAJobThatKeepsFailingOnAProviderIsKeptOffIt(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		fail := func() {
			run := s.newRun()
			job := run.job("test", run.route().Jobs["test"].Runner, time.Minute)
			job.Conclusion = "failure"
			s.finish(job)
		}
		s.reportPastRuns(1, hosted, time.Minute, "success")
		fail()
		fail()
		s.reportPastRuns(1, ubicloud, time.Minute, "cancelled")
		require.Equal(t, routing.Chosen, s.verdict())
		fail()
		require.Equal(t, routing.KeepsFailing, s.verdict())
		require.Equal(t, hosted, s.preview().Runner)
		require.Equal(t, routing.Chosen, s.verdict("repository", "acme/web"))
		require.Equal(t, []fields{{
			"repository": "acme/api", "workflow_path": workflowPath, "workflow": "CI", "job": "test", "skipped_until": "2026-11-27T12:05:00Z",
		}}, s.provider("ubicloud").FailingJobs)

		s.reportPastRuns(1, hosted, time.Minute, "failure")
		require.Equal(t, routing.Chosen, s.verdict(), "it fails on its default too")
		require.Empty(t, s.provider("ubicloud").FailingJobs)
		s.reportPastRuns(1, hosted, time.Minute, "success")
		require.Equal(t, routing.KeepsFailing, s.verdict())
		s.advanceClock(7 * 24 * time.Hour)
		require.Equal(t, routing.Chosen, s.verdict())
	})
}

func TestAMemberSuggestsAProvider(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		member := s.SignedIn(account.Member)
		for _, suggestion := range []fields{
			{"provider": "Cirrus Runners"}, {"provider": " cirrus  runners", "note": "For macOS"}, {"provider": "Our Rack"},
		} {
			member.Post(suggestionsPath, suggestion).Data()
		}
		require.Contains(t, member.Post(suggestionsPath, fields{"provider": " "}).Refused(http.StatusBadRequest), "provider")
		require.Contains(t,
			member.Post(suggestionsPath, fields{"provider": "a", "note": strings.Repeat("x", 1001)}).Refused(http.StatusBadRequest), "note")

		s.admin.Put(ownRunnersPath, pool).Data()
		require.Equal(t, []any{map[string]any{
			"provider": "cirrus-runners", "note": "For macOS", "suggested_by": "member@acme.example", "suggested_at": "2026-11-20T12:00:00Z",
		}}, s.key.Get(suggestionsPath).Data()["suggestions"], "adding a provider's runner removes its suggestion")

		s.admin.Delete(suggestionsPath).Refused(http.StatusBadRequest)
		require.Empty(t, s.admin.Delete(suggestionsPath + "?provider=Cirrus+Runners").Data()["suggestions"])
	})
}
