package db

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

// UnixMillis is a time in a column of Unix milliseconds. The zero time is NULL, and a scanned time is in UTC.
type UnixMillis time.Time

// Time returns the time.
func (m UnixMillis) Time() time.Time {
	return time.Time(m)
}

func (m UnixMillis) Value() (driver.Value, error) {
	if m.Time().IsZero() {
		return nil, nil
	}
	return m.Time().UnixMilli(), nil
}

func (m *UnixMillis) Scan(source any) error {
	switch source := source.(type) {
	case nil:
		*m = UnixMillis{}
	case int64:
		*m = UnixMillis(time.UnixMilli(source).UTC())
	default:
		return fmt.Errorf("a time in Unix milliseconds cannot be read from %T", source)
	}
	return nil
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
