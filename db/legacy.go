package db

import (
	"context"
	"database/sql"
	"errors"
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"
)

// Get scans the query's one row into dest. With no row it returns sql.ErrNoRows.
func (q Conn) Get(ctx context.Context, dest any, query string, args ...any) error {
	return classify(sqlx.GetContext(ctx, q.conn, dest, q.conn.Rebind(query), args...))
}

// Find is Get for a row that may be absent.
func (q Conn) Find(ctx context.Context, dest any, query string, args ...any) (found bool, err error) {
	err = q.Get(ctx, dest, query, args...)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// Select scans every row into the slice that dest points to.
func (q Conn) Select(ctx context.Context, dest any, query string, args ...any) error {
	return classify(sqlx.SelectContext(ctx, q.conn, dest, q.conn.Rebind(query), args...))
}

// Each calls scan on every row in turn, holding one at a time.
// In a transaction scan must run no statement: PostgreSQL's connection is busy until the last row.
func (q Conn) Each(ctx context.Context, scan func(*sqlx.Rows) error, query string, args ...any) error {
	rows, err := q.conn.QueryxContext(ctx, q.conn.Rebind(query), args...)
	if err != nil {
		return classify(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return classify(rows.Err())
}

// EachIn is Each for a query that ends in "IN", over any number of distinct values.
func (q Conn) EachIn(ctx context.Context, scan func(*sqlx.Rows) error, values []string, query string, args ...any) error {
	for chunk := range slices.Chunk(values, valuesPerIn) {
		// Repeating a value up to a power of two leaves few distinct statements, which then stay prepared.
		padded := 1 << bits.Len(uint(len(chunk)-1))
		all := slices.Clone(args)
		for i := range padded {
			all = append(all, chunk[min(i, len(chunk)-1)])
		}
		if err := q.Each(ctx, scan, query+" ("+Placeholders(padded)+")", all...); err != nil {
			return err
		}
	}
	return nil
}

// Exec runs a statement and returns how many rows it changed.
func (tx Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	if tx.dialect == SQLite {
		// The driver watches a context with a goroutine for each statement. The transaction ends with its own all the same.
		ctx = context.WithoutCancel(ctx)
	}
	result, err := tx.conn.ExecContext(ctx, tx.conn.Rebind(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// InsertRows runs "head VALUES (…), (…) tail" over rows of equal width, many to a statement.
func (tx Tx) InsertRows(ctx context.Context, head, tail string, rows [][]any) error {
	for chunk := range slices.Chunk(rows, rowsPerInsert[tx.dialect]) {
		values := strings.Repeat(",("+Placeholders(len(chunk[0]))+")", len(chunk))[1:]
		if _, err := tx.Exec(ctx, head+" VALUES "+values+" "+tail, slices.Concat(chunk...)...); err != nil {
			return err
		}
	}
	return nil
}

// Replacing returns the SET list of an upsert that takes the new value of each of a list of columns.
func Replacing(columns string) string {
	return columnName.ReplaceAllString(columns, "$0 = excluded.$0")
}

// Adding returns the SET list of an upsert that adds to each of a list of table's columns.
func Adding(table, columns string) string {
	return columnName.ReplaceAllString(columns, "$0 = "+table+".$0 + excluded.$0")
}

var columnName = regexp.MustCompile(`\w+`)

// SelectJSON returns the values of a query's one JSON column.
func SelectJSON[T any](ctx context.Context, q Conn, query string, args ...any) (values []T, err error) {
	err = q.Each(ctx, func(rows *sqlx.Rows) error {
		var value JSON[T]
		err := rows.Scan(&value)
		values = append(values, value.V)
		return err
	}, query, args...)
	return values, err
}

// Millis returns a time as it is stored. The zero time is NULL.
func Millis(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMilli(), Valid: !t.IsZero()}
}

// Time undoes Millis.
func Time(millis sql.NullInt64) time.Time {
	if !millis.Valid {
		return time.Time{}
	}
	return time.UnixMilli(millis.Int64).UTC()
}

// Exec is Write for one statement. It returns how many rows changed.
func (d *DB) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	return d.exec(ctx, query, args)
}
