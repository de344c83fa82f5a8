package db

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"path"
	"strings"
	"testing/fstest"
	"time"

	"autopilot/domain/background"

	"github.com/pressly/goose/v3"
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
	progressInterval      = 10 * time.Second
)

func migrate(ctx context.Context, dialect Dialect, pool *sql.DB) error {
	if dialect == Postgres {
		// Goose would retry, and lose the reason why a pooler in statement mode hangs up on a transaction.
		tx, err := pool.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		_ = tx.Rollback() // It has done nothing.
	}

	provider, err := migrationProvider(dialect, pool)
	if err != nil {
		return err
	}
	// SQLite has no lock that spans migrations. When two processes start on a new file at once,
	// the loser's transaction fails whole, and its next attempt finds the work done.
	for attempt := 1; ; attempt++ {
		if err = sortingOnDisk(ctx, dialect, pool, func() error { return applyPending(ctx, provider) }); err == nil {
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

// sortingOnDisk runs migrate with SQLite's temporary data in files. The writer otherwise keeps that in memory, but a migration
// sorts whole tables. The pool has only that one connection.
func sortingOnDisk(ctx context.Context, dialect Dialect, pool *sql.DB, migrate func() error) error {
	if dialect != SQLite {
		return migrate()
	}
	if _, err := pool.ExecContext(ctx, `PRAGMA temp_store = FILE`); err != nil {
		return err
	}
	err := migrate()
	_, restoreErr := pool.ExecContext(ctx, `PRAGMA temp_store = MEMORY`)
	return cmp.Or(err, restoreErr)
}

// applyPending logs the progress of an upgrade, which can take minutes on a large database. Creating a database logs nothing.
func applyPending(ctx context.Context, provider *goose.Provider) error {
	stored, known, err := provider.GetVersions(ctx)
	if err != nil || stored >= known {
		return err
	}
	if stored == 0 {
		return applyUpTo(ctx, provider, math.MaxInt64)
	}

	slog.InfoContext(ctx, "upgrading the database; this takes a minute or two for each million sandboxes", "from_version", stored, "to_version", known)
	began := time.Now()
	for version := stored + 1; version <= known; version++ {
		step := slog.With("step", fmt.Sprintf("%d of %d", version-stored, known-stored))
		progress := background.NewGroup()
		progress.Go("upgrade progress", func(ctx context.Context) {
			for background.Sleep(ctx, progressInterval) {
				step.InfoContext(ctx, "still upgrading the database", "elapsed", time.Since(began).Round(time.Second))
			}
		})
		err := applyUpTo(ctx, provider, version)
		progress.Stop()
		if err != nil {
			return err
		}
		step.InfoContext(ctx, "finished a step of the upgrade", "elapsed", time.Since(began).Round(time.Second))
	}
	return nil
}

// applyUpTo goes on from wherever another server has got to, if that one was first to apply a migration.
func applyUpTo(ctx context.Context, provider *goose.Provider, version int64) error {
	for {
		if _, err := provider.UpTo(ctx, version); !isAlreadyApplied(err) {
			return err
		}
	}
}

func migrationProvider(dialect Dialect, pool *sql.DB) (*goose.Provider, error) {
	files, err := migrationsFor(dialect, migrationFiles)
	if err != nil {
		return nil, err
	}
	if dialect == SQLite {
		return goose.NewProvider(goose.DialectSQLite3, pool, files)
	}

	if err := guardMigrations(files); err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, pool, files)
}

// migrationsFor returns the shared migrations, adapted to dialect, and those written for it, unchanged.
func migrationsFor(dialect Dialect, all fs.FS) (fstest.MapFS, error) {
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
