// Package auditstore keeps the audit log of changes to settings.
package auditstore

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/google/uuid"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
)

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

func newChangeRow(change audit.Change) changeRow {
	return changeRow{
		// Version 7 ids increase, which keeps the changes of one millisecond in order.
		ID:      uuid.Must(uuid.NewV7()).String(),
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

// Insert adds changes to the audit log, within the transaction that makes them.
func Insert(ctx context.Context, tx db.Tx, changes []audit.Change) error {
	return changesTable.Insert(ctx, tx, domain.Map(changes, newChangeRow)...)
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

// AtLatestTimes returns, oldest first, every matching change of the last query.Limit instants that have any.
func (s *Store) AtLatestTimes(ctx context.Context, orgID string, query auditlog.EntryQuery) ([]audit.Change, error) {
	const matching = `FROM changes WHERE org_id = ? AND area = ? AND substr(subject, 1, ?) = ?`
	filter := []any{orgID, query.Area, utf8.RuneCountInString(query.SubjectPrefix), query.SubjectPrefix}
	rows, err := db.Select[changeRow](ctx, s.db, "list the latest saves", `
		SELECT `+changesTable.Columns()+` `+matching+`
		AND changed_at IN (SELECT DISTINCT changed_at `+matching+` ORDER BY changed_at DESC LIMIT ?)
		ORDER BY changed_at, id`, slices.Concat(filter, filter, []any{query.Limit})...)
	return domain.Map(rows, changeRow.change), err
}
