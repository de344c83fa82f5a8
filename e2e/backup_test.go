package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
	"autopilot/e2e/harness"
)

func TestABackupTakenUnderLoadRestoresEveryEvent(t *testing.T) {
	t.Parallel()
	server := harness.Install(t).Serve()
	load := newLoadGenerator(t, server.Installation)
	backup := dbtest.SQLitePath(t)
	stop := load.start(server)
	load.waitFor(30, http.StatusOK)
	before := load.withStatus(http.StatusOK)
	server.Run("backup", backup)
	load.waitFor(1, http.StatusOK)
	stop()
	require.Len(t, load.withStatus(http.StatusOK), len(load.statuses), "the backup held up no batch")

	file, err := os.Stat(backup)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), file.Mode(), "it holds secrets")
	beside, err := os.ReadDir(filepath.Dir(backup))
	require.NoError(t, err)
	require.Len(t, beside, 1, "the one file is all of it")

	restored := harness.InstallOn(t, backup).Serve()
	restored.SignedIn(apptest.Email(apptest.Org, account.Owner))
	load.requireDurable(restored, backup, before)
	integrity, err := db.Get[string](t.Context(), dbtest.Open(t, backup), "check integrity", `PRAGMA integrity_check`)
	require.NoError(t, err)
	require.Equal(t, "ok", integrity)
}

func TestABackupThatCannotBeTakenChangesNothing(t *testing.T) {
	t.Parallel()
	installation := harness.Install(t)
	installation.AddUser(account.Owner)
	require.NoError(t, os.WriteFile(filepath.Join(installation.Dir, "notes.txt"), []byte("keep me"), 0o600))
	for want, args := range map[string][]string{
		"already exists":            {"backup", "notes.txt"},
		"there is no database":      {"backup", "copy.db", "--db", "autopilto.db"},
		"as an AutoPilot database":  {"backup", "copy.db", "--db", "notes.txt"},
		"use pg_dump":               {"backup", "copy.db", "--db", dbtest.PostgresURL(t)},
		"no/such/folder; create it": {"backup", "no/such/folder/copy.db"},
	} {
		_, err := installation.Try("", args...)
		require.ErrorContains(t, err, want)
	}
	files, err := os.ReadDir(installation.Dir)
	require.NoError(t, err)
	require.Len(t, files, 2)
	notes, err := os.ReadFile(filepath.Join(installation.Dir, "notes.txt"))
	require.NoError(t, err)
	require.Equal(t, "keep me", string(notes))
}
