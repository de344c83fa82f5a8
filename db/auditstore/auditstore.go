// Package auditstore keeps the audit log.
package auditstore

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/audit"
)

// changeRow is one field's change. Its id starts with that of its save, which is a UUID.
type changeRow struct {
	ID      string        `db:"id"`
	OrgID   string        `db:"org_id"`
	Area    audit.Area    `db:"area"`
	At      db.UnixMillis `db:"changed_at"`
	By      string        `db:"changed_by"`
	Subject string        `db:"subject"`
	Field   string        `db:"field"`
	From    string        `db:"from_value"`
	To      string        `db:"to_value"`
}

var changesTable = db.NewTable[changeRow]("changes")

func newChangeRow(id string, change audit.Change) changeRow {
	return changeRow{
		ID:      id,
		OrgID:   change.OrgID,
		Area:    change.Area,
		At:      db.UnixMillis(change.At),
		By:      change.By,
		Subject: change.Subject,
		Field:   change.Field,
		From:    change.From,
		To:      change.To,
	}
}

func (r changeRow) change() audit.Change {
	return audit.Change{
		OrgID:   r.OrgID,
		Area:    r.Area,
		At:      r.At.Time(),
		By:      r.By,
		Subject: r.Subject,
		Field:   r.Field,
		From:    r.From,
		To:      r.To,
	}
}

// Insert adds the changes of one or more saves to the audit log, within the transaction that makes them.
func Insert(ctx context.Context, tx db.Tx, changes []audit.Change) error {
	rows := make([]changeRow, len(changes))
	first := 0 // of the save in hand
	for i, change := range changes {
		if i > 0 && change.Follows(changes[i-1]) {
			rows[i] = newChangeRow(fmt.Sprintf("%s.%04d", rows[first].ID, i-first), change)
		} else {
			// Version 7 ids increase, which keeps the saves of one millisecond in order.
			rows[i] = newChangeRow(uuid.Must(uuid.NewV7()).String(), change)
			first = i
		}
	}
	return changesTable.Insert(ctx, tx, rows...)
}

// InsertEverywhere is Insert for changes to the whole installation. It adds them to the log of every organization.
func InsertEverywhere(ctx context.Context, tx db.Tx, changes []audit.Change) error {
	orgIDs, err := db.Select[string](ctx, tx, "list organizations", `SELECT id FROM organizations`)
	if err != nil {
		return err
	}
	var copies []audit.Change
	for _, orgID := range orgIDs {
		for _, change := range changes {
			change.OrgID = orgID
			copies = append(copies, change)
		}
	}
	return Insert(ctx, tx, copies)
}

// Store is an auditlog.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

// Latest returns an area's changes, newest first.
func (s *Store) Latest(ctx context.Context, orgID string, area audit.Area, limit int) ([]audit.Change, error) {
	rows, err := db.Select[changeRow](ctx, s.db, "list audit changes", `
		SELECT `+changesTable.Columns()+` FROM changes
		WHERE org_id = ? AND area = ? ORDER BY changed_at DESC, id DESC LIMIT ?`, orgID, area, limit)
	return domain.Map(rows, changeRow.change), err
}
