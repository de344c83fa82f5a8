package e2e

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

const sandboxesAPI = "/api/v1/tenant/sandboxes"

type sandboxDecision struct {
	ID    string `json:"decision_id"`
	Order []string
}

func routeMD(client *apptest.Client, providers ...string) (decision sandboxDecision) {
	client.Post(sandboxesAPI+"/route", map[string]any{"providers": providers, "size_class": "md"}).Into(&decision)
	return decision
}

// reportSandbox reports a start with these fields and, unless run is zero, a stop.
func reportSandbox(client *apptest.Client, ago, run time.Duration, start map[string]any) {
	at := time.Now().Add(-ago)
	start["type"] = "started"
	start["at"] = at
	events := []any{start}
	if run > 0 {
		events = append(events, map[string]any{
			"type": "stopped", "provider": start["provider"], "sandbox_id": start["sandbox_id"], "at": at.Add(run),
		})
	}
	client.Post(sandboxesAPI+"/events", map[string]any{"events": events}).Data()
}

func TestATeamGoesFromAnEmptyFolderToItsFirstSaving(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	tab := server.Open()
	tab.Go(server.Printed(`(http\S+/setup/\S+)`))
	tab.Audit("first-run")
	tab.Fill("Organization", apptest.Org)
	tab.Fill("Email", "founder@example.com")
	tab.Fill("Password", apptest.Password)
	tab.Click("Create organization")
	tab.Sees("First steps")
	tab.Audit("overview-empty")
	tab.Click("Set up sandboxes")
	tab.Sees("Report your first sandbox")
	tab.Audit("sandboxes-empty")
	tab.Click("Settings")
	tab.Audit("sandbox-settings-empty")

	tab.Click("History")
	require.Contains(t, tab.Snippet("hello.mjs"), "baseUrl: '"+server.URL+"'")
	steps := tab.Snippet("Route and report")
	tab.Click("Create a key")
	tab.Click("Create key")
	secret := tab.Snippet("New key")
	shell := exec.CommandContext(t.Context(), "sh", "-ec", steps)
	shell.Env = append(os.Environ(), "COSTGRAPH_API_KEY="+secret, "no_proxy=127.0.0.1")
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Regexp(t, `(?s)"reason":"disabled".*"accepted":2,"duplicates":0,"rejected":\[\]`, string(output))
	tab.Go("/autopilot/sandboxes/history")
	tab.SeesIn(tab.Card("History"), "hello", "Modal", "setup")

	tab.Click("Settings")
	tab.Check("Enabled")
	tab.Click("Save")
	tab.Sees("Settings saved.", "Routing: cheapest")
	tab.SeesIn(tab.Card("Recent changes"), "founder@example.com", "Enabled: Off → On")

	key := server.WithKey(secret)
	decision := routeMD(key, "modal", "daytona")
	require.Equal(t, []string{"daytona", "modal"}, decision.Order)
	reportSandbox(key, time.Hour, 10*time.Minute, map[string]any{
		"provider": "daytona", "sandbox_id": "first", "size_class": "md", "decision_id": decision.ID,
	})
	tab.Click("History")
	tab.Sees("Routed from Modal, where it would have cost $0.03966")
	tiles := []string{tab.Tile("Sandboxes"), tab.Tile("Estimated cost"), tab.Tile("Saved"), tab.Tile("Routed")}
	require.Equal(t, []string{"2", "$0.0276", "$0.01206", "1"}, tiles)
}

func TestAMemberReadsTheRoutingSettingsAsText(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	server.AddUser(account.Owner)
	member := server.Open().SignIn(server.AddUser(account.Member), apptest.Password)
	member.Click("Sandboxes")
	member.Click("Settings")
	member.Sees("Only admins and owners can change this", "Routing is off")
	controls, err := member.Page.Locator("main form, main button, main input").Count()
	require.NoError(t, err)
	require.Zero(t, controls)
	member.Audit("sandbox-settings-member")
}

