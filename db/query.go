package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jmoiron/sqlx"
)

// Querier is where a statement runs: a *DB, for a statement on its own, or a Tx.
//
// The functions below are how every store runs SQL. Statements use ? placeholders, and rows are scanned by column name
// into a struct with db tags, or into a plain value if there is one column. Each takes op, a few words such as
// "list invitations", which names the operation in any error.
type Querier interface {
	Dialect() Dialect
	IndexedBy(index string) string
	secretKeys() SecretKeys
	reader() sqlx.ExtContext
	exec(ctx context.Context, query string, args []any) (int64, error)
}

// session is what DB and Tx have in common.
type session struct {
	dialect Dialect
	conn    sqlx.ExtContext
	keys    *atomic.Pointer[SecretKeys]
}

// Dialect tells which database this is, for the few statements that differ.
func (s session) Dialect() Dialect {
	return s.dialect
}

// IndexedBy follows a table's name to choose its index in SQLite, which has no statistics to choose by.
func (s session) IndexedBy(index string) string {
	if s.dialect == SQLite {
		return " INDEXED BY " + index + " "
	}
	return " "
}

func (s session) secretKeys() SecretKeys {
	if keys := s.keys.Load(); keys != nil {
		return *keys
	}
	return SecretKeys{}
}

func (s session) reader() sqlx.ExtContext {
	return s.conn
}

// Tx is a transaction.
type Tx struct {
	session
	wrote *bool // whether Exec has changed a row
}

func (tx Tx) exec(ctx context.Context, query string, args []any) (int64, error) {
	if tx.dialect == SQLite {
		// The driver starts a goroutine for each statement that has a cancelable context.
		// The transaction is still canceled through its own.
		ctx = context.WithoutCancel(ctx)
	}
	result, err := tx.conn.ExecContext(ctx, tx.conn.Rebind(query), args...)
	if err != nil {
		return 0, err
	}
	changed, err := result.RowsAffected()
	*tx.wrote = *tx.wrote || changed > 0
	return changed, err
}

func (d *DB) exec(ctx context.Context, query string, args []any) (changed int64, err error) {
	err = d.Write(ctx, func(tx Tx) error {
		changed, err = tx.exec(ctx, query, args)
		return err
	})
	return changed, err
}

// Exec runs a statement that writes.
func Exec(ctx context.Context, q Querier, op, query string, args ...any) error {
	_, err := ExecCount(ctx, q, op, query, args...)
	return err
}

// ExecCount is Exec that also returns how many rows changed.
func ExecCount(ctx context.Context, q Querier, op, query string, args ...any) (int64, error) {
	changed, err := q.exec(ctx, query, args)
	return changed, wrap(op, err)
}

// Get returns the query's one row. It fails if there is none.
func Get[R any](ctx context.Context, q Querier, op, query string, args ...any) (row R, err error) {
	err = sqlx.GetContext(ctx, q.reader(), &row, q.reader().Rebind(query), args...)
	return row, wrap(op, err)
}

// Find is Get for a row that may be absent.
func Find[R any](ctx context.Context, q Querier, op, query string, args ...any) (row R, found bool, err error) {
	row, err = Get[R](ctx, q, op, query, args...)
	if errors.Is(err, sql.ErrNoRows) {
		return row, false, nil
	}
	return row, err == nil, err
}

// Select returns every row of the query.
func Select[R any](ctx context.Context, q Querier, op, query string, args ...any) (rows []R, err error) {
	err = sqlx.SelectContext(ctx, q.reader(), &rows, q.reader().Rebind(query), args...)
	return rows, wrap(op, err)
}

// valuesPerIn keeps a statement well under both databases' limits on parameters.
const valuesPerIn = 512

// SelectIn is Select for a query that ends in "IN", over any number of distinct values.
func SelectIn[R, V any](ctx context.Context, q Querier, op string, values []V, query string, args ...any) ([]R, error) {
	var rows []R
	for query, args := range completeIn(values, query, args) {
		more, err := Select[R](ctx, q, op, query, args...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

// EachIn is Each for a query that ends in "IN", over any number of distinct values.
func EachIn[R, V any](ctx context.Context, q Querier, op string, values []V, visit func(R) error, query string, args ...any) error {
	for query, args := range completeIn(values, query, args) {
		if err := Each(ctx, q, op, visit, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// completeIn yields a statement and its arguments for each chunk of values.
func completeIn[V any](values []V, query string, args []any) iter.Seq2[string, []any] {
	return func(yield func(string, []any) bool) {
		for chunk := range slices.Chunk(values, valuesPerIn) {
			// Repeating the last value up to a power of two leaves few distinct statements, which then stay prepared.
			padded := 1 << bits.Len(uint(len(chunk)-1))
			all := slices.Clone(args)
			for i := range padded {
				all = append(all, chunk[min(i, len(chunk)-1)])
			}
			if !yield(query+" ("+Placeholders(padded)+")", all) {
				return
			}
		}
	}
}

// RawBytes is a column that is not copied, and so lasts only for one visit of Each.
type RawBytes = sql.RawBytes

// Each streams the query's rows to visit, for results too large to hold. R must be a struct, and visit's error is returned as it is.
// In a transaction visit must run no statement, because PostgreSQL's connection is busy until the last row.
func Each[R any](ctx context.Context, q Querier, op string, visit func(R) error, query string, args ...any) error {
	rows, err := q.reader().QueryxContext(ctx, q.reader().Rebind(query), args...)
	if err != nil {
		return wrap(op, err)
	}
	defer rows.Close()
	var row, zero R
	for rows.Next() {
		row = zero
		if err := rows.StructScan(&row); err != nil {
			return wrap(op, err)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return wrap(op, rows.Err())
}

// Placeholders returns "?,?,…" for n > 0 values.
func Placeholders(n int) string {
	return strings.Repeat(",?", n)[1:]
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// LikeContaining returns the pattern for LIKE ? ESCAPE '\' that matches whatever contains text.
func LikeContaining(text string) string {
	return "%" + likeEscaper.Replace(text) + "%"
}

func wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return classify(fmt.Errorf("%s: %w", op, err))
}
