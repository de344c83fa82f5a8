package db_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain"
)

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		failure := errors.New("halfway")
		err := database.Write(t.Context(), func(tx db.Tx) error {
			require.NoError(t, tx.InsertRows(t.Context(), `INSERT INTO secrets (name, value)`, "", [][]any{{"a", "1"}, {"b", "2"}}))
			return failure
		})
		require.ErrorIs(t, err, failure)

		var count int
		require.NoError(t, database.Get(t.Context(), &count, `SELECT COUNT(*) FROM secrets`))
		require.Zero(t, count)
	})
}

func TestTextSortsByItsBytes(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		require.NoError(t, database.Write(t.Context(), func(tx db.Tx) error {
			return tx.InsertRows(t.Context(), `INSERT INTO secrets (name, value)`, "", [][]any{{"é", ""}, {"a", ""}, {"B", ""}, {"z", ""}})
		}))
		var names []string
		require.NoError(t, database.Read(t.Context(), func(tx db.Tx) error {
			return tx.Select(t.Context(), &names, `SELECT name FROM secrets ORDER BY name`)
		}))
		require.Equal(t, []string{"B", "a", "z", "é"}, names)
	})
}

func TestProcessesCanOpenANewDatabaseAtOnce(t *testing.T) {
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		var group errgroup.Group
		for range 3 {
			group.Go(func() error {
				database, err := db.Open(t.Context(), target)
				if err != nil {
					return err
				}
				return database.Close()
			})
		}
		require.NoError(t, group.Wait())
	})
}

func TestANewSQLiteDatabaseIsForItsOwnerAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "autopilot.db")
	database, err := db.Open(t.Context(), path)
	require.NoError(t, err)
	defer database.Close()
	for _, name := range []string{path, path + "-wal"} {
		file, err := os.Stat(name)
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), file.Mode(), name)
	}
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	dbtest.EachTarget(t, func(t *testing.T, target string) {
		require.NoError(t, dbtest.Open(t, target).Write(t.Context(), func(tx db.Tx) error {
			_, err := tx.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
			return err
		}))
		_, err := db.Open(t.Context(), target)
		require.ErrorContains(t, err, "run a newer autopilot")
	})
}

func TestAPathIsOnlyAPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "my data?mode=memory#1%.db")
	dbtest.Open(t, path)
	require.FileExists(t, path)
}

func TestAFullDatabaseIsATransientFault(t *testing.T) {
	err := dbtest.SQLite(t).Write(t.Context(), func(tx db.Tx) error {
		var pages int
		require.NoError(t, tx.Get(t.Context(), &pages, `PRAGMA max_page_count = 1`))
		_, err := tx.Exec(t.Context(), `INSERT INTO secrets VALUES ('big', hex(zeroblob(100000)))`)
		return err
	})
	require.Equal(t, domain.CodeUnavailable, domain.CodeOf(err))
}
