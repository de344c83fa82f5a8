package db_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain"
)

type secretRow struct {
	Name  string `db:"name"`
	Value string `db:"value"`
}

var secrets = db.NewTable[secretRow]("secrets", "name")

func TestAnErrorNamesItsOperation(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		_, err := db.Select[secretRow](t.Context(), database, "list secrets", `SELECT nothing FROM secrets`)
		require.ErrorContains(t, err, "list secrets: ")
		err = database.Write(t.Context(), func(tx db.Tx) error { return secrets.Insert(t.Context(), tx, secretRow{}, secretRow{}) })
		require.ErrorContains(t, err, "write secrets: ")
	})
}

func TestWritesAndListsSpanManyStatements(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		var rows []secretRow
		var names []string
		for i := range 700 {
			names = append(names, strconv.Itoa(i))
			rows = append(rows, secretRow{Name: names[i], Value: "old"})
		}
		require.NoError(t, database.Write(t.Context(), func(tx db.Tx) error {
			require.NoError(t, secrets.Insert(t.Context(), tx, rows[:200]...))
			added, err := secrets.InsertNew(t.Context(), tx, rows...)
			require.NoError(t, err)
			require.EqualValues(t, 500, added)
			rows[0].Value = "new"
			return secrets.Upsert(t.Context(), tx, rows[0])
		}))

		found, err := db.SelectIn[secretRow](t.Context(), database, "read secrets", names[:601], `SELECT name, value FROM secrets WHERE name IN`)
		require.NoError(t, err)
		require.ElementsMatch(t, rows[:601], found)
	})
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		failure := errors.New("halfway")
		err := database.Write(t.Context(), func(tx db.Tx) error {
			require.NoError(t, secrets.Insert(t.Context(), tx, secretRow{"a", "1"}, secretRow{"b", "2"}))
			return failure
		})
		require.ErrorIs(t, err, failure)

		count, err := db.Get[int](t.Context(), database, "count secrets", `SELECT COUNT(*) FROM secrets`)
		require.NoError(t, err)
		require.Zero(t, count)
	})
}

func TestTextSortsByItsBytes(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, database *db.DB) {
		require.NoError(t, database.Write(t.Context(), func(tx db.Tx) error {
			return secrets.Insert(t.Context(), tx, []secretRow{{Name: "é"}, {Name: "a"}, {Name: "B"}, {Name: "z"}}...)
		}))
		names, err := db.Select[string](t.Context(), database, "list secrets", `SELECT name FROM secrets ORDER BY name`)
		require.NoError(t, err)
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
			return db.Exec(t.Context(), tx, "add a version", `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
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
		_, err := db.Get[int](t.Context(), tx, "limit the file", `PRAGMA max_page_count = 1`)
		require.NoError(t, err)
		return db.Exec(t.Context(), tx, "add a secret", `INSERT INTO secrets VALUES ('big', hex(zeroblob(100000)))`)
	})
	require.Equal(t, domain.CodeUnavailable, domain.CodeOf(err))
}

// BenchmarkEmptyWrite shows what beginning and committing a transaction costs on PostgreSQL, without the disk.
func BenchmarkEmptyWrite(b *testing.B) {
	database := dbtest.Open(b, dbtest.PostgresURL(b))
	for b.Loop() {
		require.NoError(b, database.Write(b.Context(), func(db.Tx) error { return nil }))
	}
}
