package db

import (
	"context"
	"errors"
	"fmt"
	"hash/crc64"
	"strings"

	"github.com/jackc/pgx/v5"
)

const rowsPerProgress = 100_000

// Progress is told how far the copy of a table has come. Copied equals total once, when the table has also been checked.
type Progress func(table string, copied, total int64)

// Copy fills an empty PostgreSQL database from one moment of a SQLite one, all or nothing.
// It finds the tables for itself, and reads each back to compare it with what was sent.
func Copy(ctx context.Context, from, to *DB, progress Progress) error {
	conn, err := to.writers.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Not from.Read, which would call a row that PostgreSQL refuses a transient fault.
	snapshot, err := from.readers.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer snapshot.Rollback() //nolint:errcheck // it only reads
	source := from.in(snapshot)
	tables, err := listTables(ctx, source)
	if err != nil {
		return err
	}
	return conn.Raw(func(raw any) error {
		return pgx.BeginTxFunc(ctx, raw.(*postgresConn).native(), beginWrite, func(target pgx.Tx) error {
			return copier{source: source, target: target, progress: progress}.copyAll(ctx, tables)
		})
	})
}

type copier struct {
	source   Tx
	target   pgx.Tx
	progress Progress
}

func (c copier) copyAll(ctx context.Context, tables []copiedTable) error {
	// Counting a large table on a slow disk can leave the target waiting for longer than a server ever would.
	if _, err := c.target.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
		return err
	}
	for _, t := range tables {
		if err := c.claim(ctx, t); err != nil {
			return err
		}
	}
	for _, t := range tables {
		if err := c.copyTable(ctx, t); err != nil {
			return fmt.Errorf("copy %s: %w", t.name, err)
		}
	}
	return nil
}

// claim makes sure that a table of the target is empty, and stays so.
func (c copier) claim(ctx context.Context, t copiedTable) error {
	if _, err := c.target.Exec(ctx, `LOCK TABLE `+quoted(t.name)+` IN EXCLUSIVE MODE`); err != nil {
		return err
	}
	var used bool
	err := c.target.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM `+quoted(t.name)+`)`).Scan(&used)
	if used {
		return fmt.Errorf("the target already holds data, in %s: copy into a new database, before any server has run on it", t.name)
	}
	return err
}

func (c copier) copyTable(ctx context.Context, t copiedTable) error {
	total, err := Get[int64](ctx, c.source, "count rows", `SELECT COUNT(*) FROM `+quoted(t.name))
	if err != nil {
		return err
	}
	rows, err := c.source.conn.QueryxContext(ctx, t.selectAll())
	if err != nil {
		return err
	}
	defer rows.Close()

	var sent digest
	_, err = c.target.CopyFrom(ctx, pgx.Identifier{t.name}, t.columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		if sent.rows > 0 && sent.rows%rowsPerProgress == 0 {
			c.progress(t.name, sent.rows, total)
		}
		values, err := rows.SliceScan()
		sent.add(values)
		return values, err
	}))
	if err != nil {
		return err
	}

	stored, err := c.readBack(ctx, t)
	switch {
	case err != nil:
		return err
	case stored.rows != total:
		return fmt.Errorf("the source has %d rows, but the target has %d", total, stored.rows)
	case stored != sent:
		return errors.New("the target's values differ from the source's")
	}
	c.progress(t.name, total, total)
	_, err = c.target.Exec(ctx, `ANALYZE `+quoted(t.name))
	return err
}

func (c copier) readBack(ctx context.Context, t copiedTable) (stored digest, err error) {
	rows, err := c.target.Query(ctx, t.selectAll())
	if err != nil {
		return stored, err
	}
	defer rows.Close()
	for rows.Next() {
		values, err := rows.Values()
		if err != nil {
			return stored, err
		}
		stored.add(values)
	}
	return stored, rows.Err()
}

// digest stands for a set of rows, in whatever order they come.
type digest struct {
	rows     int64
	checksum uint64
}

var checksumTable = crc64.MakeTable(crc64.ECMA)

func (d *digest) add(values []any) {
	d.rows++
	d.checksum += crc64.Checksum(fmt.Appendln(nil, values...), checksumTable)
}

func quoted(names ...string) string {
	return `"` + strings.Join(names, `", "`) + `"`
}
