// Package cistore keeps CI settings, decisions and jobs, and the sums and histories that spare routing and reports from scanning them.
package cistore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain/audit"
	"autopilot/domain/ci"
)

// Store is a ci.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

// reader is a ci.Reader.
type reader struct {
	db.Tx
	orgID string
}

// ledger is a ci.Ledger.
type ledger struct {
	reader
}

func (s *Store) View(ctx context.Context, orgID string, read func(ci.Reader) error) error {
	return s.db.Read(ctx, func(tx db.Tx) error { return read(reader{Tx: tx, orgID: orgID}) })
}

func (s *Store) Update(ctx context.Context, orgID string, change func(ci.Ledger) error) error {
	return s.db.WriteLocked(ctx, "ci "+orgID, func(tx db.Tx) error {
		return change(ledger{reader{Tx: tx, orgID: orgID}})
	})
}

func (l ledger) Audit(ctx context.Context, changes []audit.Change) error {
	return auditstore.Insert(ctx, l.Tx, changes)
}

// exec runs a statement whose first parameter is the organization.
func (l ledger) exec(ctx context.Context, query string, args ...any) error {
	_, err := l.Exec(ctx, query, append([]any{l.orgID}, args...)...)
	return err
}

// moment reads and writes a time as it is stored.
type moment time.Time

func (m moment) Value() (driver.Value, error) {
	return db.Millis(time.Time(m)).Value()
}

func (m *moment) Scan(source any) error {
	var millis sql.NullInt64
	err := millis.Scan(source)
	*m = moment(db.Time(millis))
	return err
}

// collect returns every row of a query, each scanned into the fields that columns gives.
func collect[T any](ctx context.Context, q db.Conn, columns func(*T) []any, query string, args ...any) (items []T, err error) {
	err = q.Each(ctx, func(rows *sqlx.Rows) error {
		var item T
		err := rows.Scan(columns(&item)...)
		items = append(items, item)
		return err
	}, query, args...)
	return items, err
}
