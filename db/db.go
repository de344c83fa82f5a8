// Package db opens SQLite or PostgreSQL and runs transactions on either. Its subpackages are the stores.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"autopilot/domain/background"
)

// Dialect names a supported database.
type Dialect string

// The supported databases, by the name of their driver.
const (
	SQLite   Dialect = "sqlite3"
	Postgres Dialect = "pgx"
)

const (
	// readConnections is more than the stores' limits on reports add up to, so that some are always left for short reads.
	readConnections     = 14
	priorityConnections = 2
	priorityReaders     = 4
	writeAttempts       = 5
)

// DB is an open, migrated database. Reads and writes have separate pools, so that slow reports cannot starve events.
// As a Querier it runs one statement on its own.
type DB struct {
	session
	readers    *sqlx.DB
	writers    *sqlx.DB
	priority   *DB
	isPriority bool
	probe      writeProbe
	silence    silence
	urgency    urgency

	// These are for SQLite.
	path     string
	sidecars sidecars
	log      *logKeeper
	turns    *writeTurns

	bound *Tx // the transaction of a handle from Tx.AsDB
}

// DialectOf tells a postgres:// URL from a SQLite path.
func DialectOf(target string) Dialect {
	if strings.HasPrefix(target, "postgres://") || strings.HasPrefix(target, "postgresql://") {
		return Postgres
	}
	return SQLite
}

// Open connects to target, a SQLite path or a postgres:// URL, and brings its schema up to date.
func Open(ctx context.Context, target string) (*DB, error) {
	d, err := connect(target)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err := migrate(ctx, d.dialect, d.writers.DB); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), d.Close())
	}
	return d, nil
}

// poolOpener connects to nothing yet: each connection is made when it is first needed.
type poolOpener func() (readers, writers *sql.DB)

func connect(target string) (*DB, error) {
	dialect := DialectOf(target)
	pools := sqlitePools
	if dialect == Postgres {
		pools = postgresPools
	}
	openPools, err := pools(target)
	if err != nil {
		return nil, err
	}

	d := newDB(dialect, openPools)
	d.priority = newDB(dialect, openPools)
	d.priority.keys = d.keys
	d.priority.isPriority = true
	withPoolSize(d.priority.readers.DB, priorityReaders)
	withPoolSize(d.priority.writers.DB, priorityConnections)
	if dialect == SQLite {
		d.path = target
		d.log = newLogKeeper(d)
		d.turns = newWriteTurns()
		d.sidecars.open = map[string]*DB{}
	}
	return d, nil
}

func newDB(dialect Dialect, openPools poolOpener) *DB {
	readers, writers := openPools()
	d := &DB{readers: sqlx.NewDb(readers, string(dialect)), writers: sqlx.NewDb(writers, string(dialect))}
	d.session = session{dialect: dialect, conn: d.readers, keys: new(atomic.Pointer[SecretKeys])}
	d.probe.turn = make(chan struct{}, 1)
	return d
}

// Priority returns the same database through a few connections of its own. They are for the short statements that a create
// or CI routing waits on, which must not queue behind reports or a burst of other writes. On SQLite, write to a Sidecar instead.
func (d *DB) Priority() *DB {
	return d.priority
}

func withPoolSize(pool *sql.DB, connections int) *sql.DB {
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool
}

// Pools returns the connection pools by name, for their statistics.
func (d *DB) Pools() map[string]*sql.DB {
	return map[string]*sql.DB{"read": d.readers.DB, "write": d.writers.DB}
}

// Close waits for running queries and disconnects.
func (d *DB) Close() error {
	d.log.close()
	return errors.Join(d.readers.Close(), d.writers.Close(), d.priority.readers.Close(), d.priority.writers.Close(), d.log.closeFile(), d.sidecars.close())
}

// Read runs fn on one snapshot, so that the figures of several queries agree.
func (d *DB) Read(ctx context.Context, fn func(Tx) error) error {
	if d.bound != nil {
		return fn(*d.bound)
	}
	return d.transact(ctx, d.readers, fn)
}

