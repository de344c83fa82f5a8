package db_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"autopilot/db"
	"autopilot/db/dbtest"
)

const (
	sqliteTables   = `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name <> 'goose_db_version'`
	postgresTables = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename <> 'goose_db_version'`
)

// A table that a later migration adds is covered without a word here, since both the tables and their rows come from the schema.
func TestBackupAndCopyCarryEveryTable(t *testing.T) {
	path := dbtest.SQLitePath(t)
	source := dbtest.Open(t, path)
	fillEveryTable(t, source)
	want := contentsOfTables(t, source, sqliteTables)

	t.Run("backup", func(t *testing.T) {
		backup := dbtest.SQLitePath(t)
		require.NoError(t, db.Backup(t.Context(), path, backup))
		require.Equal(t, want, contentsOfTables(t, dbtest.Open(t, backup), sqliteTables))
	})
	t.Run("copy", func(t *testing.T) {
		target := dbtest.Open(t, dbtest.PostgresURL(t))
		require.NoError(t, db.Copy(t.Context(), source, target, func(string, int64, int64) {}))
		require.Equal(t, want, contentsOfTables(t, target, postgresTables))
	})
}

// fillEveryTable adds one row to each. All columns of a type have the same value, so every foreign key finds its parent.
func fillEveryTable(t *testing.T, database *db.DB) {
	values := map[string]string{"TEXT": `'é'`, "BIGINT": "5000000000", "INTEGER": "7", "BOOLEAN": "TRUE", "BYTEA": "x'00ff'", "DOUBLE PRECISION": "0.5"}
	require.NoError(t, database.Write(t.Context(), func(tx db.Tx) error {
		require.NoError(t, db.Exec(t.Context(), tx, "put off checking foreign keys", `PRAGMA defer_foreign_keys = ON`))
		tables, err := db.Select[string](t.Context(), tx, "list tables", sqliteTables)
		require.NoError(t, err)
		for _, table := range tables {
			types, err := db.Select[string](t.Context(), tx, "list columns", `SELECT type FROM pragma_table_info(?)`, table)
			require.NoError(t, err)
			var row []string
			for _, name := range types {
				require.Contains(t, values, name, "a column of %s", table)
				row = append(row, values[name])
			}
			require.NoError(t, db.Exec(t.Context(), tx, "fill "+table, `INSERT INTO `+table+` VALUES (`+strings.Join(row, ", ")+`)`))
		}
		return nil
	}))
}

// contentsOfTables returns the one row of each table, by table and column.
func contentsOfTables(t *testing.T, database *db.DB, listTables string) map[string]string {
	tables, err := db.Select[string](t.Context(), database, "list tables", listTables)
	require.NoError(t, err)
	require.NotEmpty(t, tables)

	contents := map[string]string{}
	pool := sqlx.NewDb(database.Pools()["read"], string(database.Dialect()))
	for _, table := range tables {
		row := map[string]any{}
		require.NoError(t, pool.QueryRowxContext(t.Context(), `SELECT * FROM `+table).MapScan(row), table)
		for column, value := range row {
			contents[table+"."+column] = fmt.Sprint(value)
		}
	}
	return contents
}

func TestAWatchSeesOnlyCommits(t *testing.T) {
	database := dbtest.SQLite(t)
	watch, err := database.Watch(t.Context())
	require.NoError(t, err)
	defer watch.Close()

	for _, want := range []bool{false, true} {
		changed, err := watch.Changed(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, changed)
		dbtest.Owner(t, database)
	}
}
