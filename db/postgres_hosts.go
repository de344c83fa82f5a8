package db

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

var (
	errStandby  = errors.New("it is a standby")
	errReadOnly = errors.New("it is read-only")
)

// postgresHosts finds the primary among the hosts of a URL.
//
// pgx can do that too, but it starts from the first host each time. If that one has vanished, every new connection waits out
// its timeout, which is longer than a create or /readyz ever waits.
type postgresHosts struct {
	all     []*postgresHost
	primary atomic.Int64 // the index of the last host that took writes
}

func newPostgresHosts(config *pgx.ConnConfig) *postgresHosts {
	hosts := &postgresHosts{}
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	var host *postgresHost
	for _, attempt := range append([]*pgconn.FallbackConfig{first}, config.Fallbacks...) {
		address := net.JoinHostPort(attempt.Host, strconv.Itoa(int(attempt.Port)))
		if host != nil && host.address == address { // sslmode=prefer lists a host twice: with TLS, and without
			host.config.Fallbacks = append(host.config.Fallbacks, attempt)
			continue
		}
		host = &postgresHost{address: address, config: *config}
		host.config.Host, host.config.Port, host.config.TLSConfig = attempt.Host, attempt.Port, attempt.TLSConfig
		host.config.Fallbacks = nil
		hosts.all = append(hosts.all, host)
	}
	return hosts
}

// connect reaches a host that takes writes. Failing that, a reader makes do with a primary that has been made read-only,
// as providers do when its disk is full. It never takes a standby, whose figures may be of any age.
func (h *postgresHosts) connect(ctx context.Context, writes bool) (*stdlib.Conn, error) {
	var (
		failures []error
		readOnly *postgresHost
	)
	last := int(h.primary.Load())
	for offset := range h.all {
		i := (last + offset) % len(h.all)
		conn, err := h.all[i].connect(ctx, hostState.requireWritable)
		if err == nil {
			if i != last && h.primary.CompareAndSwap(int64(last), int64(i)) {
				slog.InfoContext(ctx, "found PostgreSQL's primary", "host", h.all[i].address)
			}
			return conn, nil
		}
		if readOnly == nil && errors.Is(err, errReadOnly) {
			readOnly = h.all[i]
		}
		failures = append(failures, err)
	}

	if !writes && readOnly != nil {
		return readOnly.connect(ctx, hostState.requirePrimary)
	}
	return nil, errors.Join(failures...)
}

type postgresHost struct {
	address string
	config  pgx.ConnConfig
	pooled  atomic.Bool
}

func (h *postgresHost) connect(ctx context.Context, require func(hostState) error) (*stdlib.Conn, error) {
	config := h.config
	knownPooled := h.pooled.Load()
	if knownPooled && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		// A named statement lives in one session, and a pooler may run the next transaction in another.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	// This replaces any target_session_attrs. If it fails, pgx goes on to the next address that the host's name has.
	config.ValidateConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		state, err := readHostState(ctx, conn)
		if err != nil {
			return err
		}
		if state.pooled {
			h.pooled.Store(true)
		}
		return require(state)
	}

	neverPing := stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false })
	conn, err := stdlib.GetConnector(config, neverPing).Connect(ctx)
	if err != nil {
		return nil, err
	}
	if !knownPooled && h.pooled.Load() {
		_ = conn.Close() // It has done nothing, and its mode cannot be changed.
		return h.connect(ctx, require)
	}
	return conn.(*stdlib.Conn), nil
}

// hostState is what a connection has reached.
type hostState struct {
	standby  bool
	readOnly bool // also true of a standby
	pooled   bool
}

func readHostState(ctx context.Context, conn *pgconn.PgConn) (hostState, error) {
	ctx, cancel := context.WithTimeout(ctx, postgresConnectTimeout)
	defer cancel()
	results, err := conn.Exec(ctx, `SELECT pg_is_in_recovery(), current_setting('transaction_read_only'), pg_backend_pid()`).ReadAll()
	if err != nil {
		return hostState{}, err
	}
	row := results[0].Rows[0]
	return hostState{
		standby:  string(row[0]) == "t",
		readOnly: string(row[1]) == "on",
		// A pooler greets its client with a process id of its own making, since the client has no session yet.
		pooled: string(row[2]) != fmt.Sprint(conn.PID()),
	}, nil
}

func (s hostState) requirePrimary() error {
	if s.standby {
		return errStandby
	}
	return nil
}

func (s hostState) requireWritable() error {
	if s.readOnly && !s.standby {
		return errReadOnly
	}
	return s.requirePrimary()
}
