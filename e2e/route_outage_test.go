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

func TestANewSizeIsRoutedWhileTheDatabaseHangs(t *testing.T) {
	t.Parallel()
	proxy := harness.NewProxy(t, dbtest.PostgresURL(t))
	server := harness.InstallOn(t, proxy.URL).Serve()
	key := newLoadGenerator(t, server.Installation).key
	admin := server.SignedIn(apptest.Email(apptest.Org, account.Owner))
	admin.Put(sandboxesAPI+"/autopilot/settings", `{"enabled": true, "own_measurements": true}`).Data()

	// Twenty runs of a minute give this size a median, which only the database can tell.
	client := server.WithKey(key)
	for _, id := range "abcdefghijklmnopqrst" {
		reportSandbox(client, time.Hour, time.Minute, map[string]any{"provider": "modal", "sandbox_id": string(id), "size_class": "lg"})
	}
	routeMD(client, "modal", "daytona")
	routeLG := func() map[string]any {
		return client.Post(sandboxesAPI+"/route", `{"providers": ["modal", "daytona"], "size_class": "lg"}`).Data()
	}

	restore := proxy.Stall()
	t.Cleanup(restore)
	require.Subset(t, routeLG(), map[string]any{"provider": "daytona", "expected_run_seconds": 600.0})

	restore()
	require.Eventually(t, func() bool { return routeLG()["expected_run_seconds"] == 60.0 }, time.Minute, 50*time.Millisecond)
}

func TestARestartedServerRoutesThoughTheDatabaseHangsBeforeItsFirstCall(t *testing.T) {
	t.Parallel()
	proxy := harness.NewProxy(t, dbtest.PostgresURL(t))
	first := harness.InstallOn(t, proxy.URL).Serve()
	email := first.AddUser(account.Owner)
	key := first.NewKey(email)
	admin := first.SignedIn(email)
	admin.Put(sandboxesAPI+"/autopilot/settings", `{"enabled": true}`).Data()
	for _, id := range "abcdefghijklmnopqrst" {
		reportSandbox(admin, time.Hour, time.Minute, map[string]any{"provider": "modal", "sandbox_id": string(id), "size_class": "lg"})
	}
	require.NoError(t, first.Stop())

	server := first.Serve()
	unseen := server.WithKey(server.NewKey(email))
	restore := proxy.Stall()
	t.Cleanup(restore)
	const request = `{"providers": ["modal", "daytona"], "size_class": "lg"}`
	require.Subset(t, server.WithKey(key).Post(sandboxesAPI+"/route", request).Data(), map[string]any{"provider": "daytona", "expected_run_seconds": 60.0})
	require.Contains(t, unseen.Post(sandboxesAPI+"/route", request).Refused(http.StatusServiceUnavailable), "slow to answer")

	restore()
	require.Eventually(t, func() bool { return unseen.Post(sandboxesAPI+"/route", request).Status == http.StatusOK }, time.Minute, 50*time.Millisecond)
}
