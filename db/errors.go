package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mattn/go-sqlite3"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

var (
	transientSQLiteCodes = []sqlite3.ErrNo{sqlite3.ErrBusy, sqlite3.ErrLocked, sqlite3.ErrFull, sqlite3.ErrIoErr, sqlite3.ErrCantOpen}
	// Connection, transaction state (a standby is read-only), rollback, resources, operator intervention and system errors.
	transientPostgresClasses = []string{"08", "25", "40", "53", "57", "58"}
	// A transaction is done early when its deadline passes.
	transientErrors = []error{driver.ErrBadConn, pgconn.ErrConnClosed, io.ErrUnexpectedEOF, context.DeadlineExceeded, sql.ErrTxDone}
)

// classify marks a transient fault, such as a full disk or a lost connection, so that callers are told to retry.
// It also puts an overflow into words.
func classify(err error) error {
	if _, isWorded := errors.AsType[*domain.Error](err); !isWorded && isOverflow(err) {
		return &domain.Error{Code: pricing.ErrSumTooLarge.Code, Message: pricing.ErrSumTooLarge.Message, Cause: err}
	}
	if domain.CodeOf(err) != domain.CodeInternal || !isTransient(err) {
		return err
	}
	return &domain.Error{Code: domain.CodeUnavailable, Message: "The database is unavailable. Try again shortly.", Cause: err}
}

func isTransient(err error) bool {
	if e, ok := errors.AsType[sqlite3.Error](err); ok {
		return slices.Contains(transientSQLiteCodes, e.Code)
	}
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.Contains(transientPostgresClasses, e.Code[:2])
	}
	_, isNetwork := errors.AsType[net.Error](err)
	return isNetwork || slices.ContainsFunc(transientErrors, func(target error) bool { return errors.Is(err, target) })
}

// isOverflow reports whether a sum has passed 64 bits, which only money can.
func isOverflow(err error) bool {
	if e, ok := errors.AsType[sqlite3.Error](err); ok {
		return e.Error() == "integer overflow"
	}
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == "22003" && strings.Contains(e.Message, "bigint")
}

func isDeadlock(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (e.Code == "40P01" || e.Code == "40001")
}
