package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/cmd/autopilot/demo"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestCopyMovesAnInstallationWhole(t *testing.T) {
	source, target := dbtest.SQLitePath(t), dbtest.PostgresURL(t)
	old := apptest.On(t, dbtest.Open(t, source))
	owner, key := old.SignedIn(account.Owner), old.Key()
	// A month long past, whose figures no longer change from one request to the next.
	require.NoError(t, demo.Fill(t.Context(), old.DB, old.Caller(apptest.Org, account.Owner), firstBatchAt.Add(30*24*time.Hour)))
	accepted(key, numberedBatch(0))

	output := harness.InstallOn(t, source).Run("copy", "--to", target)
	require.Regexp(t, `(?m)^sandboxes +[1-9]\d+ of \d+ rows$`, output)
	require.Contains(t, output, "costing $"+totalsOf(key, batchPeriod).Cost.String()+" in both databases")

	moved := harness.InstallOn(t, target).Serve()
	for _, path := range []string{
		"/api/v1/tenant",
		sandboxesAPI + "/autopilot/settings",
		sandboxesAPI + "/autopilot/report" + batchPeriod + "&group_by=run",
		sandboxesAPI + "/autopilot/export.csv" + batchPeriod + "&tag_key=agent&tag_value=reviewer",
	} {
		before := key.Get(path)
		require.Equal(t, http.StatusOK, before.Status, path)
		require.Equal(t, before.Body, key.At(moved.URL).Get(path).Body, path)
	}
	owner.At(moved.URL).Get("/api/v1/tenant").Data()
	require.Zero(t, accepted(key.At(moved.URL), numberedBatch(0)))
	require.Equal(t, eventsPerBatch, accepted(key.At(moved.URL), numberedBatch(1)))
}

func TestACopyThatFailsLeavesTheTargetAsItWas(t *testing.T) {
	source, target := dbtest.SQLitePath(t), dbtest.PostgresURL(t)
	installation := harness.InstallOn(t, source)
	installation.AddUser(account.Owner)
	refused := func(want string, args ...string) {
		t.Helper()
		_, err := installation.Try("", append([]string{"copy"}, args...)...)
		require.ErrorContains(t, err, want)
	}
	refused("must be a postgres:// URL", "--to", "other.db")
	refused("there is no database", "--to", target, "--db", "autopilto.db")

	// SQLite takes any value in any column, so a damaged row can fail the copy of a late table.
	from := dbtest.Open(t, source)
	_, err := from.Exec(t.Context(), `INSERT INTO sandbox_early_stops VALUES ('org', 'id', 'modal', 'not a time')`)
	require.NoError(t, err)
	refused("nothing was copied: copy sandbox_early_stops", "--to", target)

	_, err = from.Exec(t.Context(), `DELETE FROM sandbox_early_stops`)
	require.NoError(t, err)
	installation.Run("copy", "--to", target)
	refused("already holds data", "--to", target)
}
