package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func bothHosts(first, second *harness.Proxy) string {
	return strings.Replace(first.URL, first.Host, first.Host+","+second.Host, 1)
}

func awaitReadiness(t *testing.T, client *apptest.Client, status int) {
	t.Helper()
	require.Eventually(t, func() bool { return client.Get("/readyz").Status == status }, time.Minute, 50*time.Millisecond)
}

// In each case the old primary goes on answering reads. A server that stayed with it would find acknowledged events missing.
func TestAFailoverLosesNoAcknowledgedEventAndRoutingGoesOn(t *testing.T) {
	t.Parallel()
	crash := func(primary *harness.Postgres) {
		primary.Crash()
		primary.ReturnAsStandby()
	}
	// This closes no connection.
	fence := func(primary *harness.Postgres) {
		primary.Exec(`ALTER SYSTEM SET default_transaction_read_only = on`, `SELECT pg_reload_conf()`)
	}

	for name, test := range map[string]struct {
		demote       func(*harness.Postgres)
		addressMoves bool
	}{
		"two hosts, of which the first returns as a standby":   {demote: crash},
		"one address, which leads to a standby and then moves": {demote: crash, addressMoves: true},
		"two hosts, of which the first is made read-only":      {demote: fence},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary, standby := harness.StartReplicated(t)
			address, standbyAddress := primary.NewAddress(), standby.NewAddress()
			database := address.URL
			if !test.addressMoves {
				database = bothHosts(address, standbyAddress)
			}

			server := harness.InstallOn(t, database).Serve()
			requireSurvivesOutage(t, server, standbyAddress.URL, func(client *apptest.Client) func() {
				test.demote(primary)
				awaitReadiness(t, client, http.StatusServiceUnavailable)
				return func() {
					standby.Promote()
					if test.addressMoves {
						address.MoveTo(standby)
					}
					// A reader that was made in the last second may still be with a read-only primary.
					time.Sleep(time.Second)
				}
			})
		})
	}
}

func TestNothingIsAcknowledgedOrReadyWithoutTheSynchronousStandby(t *testing.T) {
	t.Parallel()
	primary, standby := harness.StartReplicated(t)
	server := harness.InstallOn(t, primary.NewAddress().URL).Serve("--request-timeout", "3s")
	load := newLoadGenerator(t, server.Installation)
	client := server.WithKey(load.key)
	routeMD(client, "modal", "daytona")
	require.Equal(t, http.StatusOK, load.send(server))

	// The first attempt leaves the batch on the primary alone, so the second finds nothing new in it.
	standby.Crash()
	for range 2 {
		client.Post(sandboxesAPI+"/events", batchOf(numberedBatch(1))).Refused(http.StatusServiceUnavailable)
		// This spares the test the 20 seconds after which the server itself would hang up on the commit.
		primary.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
	}
	require.Equal(t, http.StatusServiceUnavailable, client.Get("/readyz").Status)
	require.Len(t, routeMD(client, "modal", "daytona").Order, 2)

	standby.ReturnAsStandby()
	awaitReadiness(t, client, http.StatusOK)
	sendEvents(client, numberedBatch(1))
	require.EqualValues(t, 2*sandboxesPerBatch, totalsOf(client, batchPeriod).Sandboxes)
}

func TestBudgetsHoldAgainWhileTheFirstHostStaysSilent(t *testing.T) {
	t.Parallel()
	database := dbtest.PostgresURL(t)
	first, second := harness.NewProxy(t, database), harness.NewProxy(t, database)
	server := harness.InstallOn(t, bothHosts(first, second)).Serve()
	email := server.AddUser(account.Owner)
	client := server.WithKey(server.NewKey(email))
	server.SignedIn(email).Put(budgetsAPI, `{"name":"each","tag_key":"customer","period":"month","max_running":1,"action":"block"}`).Data()
	require.Eventually(t, func() bool { return askFor(client, "before").BudgetName == "each" }, time.Minute, 50*time.Millisecond)

	// Neither a create nor /readyz waits as long as it takes to give up on a silent host.
	t.Cleanup(first.Stall())
	acceptAgain := first.Disconnect()
	acceptAgain()
	require.Eventually(t, func() bool { return askFor(client, "after").BudgetName == "each" }, time.Minute, 50*time.Millisecond)
	awaitReadiness(t, client, http.StatusOK)
}

func TestAServerDoesNotStartOnAStandbyAndSaysWhy(t *testing.T) {
	t.Parallel()
	primary, standby := harness.StartReplicated(t)
	installation := harness.InstallOn(t, bothHosts(standby.NewAddress(), primary.NewAddress()))
	installation.AddUser(account.Owner)

	primary.Crash()
	_, err := installation.Try("", "serve", "--addr", "127.0.0.1:0")
	require.ErrorContains(t, err, "it is a standby")
}
