package purge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"autopilot/db"
)

// Walk goes through an organization's rows of one table in the order of an index. A step covers a fixed number of rows,
// whether it deletes them or not, so that rows which must stay cannot make it long.
type Walk struct {
	Table string
	Index string // empty for the primary key
	// Only fixes the columns of the index that come between org_id and Key, as in "width_ms = 0". It may be empty.
	Only string
	// Key is the next columns of the index, at most five.
	Key []string
	// Before, unless it is zero, ends the walk at a time in the first column of Key.
	Before time.Time
	// Rows is how many a step covers.
	Rows int
	// Purge deletes what it should of one step's rows, and returns how many sandboxes or jobs those were.
	Purge func(ctx context.Context, rows Rows) (int64, error)
}

// Name tells a walk from the others of its product. It is stored with an unfinished purge.
func (w Walk) Name() string {
	return strings.TrimSpace(w.Table + " " + w.Only)
}

// Rows are those of one step.
type Rows struct {
	db.Tx
	// From is their table and the condition that selects them, to follow FROM. Args go with it.
	From string
	Args []any
}

// Delete deletes those of the rows that meet a condition.
func (r Rows) Delete(ctx context.Context, condition string, args ...any) error {
	return db.Exec(ctx, r.Tx, "purge rows", `DELETE FROM `+r.From+` AND (`+condition+`)`, slices.Concat(r.Args, args)...)
}

// Where returns a Walk's Purge that deletes the rows which meet a condition.
func Where(condition string, args ...any) func(context.Context, Rows) (int64, error) {
	return func(ctx context.Context, rows Rows) (int64, error) { return 0, rows.Delete(ctx, condition, args...) }
}

// All is a Walk's Purge that deletes every row.
var All = Where("TRUE")

// keyRow holds a key as text, which both databases compare by the type of its column.
type keyRow struct {
	K0, K1, K2, K3, K4 string
}

// Step purges the rows that follow a key, or the first ones if that is empty. It returns their last key, or nil at the end.
func (w Walk) Step(ctx context.Context, tx db.Tx, orgID string, after []string) (last []string, deleted int64, err error) {
	if err := planEachStatement(ctx, tx); err != nil {
		return nil, 0, err
	}

	rows := Rows{Tx: tx, From: w.Table, Args: []any{orgID}}
	if w.Index != "" {
		rows.From += tx.IndexedBy(w.Index)
	}
	rows.From += " WHERE org_id = ?"
	if w.Only != "" {
		rows.From += " AND " + w.Only
	}
	if len(after) > 0 {
		rows = rows.bounded(w.Key, ">", after)
	}

	rest := rows
	if !w.Before.IsZero() {
		rest = rows.bounded(w.Key[:1], "<", []string{fmt.Sprint(w.Before.UnixMilli())})
	}
	if last, err = w.lastKey(ctx, rest); err != nil {
		return nil, 0, err
	}

	// Given both upper bounds, SQLite may scan up to the wider one.
	if last != nil {
		rest = rows.bounded(w.Key, "<=", last)
	}
	deleted, err = w.Purge(ctx, rest)
	return last, deleted, err
}

// planEachStatement keeps PostgreSQL from reusing a plan that does not know how narrow a step is, and so reads a whole index.
func planEachStatement(ctx context.Context, tx db.Tx) error {
	if tx.Dialect() != db.Postgres {
		return nil
	}
	return db.Exec(ctx, tx, "plan each statement", `SET LOCAL plan_cache_mode = force_custom_plan`)
}

// lastKey returns the key at which a step through some rows ends, or nil if it covers them all.
func (w Walk) lastKey(ctx context.Context, rows Rows) ([]string, error) {
	var columns []string
	for i, column := range w.Key {
		columns = append(columns, fmt.Sprintf("%s AS k%d", column, i))
	}

	row, found, err := db.Find[keyRow](ctx, rows.Tx, "find the end of a step through "+w.Table,
		`SELECT `+strings.Join(columns, ", ")+` FROM `+rows.From+` ORDER BY `+strings.Join(w.Key, ", ")+` LIMIT 1 OFFSET ?`,
		slices.Concat(rows.Args, []any{w.Rows - 1})...)
	if !found {
		return nil, err
	}
	return []string{row.K0, row.K1, row.K2, row.K3, row.K4}[:len(w.Key)], nil
}

func (r Rows) bounded(columns []string, operator string, key []string) Rows {
	r.From += " AND (" + strings.Join(columns, ", ") + ") " + operator + " (" + db.Placeholders(len(key)) + ")"
	r.Args = slices.Clone(r.Args)
	for _, value := range key {
		r.Args = append(r.Args, value)
	}
	return r
}
