package db

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func contentsOf(t *testing.T, dialect Dialect, all fs.FS) map[string]string {
	t.Helper()
	chosen, err := migrationsFor(dialect, all)
	require.NoError(t, err)
	contents := map[string]string{}
	for name, file := range chosen {
		contents[name] = string(file.Data)
	}
	return contents
}

func TestADialectGetsTheSharedMigrationsAndItsOwn(t *testing.T) {
	all := fstest.MapFS{
		"migrations/1_a.sql":          {Data: []byte("(a TEXT) WITHOUT ROWID")},
		"migrations/2_b.sqlite.sql":   {Data: []byte("sqlite TEXT")},
		"migrations/2_b.postgres.sql": {Data: []byte("postgres TEXT")},
	}
	require.Equal(t, map[string]string{"1_a.sql": "(a TEXT) WITHOUT ROWID", "2_b.sqlite.sql": "sqlite TEXT"}, contentsOf(t, SQLite, all))
	require.Equal(t, map[string]string{"1_a.sql": `(a TEXT COLLATE "C")`, "2_b.postgres.sql": "postgres TEXT"}, contentsOf(t, Postgres, all))
}

func TestBothDialectsHaveEveryMigration(t *testing.T) {
	versions := map[Dialect][]string{}
	for dialect := range dialectSuffixes {
		for name := range contentsOf(t, dialect, migrationFiles) {
			version, _, _ := strings.Cut(name, ".")
			versions[dialect] = append(versions[dialect], version)
		}
	}
	require.ElementsMatch(t, versions[SQLite], versions[Postgres])
}
