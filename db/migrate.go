package db

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// A migration is one file for both databases, such as 00005_tasks.sql, or else one for each,
// such as 00009_search.sqlite.sql and 00009_search.postgres.sql.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

var dialectSuffixes = map[Dialect]string{SQLite: ".sqlite.sql", Postgres: ".postgres.sql"}

// forPostgres adapts a shared migration. The C collation makes text sort by its bytes, as it does in SQLite and Go,
// so that ties and cursors fall the same way everywhere. Released migrations depend on these rules, so change none of them.
var forPostgres = strings.NewReplacer(" TEXT", ` TEXT COLLATE "C"`, " WITHOUT ROWID", "")

const (
	versionTable          = "goose_db_version"
	sqliteMigrateAttempts = 10
)

func migrate(ctx context.Context, dialect Dialect, pool *sql.DB) error {
	provider, err := migrationProvider(dialect, pool)
	if err != nil {
		return err
	}

	// SQLite has no lock that spans migrations. When two processes start on a new file at once,
	// the loser's transaction fails whole, and its next attempt finds the work done.
	for attempt := 1; ; attempt++ {
		if _, err = provider.Up(ctx); err == nil {
			break
		}
		if dialect != SQLite || attempt == sqliteMigrateAttempts {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}

	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf("its schema is version %d, but this binary knows only %d: run a newer autopilot", stored, known)
	}
	return err
}

func migrationProvider(dialect Dialect, pool *sql.DB) (*goose.Provider, error) {
	files, err := migrationsFor(dialect, migrationFiles)
	if err != nil {
		return nil, err
	}
	if dialect == SQLite {
		return goose.NewProvider(goose.DialectSQLite3, pool, files)
	}

	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, pool, files, goose.WithSessionLocker(locker))
}

// migrationsFor returns the shared migrations, adapted to dialect, and those written for it, unchanged.
func migrationsFor(dialect Dialect, all fs.FS) (fs.FS, error) {
	names, err := fs.Glob(all, "migrations/*.sql")
	if err != nil {
		return nil, err
	}

	chosen := fstest.MapFS{} // the standard library's only in-memory file system
	for _, name := range names {
		isShared := strings.Count(name, ".") == 1
		if !isShared && !strings.HasSuffix(name, dialectSuffixes[dialect]) {
			continue
		}
		source, err := fs.ReadFile(all, name)
		if err != nil {
			return nil, err
		}
		if isShared && dialect == Postgres {
			source = []byte(forPostgres.Replace(string(source)))
		}
		chosen[path.Base(name)] = &fstest.MapFile{Data: source}
	}
	return chosen, nil
}
