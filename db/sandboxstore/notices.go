package sandboxstore

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"

	"autopilot/domain/sandbox"
)

func (l *ledger) AddNotices(ctx context.Context, notices []sandbox.Notice) error {
	rowsByKind := map[bool][][]any{}
	for _, n := range notices {
		row := []any{l.orgID, n.Rejected, uuid.Must(uuid.NewV7()).String(), n.At.UnixMilli(), n.Provider, n.ID, n.Message}
		rowsByKind[n.Rejected] = append(rowsByKind[n.Rejected], row)
	}
	for rejected, rows := range rowsByKind {
		latest := rows[max(0, len(rows)-sandbox.NoticesKept):]
		if err := l.tx.InsertRows(ctx, `INSERT INTO sandbox_notices (org_id, rejected, id, received_at, provider, sandbox_id, message)`, "", latest); err != nil {
			return err
		}
		_, err := l.tx.Exec(ctx, `
			DELETE FROM sandbox_notices WHERE org_id = ? AND rejected = ? AND id <= (
				SELECT id FROM sandbox_notices WHERE org_id = ? AND rejected = ? ORDER BY id DESC LIMIT 1 OFFSET ?)`,
			l.orgID, rejected, l.orgID, rejected, sandbox.NoticesKept)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) Notices(ctx context.Context, orgID string) (notices []sandbox.Notice, err error) {
	err = s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var n sandbox.Notice
		var at int64
		err := rows.Scan(&n.Rejected, &at, &n.Provider, &n.ID, &n.Message)
		n.At = time.UnixMilli(at).UTC()
		notices = append(notices, n)
		return err
	}, `SELECT rejected, received_at, provider, sandbox_id, message FROM sandbox_notices WHERE org_id = ? ORDER BY id DESC`, orgID)
	return notices, err
}
