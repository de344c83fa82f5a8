package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestAnAdminFindsAForgottenSandboxThenEndsVoidsAndRestoresIt(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	email := server.AddUser(account.Owner)
	key := server.WithKey(server.NewKey(email))
	id := "team/a?b=c&d#" + strings.Repeat("long-", 30)
	started := time.Now().UTC().AddDate(0, 0, -40).Truncate(time.Minute)
	key.Post(sandboxesAPI+"/events", map[string]any{"events": []any{map[string]any{
		"type": "started", "provider": "daytona", "sandbox_id": id, "at": started, "size_class": "md",
		"metadata": map[string]string{"customer": strings.Repeat("Very Long Name ", 8)},
	}}}).Data()

	tab := server.Open().SignIn(email, apptest.Password)
	tab.Go("/autopilot/sandboxes")
	tab.Sees("None ran in this period", "Outside this period")
	tab.Click("1 capped run")
	tab.SeesIn(tab.Card("History"), "$3.97", "If it is still running, it has cost $158.9")
	tab.Audit("sandbox-history-capped")

	const layout = "2006-01-02T15:04"
	tab.Click("End or void it")
	tab.Fill("Ended at", started.Add(-time.Hour).Format(layout))
	tab.Click("End run")
	tab.Sees("when the run was last known to be alive")
	tab.Holds("Ended at", started.Add(-time.Hour).Format(layout))
	tab.Audit("sandbox-refused")
	tab.Fill("Ended at", started.Add(46*time.Hour).Format(layout))
	tab.Click("End run")
	tab.Sees("Run ended.", "$7.62", "Ended by an admin")

	tab.Lacks("Yes, void it")
	tab.Must(tab.Page.GetByText("Void sandbox…").Click())
	tab.Audit("sandbox-confirm")
	tab.Click("Yes, void it")
	tab.Sees("This sandbox is voided")
	tab.Audit("sandbox-voided")

	tab.Click("Back to History")
	tab.Fill("Sandbox ID", "A?B=")
	tab.Click("Find")
	tab.Click("listed apart")
	tab.Audit("sandbox-history-voided")
	tab.Click(id)
	tab.Click("Restore sandbox")
	tab.Sees("Sandbox restored.")
	tab.Click("Back to History")
	tab.Click("Search all time")
	require.Equal(t, "$7.62", tab.Tile("Estimated cost"))
}
