package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/e2e/harness"
	"autopilot/handlers/github/githubtest"
)

const rescuedRunID = 7

func routeRescuedRun(client *apptest.Client, attempt int) map[string]any {
	return client.Post(ciPath+"/route", map[string]any{
		"repository": "acme/api", "workflow_path": "ci.yml", "run_id": rescuedRunID, "run_attempt": attempt, "route_job": "route",
		"default": "ubuntu-24.04", "jobs": map[string]string{"test": ""},
	}).Data()
}

// stallRun turns rescue on, and leaves a moved job waiting on GitHub, where only polling finds it. It returns the decision's id.
func stallRun(hub *githubtest.Server, admin, key *apptest.Client) string {
	admin.Put(ciPath+"/autopilot/providers", map[string]any{"provider": "ubicloud", "connected": true}).Data()
	admin.Put(ciPath+"/autopilot/settings", map[string]any{"rescue": true}).Data()
	decision := routeRescuedRun(key, 1)

	at := time.Now().Add(-11 * time.Minute).Truncate(time.Second)
	run := citest.Run{Repository: "acme/api", Path: ".github/workflows/ci.yml", Workflow: "CI", ID: rescuedRunID, Attempt: 1}
	hub.SetFile(run.Repository, run.Path, "jobs:\n  route: {}\n  test: {needs: route}\n")
	hub.AddJobs(
		citest.Job{Run: run, JobID: 1, Name: "route", Labels: []string{"ubuntu-slim"}, Conclusion: "success", Created: at, Started: at, Completed: at},
		citest.Job{Run: run, JobID: 2, Name: "test", Labels: []string{decision["runner"].(string)}, Created: at},
	)
	token := hub.NewToken(githubtest.Grant{Writes: []string{githubtest.Actions}})
	admin.Put(ciPath+"/autopilot/github/connection", map[string]string{"owner": "acme", "token": token}).Data()
	return decision["decision_id"].(string)
}

// awaitRescue waits until the first decision's rescue is in a state, and returns that rescue.
func awaitRescue(t *testing.T, client *apptest.Client, state string) map[string]any {
	var list struct {
		Decisions []struct{ Rescue map[string]any }
	}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		client.Get(ciPath + "/autopilot/decisions?from=" + time.Now().AddDate(0, 0, -2).Format(time.DateOnly)).Into(&list)
		if rescue := list.Decisions[len(list.Decisions)-1].Rescue; rescue["state"] == state {
			return rescue
		}
	}
	require.FailNow(t, "the rescue never got there", "%s: %v", state, list)
	return nil
}

func requireRescuedOnce(t *testing.T, hub *githubtest.Server, admin, key *apptest.Client) {
	require.Subset(t, awaitRescue(t, admin, "rescued"), map[string]any{"cause": nil, "job": "test", "provider": "ubicloud"})
	require.Len(t, hub.Calls("/cancel"), 1)
	require.Len(t, hub.Calls("/rerun"), 1)
	require.Equal(t, http.StatusCreated, hub.Calls("/rerun")[0].Status)
	require.Subset(t, routeRescuedRun(key, 2), map[string]any{"runner": "ubuntu-24.04", "reason": "rescued"})
	require.Len(t, admin.Get("/api/v1/tenant/alerts?type=ci.rescue").Data()["alerts"], 1)
}

func TestARunThatWasCancelledIsRerunAfterTheServerIsKilled(t *testing.T) {
	t.Parallel()
	dbtest.EachTarget(t, func(t *testing.T, database string) {
		installation := harness.InstallOn(t, database)
		hub := installation.GitHub
		email := installation.AddUser(account.Owner)
		secret := installation.NewKey(email)
		first := installation.Serve()

		// The second search for a newer run is the last call before the re-run.
		const search = "/actions/runs?branch="
		release := hub.Inject(githubtest.Fault{Path: search, Skip: 1, Hang: true})
		stallRun(hub, first.SignedIn(email), first.WithKey(secret))
		require.Eventually(t, func() bool { return len(hub.Calls(search)) == 2 }, 2*time.Minute, 10*time.Millisecond)
		first.Kill()
		release()
		require.Len(t, hub.Calls("/cancel"), 1)
		require.Empty(t, hub.Calls("/rerun"))

		second := installation.Serve()
		requireRescuedOnce(t, hub, second.SignedIn(email), second.WithKey(secret))
	})
}

func TestTwoServersRescueARunOnce(t *testing.T) {
	t.Parallel()
	installation := harness.InstallOn(t, dbtest.PostgresURL(t))
	email := installation.AddUser(account.Owner)
	secret := installation.NewKey(email)
	first, second := installation.Serve(), installation.Serve()

	stallRun(installation.GitHub, first.SignedIn(email), first.WithKey(secret))
	for _, server := range []*harness.Server{first, second} {
		requireRescuedOnce(t, installation.GitHub, server.SignedIn(email), server.WithKey(secret))
	}
}

func TestThePagesShowARescueAndAnObservedMove(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	email := installation.AddUser(account.Owner)
	server := installation.Serve()
	admin, key := server.SignedIn(email), server.WithKey(installation.NewKey(email))
	tab := server.Open().SignIn(email, apptest.Password)

	tab.Go("/autopilot/ci/settings?repository=acme/web")
	tab.Fill("Rollout", "0%")
	tab.Select("Rescue stalled runs", "On")
	tab.Click("Save")
	tab.Sees("Routing only observes", "Rescue is on, but AutoPilot cannot cancel or re-run a run")
	tab.Audit("ci-rollout-settings")

	decisionID := stallRun(installation.GitHub, admin, key)
	requireRescuedOnce(t, installation.GitHub, admin, key)
	admin.Put(ciPath+"/autopilot/providers", map[string]any{"provider": "blacksmith", "connected": true}).Data()
	observed := key.Post(ciPath+"/route", map[string]any{
		"repository": "acme/web", "workflow_path": "ci.yml", "run_id": 8, "default": "ubuntu-24.04", "jobs": map[string]string{"build": ""},
	}).Data()

	tab.Go("/autopilot/ci/history")
	tab.Sees("Rescued", "The run was rescued from a stalled provider", "Would have moved to")
	tab.Audit("ci-rescue-history")
	tab.Go("/autopilot/ci/history/" + decisionID)
	tab.SeesIn(tab.Page.Locator("#rescue"), "on Ubicloud", "re-ran it on its defaults")
	tab.Audit("ci-rescue-decision")
	tab.Go("/autopilot/ci/history/" + observed["decision_id"].(string))
	tab.Sees("0 of 1 moved, and 1 held back by the rollout", "saved an estimated")
	tab.Audit("ci-observed-decision")
	tab.Go("/autopilot/alerts")
	tab.Sees("Run 7 of acme/api › ci.yml was rescued")
	tab.Audit("ci-rescue-alert")
}
