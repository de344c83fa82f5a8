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

// pastCacheTTL is longer than a server caches keys and settings.
const pastCacheTTL = 3100 * time.Millisecond

func TestADatabaseThatIsDownStopsEventsButNotRouting(t *testing.T) {
	t.Parallel()
	faults := map[string]func(*harness.Proxy) func(){
		"disconnected": (*harness.Proxy).Disconnect,
		"stalled":      (*harness.Proxy).Stall,
	}
	for name, injectFault := range faults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			database := dbtest.PostgresURL(t)
			proxy := harness.NewProxy(t, database)
			server := harness.InstallOn(t, proxy.URL).Serve("--request-timeout", "5s")
			requireSurvivesOutage(t, server, database, func(client *apptest.Client) func() {
				restore := injectFault(proxy)
				t.Cleanup(restore)
				require.Contains(t, client.Get("/readyz").Refused(http.StatusServiceUnavailable), "database")
				return restore
			})
		})
	}
}

// requireSurvivesOutage breaks a server's storage under load and then restores it. Routing must work throughout.
func requireSurvivesOutage(t *testing.T, server *harness.Server, database string, breakStorage func(*apptest.Client) (restore func())) {
	t.Helper()
	load := newLoadGenerator(t, server.Installation)
	server.SignedIn(apptest.Email(apptest.Org, account.Owner)).Put(sandboxesAPI+"/autopilot/settings", `{"enabled":true}`).Data()
	client := server.WithKey(load.key)
	client.Get("/readyz").Data()
	stop := load.start(server)
	load.waitFor(10, http.StatusOK)

	restore := breakStorage(client)
	brokenAt := time.Now()
	load.waitFor(1, http.StatusServiceUnavailable)
	stop()
	time.Sleep(time.Until(brokenAt.Add(pastCacheTTL)))
	require.Equal(t, http.StatusServiceUnavailable, load.send(server))
	client.Get("/healthz").Data()
	decision := routeMD(client, "modal", "daytona")
	require.Equal(t, []string{"daytona", "modal"}, decision.Order)

	restore()
	require.Eventually(t, func() bool { return load.send(server) == http.StatusOK }, time.Minute, 50*time.Millisecond)
	client.Get("/readyz").Data()
	stored := load.withStatus(http.StatusOK)
	refused := load.withStatus(http.StatusServiceUnavailable)
	require.Len(t, load.statuses, len(stored)+len(refused), "%v", load.statuses)
	load.requireDurable(server, database, load.withStatus(http.StatusOK))

	reportSandbox(client, time.Hour, 10*time.Minute, map[string]any{
		"provider": "daytona", "sandbox_id": "routed", "size_class": "md", "decision_id": decision.ID,
	})
	require.EqualValues(t, 1, totalsOf(client, "").Routed, "a decision made in the outage still counts")
}
