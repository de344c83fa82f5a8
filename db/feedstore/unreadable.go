package feedstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/google/uuid"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/feed"
)

type unreadableRow struct {
	OrgID      string        `db:"org_id"`
	Provider   feed.Provider `db:"provider"`
	Digest     string        `db:"digest"`
	ID         string        `db:"id"`
	ReceivedAt db.UnixMillis `db:"received_at"`
	Cause      string        `db:"cause"`
	Body       string        `db:"body"`
	Truncated  bool          `db:"truncated"`
}

var unreadableTable = db.NewTable[unreadableRow]("sandbox_unreadable_deliveries", "org_id", "provider", "digest")

func (r unreadableRow) failure() feed.Failure {
	return feed.Failure{At: r.ReceivedAt.Time(), Cause: r.Cause, Body: r.Body, Truncated: r.Truncated}
}

func (s *Store) UnreadableDeliveries(ctx context.Context, key feed.Key) ([]feed.Failure, error) {
	rows, err := db.Select[unreadableRow](ctx, s.db, "list unreadable deliveries", `
		SELECT `+unreadableTable.Columns()+` FROM sandbox_unreadable_deliveries
		WHERE org_id = ? AND provider = ? ORDER BY id DESC`, key.OrgID, key.Provider)
	return domain.Map(rows, unreadableRow.failure), err
}

func (tx feedTx) AddUnreadable(ctx context.Context, delivery feed.Failure) error {
	digest := sha256.Sum256([]byte(delivery.Body))
	err := unreadableTable.Upsert(ctx, tx.Tx, unreadableRow{
		OrgID:      tx.key.OrgID,
		Provider:   tx.key.Provider,
		Digest:     hex.EncodeToString(digest[:]),
		ID:         uuid.Must(uuid.NewV7()).String(),
		ReceivedAt: db.UnixMillis(delivery.At),
		Cause:      delivery.Cause,
		Body:       delivery.Body,
		Truncated:  delivery.Truncated,
	})
	if err != nil {
		return err
	}
	return tx.trimUnreadable(ctx, feed.UnreadableKept)
}

// trimUnreadable deletes all but the newest keep of the feed's unreadable deliveries.
func (tx feedTx) trimUnreadable(ctx context.Context, keep int) error {
	return db.Exec(ctx, tx, "trim unreadable deliveries", `
		DELETE FROM sandbox_unreadable_deliveries WHERE org_id = ? AND provider = ? AND id <= (
			SELECT id FROM sandbox_unreadable_deliveries WHERE org_id = ? AND provider = ? ORDER BY id DESC LIMIT 1 OFFSET ?)`,
		tx.key.OrgID, tx.key.Provider, tx.key.OrgID, tx.key.Provider, keep)
}
