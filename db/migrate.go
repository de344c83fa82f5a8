package db

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"testing/fstest"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// forPostgres lets one set of migrations serve both databases. The C collation makes text sort by its bytes,
// as it does in SQLite and Go, so that ties and cursors fall the same way everywhere.
// Released migrations depend on these rules: change none of them.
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
	files, err := fs.Sub(migrationFiles, "migrations")
	if err != nil {
		return nil, err
	}
	if dialect == SQLite {
		return goose.NewProvider(goose.DialectSQLite3, pool, files)
	}
	if files, err = translated(files); err != nil {
		return nil, err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, pool, files, goose.WithSessionLocker(locker))
}

func translated(files fs.FS) (fs.FS, error) {
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return nil, err
	}
	result := fstest.MapFS{}
	for _, name := range names {
		source, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		result[name] = &fstest.MapFile{Data: []byte(forPostgres.Replace(string(source)))}
	}
	return result, nil
}
