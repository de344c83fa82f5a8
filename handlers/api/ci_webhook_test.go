package api_test

import (
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/ci/routing"
	"autopilot/domain/pricing"
	"autopilot/handlers/github"
)

func TestOnlyASignedDeliveryIsTaken(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		const vector = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17" // GitHub's own
		sender := s.Anonymous().With("X-GitHub-Event", "ping")
		signed := sender.With("X-Hub-Signature-256", vector)
		sender.Post(s.hookPath, "Hello, World!").Refused(http.StatusUnauthorized)
		signed.Post(s.hookPath, "Hello, World?").Refused(http.StatusUnauthorized)
		for _, org := range []string{s.Caller("Rival", "owner").Org.ID, "nobody"} {
			sender.With("X-Hub-Signature-256", github.Sign("", nil)).Post("/api/v1/webhooks/github/"+org, "").Refused(http.StatusUnauthorized)
		}
		require.Subset(t, s.key.Get(githubPath).Data(), fields{"has_secret": true, "last_delivery_at": nil})

		require.Equal(t, false, signed.WithoutRequestValidation().Post(s.hookPath, "Hello, World!").Data()["recorded"])
		status := s.key.Get(githubPath)
		require.Subset(t, status.Data(), fields{"last_event": "ping", "last_delivery_at": "2026-11-20T12:00:00Z"})
		require.NotContains(t, status.Body, "Everybody")

		require.Contains(t, s.admin.Put(githubPath, fields{"secret": " "}).Refused(http.StatusBadRequest), "secret")
		s.admin.Put(githubPath, fields{"secret": "another"}).Data()
		signed.WithoutRequestValidation().Post(s.hookPath, "Hello, World!").Refused(http.StatusUnauthorized)
	})
}

func TestARefusedDeliveryIsNotedAtMostOnceAMinute(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		start := time.Date(2026, time.November, 20, 12, 0, 0, 0, time.UTC)
		for _, step := range []struct{ sent, noted time.Duration }{
			{sent: time.Second, noted: time.Second},
			{sent: 59 * time.Second, noted: time.Second},
			{sent: time.Minute, noted: time.Minute},
		} {
			s.SetNow(start.Add(step.sent))
			s.Anonymous().With("X-GitHub-Event", "ping").Post(s.hookPath, "{}").Refused(http.StatusUnauthorized)
			status, err := s.CI.Settings.WebhookStatus(t.Context(), s.Caller(apptest.Org, "owner"))
			require.NoError(t, err)
			require.WithinDuration(t, start.Add(step.noted), status.RejectedAt, 0)
		}
	})
}

func TestADeliveryMayBeLargerThanOtherBodies(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		job := string(s.newRun().job("test", hosted, time.Minute).Event("completed").Body)
		s.post("workflow_job", job+strings.Repeat(" ", 9<<20)).Data()
		s.requireTotals(1, 0, 0.006, 0)
		require.Contains(t, s.post("workflow_job", job[:50]).Refused(http.StatusBadRequest), "JSON")
	})
}

