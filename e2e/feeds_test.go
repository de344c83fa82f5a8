package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
	"autopilot/handlers/feeds/feedstest"
)

func deliverToFeed(t *testing.T, provider, webhookURL, body string) {
	t.Helper()
	client := apptest.NewClient(t, webhookURL).WithoutRequestValidation()
	client.Header = feedstest.Sign(provider, body, time.Now())
	client.Post("", body).Data()
}

func TestKillingTheServerLosesNoAcknowledgedDelivery(t *testing.T) {
	t.Parallel()
	dbtest.EachTarget(t, func(t *testing.T, database string) {
		installation := harness.InstallOn(t, database)
		email := installation.AddUser(account.Owner)
		server := installation.Serve()
		feed := server.SignedIn(email).Put(sandboxesAPI+"/autopilot/feeds", map[string]string{"provider": "e2b", "secret": feedstest.Secret})
		webhookURL := feed.Data()["webhook_url"].(string)

		end := time.Now().Add(-time.Minute)
		deliverToFeed(t, "e2b", webhookURL, "not JSON")
		deliverToFeed(t, "e2b", webhookURL, fmt.Sprintf(`{"type":"sandbox.lifecycle.killed","timestamp":%q,"sandbox_id":"box",
			"event_data":{"execution":{"started_at":%q,"vcpu_count":2,"memory_mb":4096}}}`,
			end.Format(time.RFC3339), end.Add(-time.Hour).Format(time.RFC3339)))
		server.Kill()

		admin := installation.Serve().SignedIn(email)
		require.Contains(t, admin.Get(sandboxesAPI+"/autopilot/history").Body, `"estimated_cost_usd":0.1656`)
		require.Contains(t, admin.Get(sandboxesAPI+"/autopilot/feeds").Body, `"body":"not JSON"`)
	})
}

func TestAnAdminSetsUpAFeedAndSeesWhatCouldNotBeRead(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	tab := server.Open().SignIn(server.AddUser(account.Owner), apptest.Password)
	tab.Go("/autopilot/sandboxes")
	card := tab.Card("Daytona feed")
	tab.Must(card.GetByText("Steps").Click())
	tab.Fill("Daytona signing secret", "dtn_an_api_key")
	tab.ClickIn(card, "Save the secret")
	tab.SeesIn(card, "not a Daytona signing secret")
	tab.Fill("Daytona signing secret", feedstest.Secret+" ")
	tab.ClickIn(card, "Save the secret")
	tab.SeesIn(card, "Waiting")

	const html = `<img src=x onerror="alert(1)">`
	webhookURL := tab.Snippet("Daytona endpoint URL")
	deliverToFeed(t, "daytona", webhookURL, html+strings.Repeat("long", 200))
	deliverToFeed(t, "daytona", webhookURL,
		fmt.Sprintf(`{"event":"sandbox.created","id":"from-python","state":"started","timestamp":%q}`, time.Now().Format(time.RFC3339)))
	tab.Click("History")
	tab.Sees("from-python")

	tab.Click("Setup")
	tab.SeesIn(tab.Card("Sources"), "Not read in full: the body is not a JSON object.")
	tab.Must(card.GetByText("1 failed delivery").Click())
	tab.SeesIn(card, html)
	tab.Must(card.GetByText("Steps").Click())
	tab.Must(tab.Card("E2B feed").GetByText("Steps").Click())
	tab.Audit("sandbox-setup")

	tab.ClickIn(card, "Turn the feed off")
	tab.SeesIn(card, "Not set up")
}
