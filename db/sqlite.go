package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/mattn/go-sqlite3"
)

// The text is not shown, since it may be a mistyped URL with a password in it.
var errNotAPath = errors.New("it must be a SQLite path, or a URL that starts with postgres://")

func sqlitePools(path string) (poolOpener, error) {
	if !isPath(path) {
		return nil, errNotAPath
	}
	createPrivately(path) // it will hold secrets
	return func() (readers, writers *sql.DB) { return openSQLitePools(path) }, nil
}

func openSQLitePools(path string) (readers, writers *sql.DB) {
	// synchronous=FULL makes a commit survive a power cut. An immediate transaction takes the write lock
	// as it begins, where it can wait for another process, and not midway, where it can only fail.
	writers = openSQLite(path, "_journal_mode=WAL&_synchronous=FULL&_txlock=immediate&_cache_size=-16384", fmt.Sprintf(`
		PRAGMA temp_store = MEMORY;     -- or each statement of many rows writes an undo file
		PRAGMA wal_autocheckpoint = %d; -- in pages, for migrations, which the logKeeper does not see
		PRAGMA journal_size_limit = %d;`, 2*maxLogBytes/4096, maxLogBytes))
	readers = openSQLite(path, "_query_only=on&_cache_size=-2048", "")
	return withPoolSize(readers, readConnections), withPoolSize(writers, 1)
}

func isPath(target string) bool {
	return target != "" && !strings.Contains(target, "://") && !strings.Contains(target, "password=")
}

// RequireFile is for commands that read an installation, where opening a mistyped path would create an empty one.
func RequireFile(path string) error {
	if !isPath(path) {
		return errors.New("--db must be the path of a SQLite database; for PostgreSQL use pg_dump")
	}
	file, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && file.Size() == 0 {
		return fmt.Errorf("there is no database at %s; name it with --db", path)
	}
	return err
}

// openSQLite takes the driver's options, and pragmas for which it has none.
func openSQLite(path, options, pragmas string) *sql.DB {
	return sql.OpenDB(sqliteConnector{
		dsn: fmt.Sprintf("file:%s?_busy_timeout=%d&_foreign_keys=on&_mutex=no&_stmt_cache_size=256&%s", url.PathEscape(path), busyTimeout.Milliseconds(), options),
		driver: &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
			_, err := conn.Exec(pragmas, nil)
			return err
		}},
	})
}

type sqliteConnector struct {
	dsn    string
	driver driver.Driver
}

func (c sqliteConnector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.dsn) }
func (c sqliteConnector) Driver() driver.Driver                        { return c.driver }
