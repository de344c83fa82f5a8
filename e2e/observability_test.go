package e2e

import (
	"encoding/json"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

const databasePassword = "opensesame"

func TestLogsAndMetricsRecordRequestsWithoutSecrets(t *testing.T) {
	t.Parallel()
	proxy := harness.NewProxy(t, dbtest.PostgresURL(t))
	database, err := url.Parse(proxy.URL)
	require.NoError(t, err)
	password, given := database.User.Password()
	if !given {
		password = databasePassword
		database.User = url.UserPassword(database.User.Username(), databasePassword)
	}
	installation := harness.InstallOn(t, database.String())
	server := installation.Serve("--log-format", "json", "--log-level", "debug", "--metrics-addr", "127.0.0.1:0")
	anonymous := apptest.NewClient(t, server.URL)
	setup := server.Printed(`(/setup/\S+)`)
	anonymous.Get(setup).Page(http.StatusOK)
	email := server.AddUser(account.Owner)
	key := server.NewKey(email)
	invited := server.SignedIn(email).Post("/settings/members", url.Values{"email": {"new@example.com"}, "role": {"member"}})
	invitation := strings.TrimPrefix(invited.Page(http.StatusOK).Find("[data-snippet] code").Text(), server.URL)
	routeMD(server.WithKey(key), "modal")
	anonymous.Get(invitation + "/mistyped")
	require.NotContains(t, anonymous.Get("/metrics").Body, "go_goroutines")
	scraper := apptest.NewClient(t, server.Printed(`Metrics at (\S+)/metrics`))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Contains(c, scraper.Get("/metrics").Body, `autopilot_tasks{kind="account.delete_expired",state="scheduled"} 1`)
	}, time.Minute, 50*time.Millisecond)

	proxy.Disconnect()
	anonymous.Get(setup).Page(http.StatusServiceUnavailable)
	anonymous.Get(invitation).Page(http.StatusServiceUnavailable)
	metrics := scraper.Get("/metrics").Body
	require.NoError(t, server.Stop())

	require.Contains(t, metrics,
		`autopilot_http_request_duration_seconds_count{method="POST",route="/api/v1/tenant/sandboxes/route",status="200"} 1`)
	require.Contains(t, metrics, `go_sql_open_connections{db_name="write"}`)
	var log string
	var failedRoutes []string
	for line := range strings.Lines(server.Output()) {
		var entry struct{ Msg, Route string }
		if json.Unmarshal([]byte(line), &entry) == nil {
			log += line
		}
		if entry.Msg == "request failed" {
			failedRoutes = append(failedRoutes, entry.Route)
		}
	}
	require.Equal(t, []string{"/setup/:token", "/invitations/:token"}, failedRoutes)
	require.NotContains(t, log+metrics, path.Base(setup), "the setup link is printed once, and never logged")
	for _, secret := range []string{path.Base(invitation), key, apptest.Password, password} {
		require.NotContains(t, server.Output()+metrics, secret)
	}
}

func TestMetricsAreOffByDefault(t *testing.T) {
	t.Parallel()
	require.NotContains(t, harness.Install(t).Serve().Output(), "Metrics")
}

func TestABadDatabaseURLDoesNotShowItsPassword(t *testing.T) {
	t.Parallel()
	proxy := harness.NewProxy(t, dbtest.PostgresURL(t))
	proxy.Disconnect()
	down, err := url.Parse(proxy.URL)
	require.NoError(t, err)
	installation := harness.Install(t)
	for _, shape := range []string{
		"postgres://app:SECRET@HOST/autopilot",
		"postgres://app@HOST/autopilot?password=SECRET",
		"postgres://app:SECRET@HOST/autopilot?sslmode=sometimes",
		"postgres://app:50%SECRET@HOST/autopilot",
		"postgres://HOST/SECRET@HOST/autopilot", // a password with a slash after some digits
		"postgre://app:SECRET@HOST/autopilot",
		"host=HOST password=SECRET",
	} {
		database := strings.NewReplacer("SECRET", databasePassword, "HOST", down.Host).Replace(shape)
		_, err := installation.Try("", "serve", "--addr", "127.0.0.1:0", "--db", database)
		require.ErrorContains(t, err, "open the database", shape)
		require.NotContains(t, err.Error(), databasePassword, shape)
	}
}
