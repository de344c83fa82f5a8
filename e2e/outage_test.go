package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

// longerThanAnyCopy outlasts the copies of keys and settings that a server holds.
const longerThanAnyCopy = 3100 * time.Millisecond

func TestADatabaseThatIsDownStopsEventsButNotRouting(t *testing.T) {
	t.Parallel()
	for name, breakLink := range map[string]func(*harness.Link) func(){"cut": (*harness.Link).Cut, "stalled": (*harness.Link).Stall} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			database := dbtest.PostgresURL(t)
			link := harness.LinkTo(t, database)
			server := harness.InstallOn(t, link.URL).Serve("--request-timeout", "5s")
			requireRidesOut(t, server, database, func(client *apptest.Client) func() {
				mend := breakLink(link)
				t.Cleanup(mend)
				require.Contains(t, client.Get("/readyz").Refused(http.StatusServiceUnavailable), "database")
				return mend
			})
		})
	}
}

// requireRidesOut breaks a server's storage under load, and then mends it.
func requireRidesOut(t *testing.T, server *harness.Server, database string, breakStorage func(*apptest.Client) (mend func())) {
	t.Helper()
	events := newLoad(t, server.Installation)
	server.SignedIn(apptest.Email(apptest.Org, account.Owner)).Put(sandboxesAPI+"/autopilot/settings", `{"enabled":true}`).Data()
	client := server.WithKey(events.key)
	client.Get("/readyz").Data()
	stop := events.start(server)
	events.await(10, http.StatusOK)

	mend := breakStorage(client)
	brokenAt := time.Now()
	events.await(1, http.StatusServiceUnavailable)
	stop()
	time.Sleep(time.Until(brokenAt.Add(longerThanAnyCopy)))
	require.Equal(t, http.StatusServiceUnavailable, events.send(server))
	client.Get("/healthz").Data()
	decision := routeMD(client, "modal", "daytona")
	require.Equal(t, []string{"daytona", "modal"}, decision.Order)

	mend()
	require.Eventually(t, func() bool { return events.send(server) == http.StatusOK }, time.Minute, 50*time.Millisecond)
	client.Get("/readyz").Data()
	require.Len(t, events.statuses, len(events.answered(http.StatusOK))+len(events.answered(http.StatusServiceUnavailable)), "%v", events.statuses)
	events.requireKept(server, database, events.answered(http.StatusOK))

	reportSandbox(client, time.Hour, 10*time.Minute, map[string]any{"provider": "daytona", "sandbox_id": "routed", "size_class": "md", "decision_id": decision.ID})
	require.EqualValues(t, 1, totalsOf(client, "").Routed, "a decision made in the outage still counts")
}