func TestTheRangeChangesWithNoPageLoadAndBackUndoesIt(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	key := server.WithKey(server.NewKey(email))
	for id, daysAgo := range map[string]time.Duration{"recent": 2, "older": 20} {
		reportSandbox(key, daysAgo*24*time.Hour, time.Hour, map[string]any{"provider": "daytona", "sandbox_id": id, "size_class": "md"})
	}
	tab := server.Open().SignIn(email, apptest.Password)
	tab.Go("/autopilot/sandboxes")
	_, err := tab.Page.Evaluate(`window.neverReloaded = true`)
	require.NoError(t, err)

	tab.Click("7 days")
	tab.SeesIn(tab.Card("Cost by provider"), "$0.17")
	require.Contains(t, tab.Page.URL(), "range=7d")
	tab.Click("History")
	tab.Sees("recent")
	tab.Lacks("older")
	tab.Fill("From", "2020-01-01")
	tab.Click("Apply")
	tab.Sees("a period covers at most 5 years")
	tab.Holds("From", "2020-01-01")
	tab.Click("Today")
	tab.Sees("None ran in this period")
	tab.Audit("sandbox-history-none")
	kept, err := tab.Page.Evaluate(`window.neverReloaded`)
	require.NoError(t, err)
	require.Equal(t, true, kept)

	tab.Go("/autopilot/sandboxes")
	tab.Click("7 days")
	require.Equal(t, "1", tab.Tile("Sandboxes"))
	tab.Back()
	tab.SeesIn(tab.Card("Cost by provider"), "$0.33")
	require.NotContains(t, tab.Page.URL(), "range=")
}

func TestHistoryMarksEachKindOfSandboxAndShowsHTMLAsText(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	key := server.WithKey(server.NewKey(email)).WithoutRequestValidation()
	const html = `<img src=x onerror="alert(1)">`
	reportSandbox(key, 30*time.Hour, 0, map[string]any{"provider": "daytona", "sandbox_id": "forgotten", "size_class": "md"})
	reportSandbox(key, 2*time.Hour, 0, map[string]any{
		"provider": "e2b", "sandbox_id": "timed-out", "expires_at": time.Now().Add(-time.Hour),
	})
	reportSandbox(key, time.Hour, 0, map[string]any{
		"provider": html, "sandbox_id": html, "size_class": html, "metadata": map[string]string{html: html, "list": "a&b=c#d"},
	})
	reportSandbox(key, time.Hour, 0, map[string]any{"provider": "e2b", "sandbox_id": html, "metadata": map[string]any{html: nil}})
	key.Post(sandboxesAPI+"/events", map[string]any{"events": []any{map[string]string{"type": html}}}).Data()

	tab := server.Open().SignIn(email, apptest.Password)
	tab.Go("/autopilot/sandboxes")
	showsText := func(card string) {
		tab.SeesIn(tab.Card(card), html)
		images, err := tab.Page.Locator("main img").Count()
		require.NoError(t, err)
		require.Zero(t, images)
	}
	showsText("Cost by tag")
	tab.Audit("sandboxes-odd")
	tab.Click("Settings")
	showsText("Rejected reports")
	tab.Audit("sandbox-settings-odd")
	tab.Click("History")
	showsText("History")
	tab.SeesIn(tab.Card("History"), "Running", "Capped at 24 h", "Expired", "Default size", "Unpriced")
	tab.Audit("sandbox-history-odd")

	tab.Click("list: a&b=c#d")
	require.Equal(t, "1", tab.Tile("Sandboxes"))
	tab.Click("Remove filter list: a&b=c#d")
	tab.ClickTile("Running")
	tab.Sees("most likely to be forgotten")
	tab.SeesIn(tab.Page.Locator("tbody tr").First(), "forgotten")
	tab.Click("Remove filter State: Running")
	tab.Fill("Sandbox ID", " timed-out ")
	tab.Click("Find")
	tab.SeesIn(tab.Page.Locator("tbody"), "Expired")
	require.Equal(t, "1", tab.Tile("Sandboxes"))
}
