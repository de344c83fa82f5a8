package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"time"

	"github.com/jmoiron/sqlx"
)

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

// Bound returns the first stored time that is not before t, for either end of a period.
func Bound(t time.Time) int64 {
	return t.Add(time.Millisecond - 1).UnixMilli()
}

// JSON is a value kept as JSON text.
type JSON[T any] struct {
	V T
}

// AsJSON wraps a statement's argument.
func AsJSON[T any](value T) JSON[T] {
	return JSON[T]{value}
}

func (j JSON[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.V)
	return string(text), err
}

func (j *JSON[T]) Scan(source any) error {
	var text sql.NullString
	if err := text.Scan(source); err != nil {
		return err
	}
	*j = JSON[T]{}
	return json.Unmarshal([]byte(text.String), &j.V)
}

// SelectJSON returns the values of a query's one JSON column.
func SelectJSON[T any](ctx context.Context, q Querier, query string, args ...any) (values []T, err error) {
	err = q.Each(ctx, func(rows *sqlx.Rows) error {
		var value JSON[T]
		err := rows.Scan(&value)
		values = append(values, value.V)
		return err
	}, query, args...)
	return values, err
}
