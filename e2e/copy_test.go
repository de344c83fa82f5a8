package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestCopyMovesAllDataToPostgreSQL(t *testing.T) {
	t.Parallel()
	source, secret := copyOfFixture(t, fixtures+"/v0.1.sqlite")
	old := harness.InstallOn(t, source).Serve()
	target := dbtest.PostgresURL(t)
	owner := old.SignedIn(apptest.Email(apptest.Org, account.Owner))
	key := old.WithKey(secret)

	output := old.Run("copy", "--to", target)
	require.Regexp(t, `(?m)^sandbox_runs +41 of 41 rows$`, output)
	require.Regexp(t, `(?m)^ci_decisions +1 of 1 rows$`, output)
	require.Contains(t, output, "41 sandboxes, costing $1.1316 in both databases")
	require.Contains(t, output, "1 CI jobs, costing $0.005 in both databases")

	moved := harness.InstallOn(t, target).Serve()
	for _, path := range []string{
		sandboxesAPI + "/autopilot/report" + batchPeriod + "&group_by=run",
		sandboxesAPI + "/autopilot/export.csv" + batchPeriod,
		ciPath + "/autopilot/report" + batchPeriod,
		ciPath + "/autopilot/decisions" + batchPeriod,
		ciPath + "/autopilot/changes",
	} {
		before := key.Get(path)
		require.Equal(t, http.StatusOK, before.Status, path)
		require.Equal(t, before.Body, owner.At(moved.URL).Get(path).Body, path)
	}
	requireFixtureFigures(t, moved, secret)
}

func TestACopyThatFailsLeavesTheTargetAsItWas(t *testing.T) {
	t.Parallel()
	source := dbtest.SQLitePath(t)
	target := dbtest.PostgresURL(t)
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
	err := db.Exec(t.Context(), from, "add a row", `INSERT INTO sandbox_ids VALUES ('org', 'id', 'modal', 'not a number', 0)`)
	require.NoError(t, err)
	refused("nothing was copied: copy sandbox_ids", "--to", target)

	err = db.Exec(t.Context(), from, "add a row", `DELETE FROM sandbox_ids`)
	require.NoError(t, err)
	installation.Run("copy", "--to", target)
	refused("already holds data", "--to", target)
}