// Each file in testdata/github is a whole delivery, with the many fields that are not read. Its name starts with its event.
func TestFullDeliveriesAreAccepted(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/github/*.json")
	require.NoError(t, err)
	require.Len(t, files, 6)
	for contentType, encode := range map[string]func(string) string{
		"application/json":                  func(payload string) string { return payload },
		"application/x-www-form-urlencoded": func(payload string) string { return url.Values{"payload": {payload}}.Encode() },
	} {
		onEachCIServer(t, func(t *testing.T, s ciServer) {
			for _, file := range files {
				payload, err := os.ReadFile(file)
				require.NoError(t, err)
				event, _, _ := strings.Cut(filepath.Base(file), ".")
				body := encode(string(payload))
				sender := s.Anonymous().With("Content-Type", contentType).With("X-GitHub-Event", event).
					With("X-Hub-Signature-256", github.Sign(webhookSecret, []byte(body)))
				require.Equal(t, event != "ping", sender.Post(s.hookPath, body).Data()["recorded"], file)
			}
			var report ciReport
			s.key.Get(ciReportPath + "?from=2021-01-01&to=2023-12-31").Into(&report)
			require.Equal(t, routing.Totals{Jobs: 1}, report.Totals, "one job ended, in a public repository")
			require.Subset(t, report.ByJob[0], fields{"repository": "acme/widgets", "workflow": "Checks", "job": "linters"})
		})
	}
}

func TestADeliveryMayBeAForm(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		job := s.newRun().job("c++ & 100%", hosted, time.Minute).Event("completed")
		s.post(job.Event, url.Values{"payload": {string(job.Body)}}.Encode()).Data()
		require.Equal(t, "c++ & 100%", s.report().ByJob[0]["job"])
	})
}

// exampleIn returns the first group of a pattern's first match in a page of the docs.
func exampleIn(t *testing.T, page, pattern string) string {
	t.Helper()
	text, err := fs.ReadFile(os.DirFS("../../docs"), page)
	require.NoError(t, err)
	match := regexp.MustCompile(pattern).FindStringSubmatch(string(text))
	require.NotNil(t, match, page)
	return match[1]
}

func TestTheDocumentedRequestAndDeliveryGiveTheDocumentedSaving(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		s.key.Post(ciRoutePath, exampleIn(t, "ci.md", "```json([^`]+)```")).Data()
		run := s.newRun()
		run.ID = 7
		run.Path = "ci.yml"
		routingJob := run.job("route", "ubuntu-slim", 5*time.Second)
		routingJob.JobID = 1
		s.finish(routingJob)

		s.advanceClock(4 * time.Minute)
		require.Equal(t, true, s.post("workflow_job", exampleIn(t, "github.md", `BODY='([^']+)'`)).Data()["recorded"])
		s.requireTotals(2, 1, 0.007, 0.017)
	})
}

func TestAJobThatNeverRanCostsNothingAndIsNoSample(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		run := s.newRun()
		run.route("jobs", fields{"test": "", "backwards": "", "endless": "", "rejected": ""})
		skipped := run.job("test", ubicloud, 0)
		backwards := run.job("backwards", ubicloud, -time.Second)
		endless := run.job("endless", ubicloud, 0)
		rejected := run.job("rejected", ubicloud, time.Hour)
		skipped.Conclusion = "skipped"
		skipped.Labels = nil
		skipped.NoRunner = true
		backwards.Conclusion = "cancelled"
		endless.Conclusion = "cancelled"
		endless.Completed = time.Time{}
		rejected.Conclusion = "failure"
		rejected.NoRunner = true
		s.finish(skipped, backwards, endless, rejected)

		s.requireTotals(0, 0, 0, 0)
		require.Zero(t, s.provider("ubicloud").Usage)

		s.reportPastRuns(3, hosted, time.Minute, "cancelled")
		s.requireTotals(3, 0, 0.018, 0)
		require.InDelta(t, 300, s.preview().candidate(hosted).RunSeconds, 0, "one that was cancelled midway is billed, but is no sample")
	})
}

func TestAJobMatchesItsDecisionByNameOrElseByLabel(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud")
		for name, c := range map[string]struct {
			label  string
			placed int64 // how many are left unreported
			routed int64
		}{
			"Test (22)":     {hosted, 0, 0}, // it did not follow the decision
			"deploy / test": {hosted, 0, 0},
			"test-e2e":      {hosted, 1, 1},
			"Unit tests":    {"ubicloud", 0, 1},
		} {
			before := s.report().Totals
			run := s.newRun()
			run.route()
			s.finish(run.job(name, c.label, time.Minute))
			added := s.report().Totals.Plus(before, -1)
			require.Equal(t, []int64{1 + c.placed, c.routed}, []int64{added.Jobs, added.Routed}, name)
		}
	})
}

func TestAJobShownUnderAnotherNameStillCountsForItsKey(t *testing.T) {
	t.Parallel()
	for name, jobs := range map[string]fields{"named": {"test": ""}, "the default": {}} {
		t.Run(name, func(t *testing.T) {
			onEachCIServer(t, func(_ *testing.T, s ciServer) {
				s.connect("ubicloud")
				for range 3 {
					run := s.newRun()
					run.route("jobs", jobs)
					s.finish(run.job("Check everything", ubicloud, 8*time.Minute))
				}
				s.newRun().route("jobs", jobs)
				s.requireTotals(4, 4, 4*0.01, 4*0.038)
			})
		})
	}
}

func TestReRunningFailedJobsCountsThoseThatPassedOnce(t *testing.T) {
	t.Parallel()
	for _, lastHeard := range []string{"completed", "in_progress"} {
		onEachCIServer(t, func(t *testing.T, s ciServer) {
			s.connect("ubicloud")
			run := s.newRun()
			router := run.job("route", "ubuntu-slim", 5*time.Second)
			run.route("jobs", fields{"lint": "", "test": ""})
			lint := run.job("lint", ubicloud, 4*time.Minute)
			test := run.job("test", ubicloud, 4*time.Minute)
			test.Conclusion = "failure"
			s.deliver(lint.Event(lastHeard))
			s.finish(router, test)

			run.Attempt = 2
			router.Run = run.Run
			router.JobID = s.nextID()
			router.Created = *s.now
			lint.Run = run.Run
			lint.JobID = s.nextID()
			lint.Created = *s.now
			s.finish(router, lint, run.job("test", ubicloud, 4*time.Minute))
			s.requireTotals(4, 3, 0.002+3*0.005, 2*0.019-0.002)
			require.Equal(t, routing.Usage{LastHour: 3, Today: pricing.USD(0.015), Month: pricing.USD(0.015)}, s.provider("ubicloud").Usage)
		})
	}
}

func TestReRunningAllJobsMatchesTheNewDecision(t *testing.T) {
	t.Parallel()
	onEachCIServer(t, func(t *testing.T, s ciServer) {
		s.connect("ubicloud", "blacksmith")
		first := s.newRun()
		first.route()
		second := first
		second.Attempt = 2
		second.route("providers", "blacksmith")

		late := first.job("test", ubicloud, 4*time.Minute)
		s.advanceClock(5 * time.Minute)
		s.finish(second.job("test", blacksmith, 4*time.Minute), late)
		s.requireTotals(2, 2, 0.005+0.016, 0.019+0.008)
		require.Equal(t, pricing.USD(0.016), s.provider("blacksmith").Usage.Today)
	})
}
