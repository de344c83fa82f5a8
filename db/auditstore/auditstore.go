// Package auditstore keeps the record of changes to settings.
package auditstore

import (
	"context"
	"time"

	"github.com/google/uuid"

	"autopilot/db"
	"autopilot/domain/audit"
)

// Insert adds changes to the record, within the transaction that makes them.
func Insert(ctx context.Context, tx db.Tx, changes []audit.Change) error {
	rows := make([][]any, len(changes))
	for i, c := range changes {
		// Version 7 ids rise, which orders the changes of one millisecond.
		rows[i] = []any{uuid.Must(uuid.NewV7()).String(), c.OrgID, c.Area, c.At.UnixMilli(), c.By, c.Subject, c.Field, c.From, c.To}
	}
	return tx.InsertRows(ctx, `INSERT INTO changes (id, org_id, area, changed_at, changed_by, subject, field, from_value, to_value)`, "", rows)
}

// Store is an audit.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

// Latest returns an area's changes, newest first.
func (s *Store) Latest(ctx context.Context, orgID string, area audit.Area, limit int) ([]audit.Change, error) {
	var rows []struct {
		At      int64  `db:"changed_at"`
		By      string `db:"changed_by"`
		Subject string `db:"subject"`
		Field   string `db:"field"`
		From    string `db:"from_value"`
		To      string `db:"to_value"`
	}
	err := s.db.Select(ctx, &rows, `
		SELECT changed_at, changed_by, subject, field, from_value, to_value FROM changes
		WHERE org_id = ? AND area = ? ORDER BY changed_at DESC, id DESC LIMIT ?`, orgID, area, limit)
	if err != nil {
		return nil, err
	}
	changes := make([]audit.Change, len(rows))
	for i, r := range rows {
		changes[i] = audit.Change{
			OrgID: orgID, Area: area, At: time.UnixMilli(r.At).UTC(), By: r.By,
			Subject: r.Subject, Field: r.Field, From: r.From, To: r.To,
		}
	}
	return changes, nil
}
