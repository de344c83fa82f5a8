package db

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"sync"
)

// sidecars are the open sidecar files of a SQLite database, by table.
type sidecars struct {
	mu   sync.Mutex
	open map[string]*DB
}

// Sidecar returns the database that holds a table of short-lived rows, whose writers cannot wait their turn behind others.
//
// On PostgreSQL that is d.Priority. SQLite has one writer for each file, so the table gets a file of its own beside the
// database, made on first use from the table's definition in d. Its commits survive a crash of the process but not a power
// cut, and backups leave it out.
func (d *DB) Sidecar(ctx context.Context, table string) (*DB, error) {
	if d.dialect != SQLite {
		return d.Priority(), nil
	}
	d.sidecars.mu.Lock()
	defer d.sidecars.mu.Unlock()
	if sidecar := d.sidecars.open[table]; sidecar != nil {
		return sidecar, nil
	}

	sidecar, err := d.openSidecar(ctx, table)
	if err != nil {
		return nil, err
	}
	d.sidecars.open[table] = sidecar
	return sidecar, nil
}

func (d *DB) openSidecar(ctx context.Context, table string) (*DB, error) {
	const definitionOf = `SELECT sql FROM sqlite_schema WHERE name = ?`
	definition, err := Get[string](ctx, d, "read the definition of "+table, definitionOf, table)
	if err != nil {
		return nil, err
	}

	path := d.path + "-" + table
	createPrivately(path)
	pool := withPoolSize(openSQLite(path, "_journal_mode=WAL&_synchronous=NORMAL&_txlock=immediate", ""), 1)
	sidecar := newDB(SQLite, func() (readers, writers *sql.DB) { return pool, pool })

	err = sidecar.Write(ctx, func(tx Tx) error {
		existing, _, err := Find[string](ctx, tx, "read the definition of "+table, definitionOf, table)
		if err != nil || existing == definition {
			return err
		}
		return Exec(ctx, tx, "create "+table, `DROP TABLE IF EXISTS `+table+`; `+definition)
	})
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return sidecar, nil
}

func (s *sidecars) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sidecar := range s.open {
		err = errors.Join(err, sidecar.writers.Close())
	}
	return err
}

// createPrivately makes a file that only its owner can read, where SQLite would let everyone. If it fails, the file exists
// or SQLite will say why not.
func createPrivately(path string) {
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
}
