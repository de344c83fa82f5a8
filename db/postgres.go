package db

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	postgresWriteConnections = 8
	postgresConnectTimeout   = 5 * time.Second
	// recheckInterval is how long a connection is used before it is asked again whether its host still takes writes.
	recheckInterval = time.Second
)

// beginWrite keeps a server that vanishes in a transaction from holding its locks against the others, and keeps a database
// tuned for speed from acknowledging what is not on disk. The settings last for one transaction, because a pooler may run
// the next in another session. They travel with BEGIN, and so cost no round trip.
var beginWrite = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED;
	SET LOCAL idle_in_transaction_session_timeout = '15s';
	SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`}

// beginRead keeps a report to one core, as on SQLite. With parallel workers, three of them would crowd routing out of a small database.
var beginRead = pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL max_parallel_workers_per_gather = 0`}

// pgx quotes a URL that it cannot read, and cannot tell which part of such a one is the password.
var errUnreadableURL = errors.New("the PostgreSQL URL cannot be used: write it as postgres://user:password@host:5432/name, " +
	"percent-encode any @ : / ? # or % in the password, and check its options and the files that they name")

// postgresPools returns what opens a pair of pools. All of them share what they learn about which host is the primary.
func postgresPools(target string) (poolOpener, error) {
	config, err := pgx.ParseConfig(target)
	// An @ in a later part means that the password has leaked into it, where connection errors would show it.
	if err != nil || strings.Contains(config.Host+config.Database, "@") {
		return nil, errUnreadableURL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, postgresConnectTimeout)

	hosts := newPostgresHosts(config)
	return func() (readers, writers *sql.DB) {
		readers = sql.OpenDB(postgresConnector{hosts: hosts})
		writers = sql.OpenDB(postgresConnector{hosts: hosts, writes: true})
		return withPoolSize(readers, readConnections), withPoolSize(writers, postgresWriteConnections)
	}, nil
}

type postgresConnector struct {
	hosts  *postgresHosts
	writes bool
}

func (c postgresConnector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

func (c postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.hosts.connect(ctx, c.writes)
	if err != nil {
		return nil, err
	}
	return &postgresConn{Conn: conn, writes: c.writes, checkedAt: time.Now()}, nil
}

// postgresConn is a connection that leaves its pool once its host is no longer the primary.
type postgresConn struct {
	*stdlib.Conn
	writes    bool
	checkedAt time.Time
}

func (c *postgresConn) native() *pgx.Conn {
	return c.Conn.Conn()
}

// ResetSession runs before each use. Its check takes the place of the driver's ping. Readers make it too, since a host that
// has been replaced gives them no error, only old data.
func (c *postgresConn) ResetSession(ctx context.Context) error {
	if err := c.Conn.ResetSession(ctx); err != nil || time.Since(c.checkedAt) < recheckInterval {
		return err
	}
	if state, err := readHostState(ctx, c.native().PgConn()); err != nil || state.readOnly {
		return driver.ErrBadConn
	}
	c.checkedAt = time.Now()
	return nil
}

// BeginTx takes no options, since all of a pool's transactions begin alike.
func (c *postgresConn) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	begin := beginRead
	if c.writes {
		begin = beginWrite
	}
	tx, err := c.native().BeginTx(ctx, begin)
	if err != nil && ctx.Err() == nil && c.native().IsClosed() {
		return nil, errors.Join(driver.ErrBadConn, err) // Nothing was written, so database/sql can try another connection.
	}
	return postgresTx{ctx: ctx, tx: tx}, err
}

// awaitStandby makes a transaction that changed nothing wait for a synchronous standby all the same, if there is one.
//
// It may have found that a resent event is already stored, which its caller will acknowledge. But the first attempt may have
// timed out waiting for the standby, and such a commit stays on the primary alone. Only a commit that writes ever waits.
func awaitStandby(ctx context.Context, tx Tx) error {
	// Sessions use different rows, so that they seldom wait for each other too.
	return Exec(ctx, tx, "wait for the standby", `
		INSERT INTO write_probes (id, probes) SELECT 1 + pg_backend_pid() % 1000, 1 WHERE current_setting('synchronous_standby_names') <> ''
		ON CONFLICT (id) DO UPDATE SET probes = write_probes.probes + 1`)
}

type postgresTx struct {
	ctx context.Context
	tx  pgx.Tx
}

func (t postgresTx) Commit() error   { return t.tx.Commit(t.ctx) }
func (t postgresTx) Rollback() error { return t.tx.Rollback(t.ctx) }
