package alertstore

import (
	"context"
	"time"

	"autopilot/db"
)

type rowKey struct {
	OrgID string `db:"org_id"`
	ID    string `db:"id"`
}

// DeleteBefore looks for the rows before it writes, so that the search keeps no writer waiting.
func (s *Store) DeleteBefore(ctx context.Context, cutoff time.Time) (more bool, err error) {
	alerts, err := db.Select[rowKey](ctx, s.db, "list expired alerts",
		`SELECT org_id, id FROM alerts WHERE open_until < ? LIMIT ?`, cutoff.UnixMilli(), rowsPerWrite)
	if err != nil {
		return false, err
	}
	messages, err := db.Select[rowKey](ctx, s.db, "list expired messages",
		`SELECT org_id, id FROM alert_messages WHERE created_at < ? LIMIT ?`, cutoff.UnixMilli(), rowsPerWrite)
	if err != nil || len(alerts)+len(messages) == 0 {
		return false, err
	}

	return true, s.db.Write(ctx, func(tx db.Tx) error {
		if err := deleteEach(ctx, tx, `DELETE FROM alert_deliveries WHERE org_id = ? AND alert_id = ?`, alerts); err != nil {
			return err
		}
		if err := deleteEach(ctx, tx, `DELETE FROM alerts WHERE org_id = ? AND id = ?`, alerts); err != nil {
			return err
		}
		return deleteEach(ctx, tx, `DELETE FROM alert_messages WHERE org_id = ? AND id = ?`, messages)
	})
}

func deleteEach(ctx context.Context, tx db.Tx, statement string, keys []rowKey) error {
	for _, key := range keys {
		if err := db.Exec(ctx, tx, "delete expired alerts and messages", statement, key.OrgID, key.ID); err != nil {
			return err
		}
	}
	return nil
}
