package db_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
)

func TestReadinessNeedsAWriteToSucceed(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		require.NoError(t, db.Exec(t.Context(), database, "break the probe", `ALTER TABLE write_probes RENAME TO elsewhere`))
		require.ErrorContains(t, database.Ping(t.Context()), "try a write")
		require.NoError(t, db.Exec(t.Context(), database, "mend the probe", `ALTER TABLE elsewhere RENAME TO write_probes`))
		require.NoError(t, database.Ping(t.Context()))
	})
}

func TestSQLiteIsReadyWhileItsWriterIsBusy(t *testing.T) {
	database := dbtest.SQLite(t)
	require.NoError(t, database.Write(t.Context(), func(db.Tx) error { return database.Ping(t.Context()) }))
}
