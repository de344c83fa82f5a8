package e2e

import (
	"net/http"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestServersWorkThroughPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	direct := dbtest.PostgresURL(t)
	// The race detector could slow a server past the time that a create waits, after which it is admitted unchecked.
	installation := harness.InstallOn(t, harness.StartPgBouncer(t, direct, "transaction", 8)).WithoutRaceDetector()
	installation.Env = append(installation.Env, "AUTOPILOT_SECRET_KEY="+secretKey)
	var servers [3]*harness.Server
	inParallel(len(servers), func(i int) { servers[i] = installation.Serve() })
	require.False(t, t.Failed())
	requireMigratedOnce(t, direct)

	load := newLoadGenerator(t, installation)
	stopFirst, stopSecond := load.start(servers[0]), load.start(servers[1])
	load.waitFor(20, http.StatusOK)
	stopFirst()
	stopSecond()
	require.Len(t, load.withStatus(http.StatusOK), len(load.statuses))
	load.requireDurable(servers[2], direct, load.withStatus(http.StatusOK))
	servers[2].WithKey(load.key).Get("/readyz").Data()

	owner := servers[0].SignedIn(installation.AddUser(account.Admin))
	owner.Put(budgetsAPI, `{"name":"each","tag_key":"customer","period":"month","max_running":7,"action":"block"}`).Data()
	responses := make([]postResult, 60)
	inParallel(len(responses), func(i int) {
		responses[i] = tryPost(t.Context(), servers[i%len(servers)].URL+sandboxesAPI+"/route", load.key, createFor("rush"))
	})
	var admitted int
	for _, response := range responses {
		var answer admission
		response.into(t, &answer)
		if answer.Reason != "budget_exceeded" {
			admitted++
		}
	}
	require.Equal(t, 7, admitted)

	for _, server := range servers {
		require.NotContains(t, server.Output(), "SQLSTATE")
	}
}

func requireMigratedOnce(t *testing.T, database string) {
	t.Helper()
	runs, err := db.Select[int](t.Context(), dbtest.Open(t, database), "count migrations", `SELECT DISTINCT COUNT(*) FROM goose_db_version GROUP BY version_id`)
	require.NoError(t, err)
	require.Equal(t, []int{1}, runs)
}

// With one session, whatever AutoPilot leaves in it is there for the next client to find.
func TestWritesThroughAPoolerAreDurableAndLeaveItsSessionAsItWas(t *testing.T) {
	t.Parallel()
	direct := dbtest.PostgresURL(t)
	conn, err := pgx.Connect(t.Context(), direct)
	require.NoError(t, err)
	_, err = conn.Exec(t.Context(), `ALTER DATABASE `+conn.Config().Database+` SET synchronous_commit = off`)
	require.NoError(t, err)
	require.NoError(t, conn.Close(t.Context()))

	pooled := harness.StartPgBouncer(t, direct, "transaction", 1)
	var databases [3]*db.DB
	inParallel(len(databases), func(i int) { databases[i] = dbtest.Open(t, pooled) })
	require.False(t, t.Failed())
	requireMigratedOnce(t, direct)

	session := func(q db.Querier) string {
		state, err := db.Get[string](t.Context(), q, "describe the session", `
			SELECT concat_ws(' ', current_setting('synchronous_commit'), current_setting('idle_in_transaction_session_timeout'),
				(SELECT COUNT(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
				(SELECT COUNT(*) FROM pg_prepared_statements))`)
		require.NoError(t, err)
		return state
	}
	for _, database := range []*db.DB{databases[0], databases[1].Priority()} {
		require.NoError(t, database.WriteLocked(t.Context(), "a lock", func(tx db.Tx) error {
			require.Equal(t, "on 15s 1 0", session(tx))
			return nil
		}))
		require.Equal(t, "off 0 0 0", session(databases[2]))
	}
}

func TestCopyWorksThroughPgBouncer(t *testing.T) {
	t.Parallel()
	source, _ := copyOfFixture(t, fixtures+"/v0.1.sqlite")
	output := harness.InstallOn(t, source).Run("copy", "--to", harness.StartPgBouncer(t, dbtest.PostgresURL(t), "transaction", 2))
	require.Contains(t, output, "1 CI jobs, costing $0.005 in both databases")
}

func TestAPoolerInStatementModeIsRefusedWithTheReason(t *testing.T) {
	t.Parallel()
	pooled := harness.StartPgBouncer(t, dbtest.PostgresURL(t), "statement", 2)
	_, err := harness.InstallOn(t, pooled).Try("", "serve", "--addr", "127.0.0.1:0")
	require.ErrorContains(t, err, "not allowed in statement pooling mode")
}
