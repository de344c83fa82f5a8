package db

import (
	"context"
	"reflect"
	"slices"
	"strings"
)

// rowsPerInsert is high for PostgreSQL, where each statement is a round trip,
// and low for SQLite, so that there are few enough distinct statements to stay prepared.
var rowsPerInsert = map[Dialect]int{Postgres: 100, SQLite: 8}

// Table writes rows of type R. The struct's db tags, those of embedded structs included, are the only list of its columns,
// so a column cannot be paired with the wrong value.
type Table[R any] struct {
	name    string
	key     []string
	columns []string
	fields  [][]int // the index of each column's field in R
}

// NewTable describes a table. key is the columns that identify a row in an upsert.
func NewTable[R any](name string, key ...string) Table[R] {
	t := Table[R]{name: name, key: key}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[R]()) {
		if column := field.Tag.Get("db"); column != "" && column != "-" {
			t.columns = append(t.columns, column)
			t.fields = append(t.fields, field.Index)
		}
	}
	return t
}

// ColumnNames returns the columns of a row struct, in order.
func ColumnNames[R any]() []string {
	return NewTable[R]("").columns
}

// Columns lists the columns, for a SELECT into R.
func (t Table[R]) Columns() string {
	return strings.Join(t.columns, ", ")
}

// Insert adds rows, and fails if one exists.
func (t Table[R]) Insert(ctx context.Context, tx Tx, rows ...R) error {
	_, err := t.InsertOr(ctx, tx, "", rows...)
	return err
}

// InsertNew adds the rows that do not exist yet, and returns how many those were.
func (t Table[R]) InsertNew(ctx context.Context, tx Tx, rows ...R) (int64, error) {
	return t.InsertOr(ctx, tx, "ON CONFLICT DO NOTHING", rows...)
}

// Upsert adds rows, or replaces those with the same key. No two may share a key.
func (t Table[R]) Upsert(ctx context.Context, tx Tx, rows ...R) error {
	_, err := t.InsertOr(ctx, tx, t.onConflictSet("excluded.$"), rows...)
	return err
}

// Increment is Upsert for a rollup: each value is added to the stored one. It fails if a sum would not fit in 64 bits.
func (t Table[R]) Increment(ctx context.Context, tx Tx, rows ...R) error {
	sum := t.name + ".$ + excluded.$"
	if tx.dialect == SQLite {
		// SQLite would carry on in floating point, and the sum would never be exact again. This abs raises its error for an overflow.
		sum = "CASE typeof(" + sum + ") WHEN 'real' THEN abs(-9223372036854775808) ELSE " + sum + " END"
	}
	_, err := t.InsertOr(ctx, tx, t.onConflictSet(sum), rows...)
	return err
}

// onConflictSet sets every column outside the key to value, in which $ stands for the column.
func (t Table[R]) onConflictSet(value string) string {
	var assignments []string
	for _, column := range t.columns {
		if !slices.Contains(t.key, column) {
			assignments = append(assignments, column+" = "+strings.ReplaceAll(value, "$", column))
		}
	}
	return "ON CONFLICT (" + strings.Join(t.key, ", ") + ") DO UPDATE SET " + strings.Join(assignments, ", ")
}

// InsertOr inserts rows, many to a statement, with an ON CONFLICT clause of the caller's. It returns how many changed.
func (t Table[R]) InsertOr(ctx context.Context, tx Tx, onConflict string, rows ...R) (changed int64, err error) {
	head := "INSERT INTO " + t.name + " (" + t.Columns() + ") VALUES "
	tuple := ",(" + Placeholders(len(t.columns)) + ")"
	for chunk := range slices.Chunk(rows, rowsPerInsert[tx.dialect]) {
		args := make([]any, 0, len(chunk)*len(t.fields))
		for i := range chunk {
			row := reflect.ValueOf(&chunk[i]).Elem()
			for _, index := range t.fields {
				args = append(args, row.FieldByIndex(index).Interface())
			}
		}
		count, err := ExecCount(ctx, tx, "write "+t.name, head+strings.Repeat(tuple, len(chunk))[1:]+" "+onConflict, args...)
		if err != nil {
			return 0, err
		}
		changed += count
	}
	return changed, nil
}