// ReadReport is Read for a report, which may take long and can afford to wait: for urgent writes, for SQLite's log and for a core.
// It must not be called inside another.
func (d *DB) ReadReport(ctx context.Context, fn func(Tx) error) error {
	if d.bound != nil {
		return fn(*d.bound) // others may be waiting for its locks
	}
	d.urgency.giveWay(ctx)
	if d.log != nil {
		if err := d.log.reports.Acquire(ctx, 1); err != nil {
			return classify(err)
		}
		defer d.log.reports.Release(1)
	}
	return background.AtLowPriority(func() error { return d.Read(ctx, fn) })
}

// Write runs fn in a transaction and returns nil only once it is on disk.
// After a deadlock fn runs again from the start, so it must set its results, not add to them.
//
// SQLite runs one Write at a time. PostgreSQL runs them side by side at READ COMMITTED:
// where fn reads in order to decide what to write, use WriteLocked.
func (d *DB) Write(ctx context.Context, fn func(Tx) error) error {
	return d.write(ctx, false, fn)
}

func (d *DB) write(ctx context.Context, urgent bool, fn func(Tx) error) error {
	if d.bound != nil {
		return fn(*d.bound)
	}
	defer d.log.afterCommit()
	for attempt := 1; ; attempt++ {
		err := d.turns.run(ctx, urgent, func() error { return d.transact(ctx, d.writers, fn) })
		if attempt == writeAttempts || !isDeadlock(err) {
			return err
		}
		time.Sleep(rand.N(time.Duration(attempt) * 20 * time.Millisecond))
	}
}

// WriteLocked is Write, alone among the writers that give the same lock, on any server.
func (d *DB) WriteLocked(ctx context.Context, lock string, fn func(Tx) error) error {
	return d.writeLocked(ctx, lock, false, fn)
}

// WriteUrgently is WriteLocked for a short transaction that a workflow waits on. On SQLite it goes ahead of the other waiting writes.
func (d *DB) WriteUrgently(ctx context.Context, lock string, fn func(Tx) error) error {
	return d.urgency.during(func() error { return d.writeLocked(ctx, lock, true, fn) })
}

func (d *DB) writeLocked(ctx context.Context, lock string, urgent bool, fn func(Tx) error) error {
	return d.write(ctx, urgent, func(tx Tx) error {
		if err := Lock(ctx, tx, lock); err != nil {
			return err
		}
		if err := fn(tx); err != nil {
			return err
		}
		// A create, which is all that the priority connections serve, acknowledges nothing and must not wait.
		if d.dialect != Postgres || d.isPriority || d.bound != nil || *tx.wrote {
			return nil
		}
		return awaitStandby(ctx, tx)
	})
}

// Lock makes a write transaction exclude the others that take the same lock, until it ends.
func Lock(ctx context.Context, tx Tx, lock string) error {
	// SQLite's one writer already excludes the others.
	if tx.Dialect() != Postgres {
		return nil
	}
	_, err := Get[string](ctx, tx, "take a lock", `SELECT pg_advisory_xact_lock(hashtextextended(?, 0))`, lock) // Exec would count its row as written
	return err
}

// lockShared excludes a transaction that takes the same lock with Lock, but none that shares it.
func lockShared(ctx context.Context, tx Tx, lock string) error {
	if tx.Dialect() != Postgres {
		return nil
	}
	_, err := Get[string](ctx, tx, "share a lock", `SELECT pg_advisory_xact_lock_shared(hashtextextended(?, 0))`, lock)
	return err
}

func (d *DB) in(tx *sqlx.Tx) Tx {
	return Tx{session: session{dialect: d.dialect, conn: tx, keys: d.keys}, wrote: new(false)}
}

// transact gives no options, since each pool's connections know how its transactions begin.
func (d *DB) transact(ctx context.Context, pool *sqlx.DB, fn func(Tx) error) error {
	tx, err := pool.BeginTxx(ctx, nil)
	if err != nil {
		return classify(err)
	}
	defer tx.Rollback() //nolint:errcheck // fn's error is the one that matters, and after Commit this does nothing
	if err := fn(d.in(tx)); err != nil {
		return classify(err)
	}
	return classify(tx.Commit())
}
