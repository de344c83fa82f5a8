package e2e

import (
	"strings"
	"testing"
	"time"

	"autopilot/domain/ci/citest"
	"autopilot/handlers/github"
)

func TestEveryCIPageHoldsLongNames(t *testing.T) {
	t.Parallel()
	const (
		secret     = "a secret"
		repository = "acme-international-holdings/customer_facing_payments_and_subscriptions_platform"
		workflow   = ".github/workflows/nightly_integration_and_end_to_end_tests_for_every_region.yml"
		pool       = "self_hosted_pool_of_large_machines_in_the_frankfurt_data_center"
		level      = "?repository=" + repository + "&workflow_path=" + workflow
	)
	server, tab, api := openCI(t, "")
	webhook := strings.TrimPrefix(api.Put(ciPath+"/autopilot/github", map[string]any{"secret": secret}).Data()["webhook_url"].(string), server.URL)
	deliver := func(d citest.Delivery, secret string) {
		server.WithKey("").With("X-GitHub-Event", d.Event).With("X-Hub-Signature-256", github.Sign(secret, d.Body)).Post(webhook, string(d.Body))
	}
	put := func(path string, body map[string]any) { api.Put(ciPath+"/autopilot/"+path, body).Data() }
	put("providers", map[string]any{"provider": "ubicloud", "connected": true, "daily_spend_cap": 5})
	put("own-runners", map[string]any{"label": pool, "provider": pool, "os": "linux", "arch": "x64", "vcpus": 4, "usd_per_minute": 0.002})
	put("pins", map[string]any{"repository": repository, "workflow_path": workflow, "job": longJobKey + "-pinned"})
	put("settings", map[string]any{"repository": repository, "policy": "cheapest", "allowed_providers": []string{"github", "ubicloud", pool}})

	var decision string
	for attempt := 1; attempt <= 2; attempt++ {
		run := citest.Run{Repository: repository, Path: workflow, Workflow: workflow, ID: 1, Attempt: attempt}
		deliver(run.RunEvent("requested"), secret)
		decision = api.Post(ciPath+"/route", map[string]any{
			"repository": repository, "workflow_path": workflow, "run_id": run.ID, "run_attempt": attempt,
			"default": "ubuntu-24.04", "jobs": map[string]string{longJobKey: "", "lint": pool},
		}).Data()["decision_id"].(string)

		now := time.Now()
		started := now.Add(-time.Duration(attempt*attempt) * 3 * time.Minute)
		job := citest.Job{
			Run: run, JobID: int64(attempt), Name: longJobKey, Labels: []string{movedRunner}, Conclusion: "success",
			Created: started, Started: started, Completed: now,
		}
		deliver(job.Event("completed"), secret)
	}
	deliver(citest.Delivery{Event: "ping", Body: []byte("{}")}, "an old secret")

	tab.Go("/autopilot/ci/providers")
	tab.Fill("Provider", pool+"2")
	tab.Fill("Why, or a link to its prices", "https://example.com/"+repository)
	tab.Click("Suggest")
	for name, view := range map[string]string{
		"overview":     "",
		"history":      "/history" + level,
		"decision":     "/history/" + decision,
		"runners":      "/runners" + level,
		"providers":    "/providers",
		"settings":     "/settings" + level,
		"top-settings": "/settings",
		"setup":        "/setup",
	} {
		tab.Go("/autopilot/ci" + view)
		tab.Audit("ci-long-" + name)
	}
}
