package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	postgresWriteConnections = 8
	postgresConnectTimeout   = 5 * time.Second
)

// pgx quotes a URL that it cannot read, and cannot tell which part of such a one is the password.
var errUnreadableURL = errors.New("the PostgreSQL URL cannot be used: write it as postgres://user:password@host:5432/name, " +
	"percent-encode any @ : / ? # or % in the password, and check its options and the files that they name")

func postgresPools(target string) (readers, writers *sql.DB, err error) {
	config, err := pgx.ParseConfig(target)
	// An @ in a later part means that the password has leaked into it, where connection errors would show it.
	if err != nil || strings.Contains(config.Host+config.Database, "@") {
		return nil, nil, errUnreadableURL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, postgresConnectTimeout)
	readers = stdlib.OpenDB(*config)
	writers = stdlib.OpenDB(*config, stdlib.OptionAfterConnect(prepareWriter))
	return withPoolSize(readers, readConnections), withPoolSize(writers, postgresWriteConnections), nil
}

// prepareWriter keeps a server that vanishes in a transaction from holding its locks against the others,
// and keeps a database tuned for speed from acknowledging what is not on disk.
func prepareWriter(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, postgresConnectTimeout)
	defer cancel()
	_, err := conn.Exec(ctx, `
		SET idle_in_transaction_session_timeout = '15s';
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
	return err
}
