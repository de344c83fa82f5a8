package feedstore

import (
	"context"
	"time"

	"autopilot/db"
)

type clientRow struct {
	OrgID       string        `db:"org_id"`
	DeliveredAt db.UnixMillis `db:"delivered_at"`
}

var clientsTable = db.NewTable[clientRow]("sandbox_client_deliveries", "org_id")

func (s *Store) ClientDeliveredAt(ctx context.Context, orgID string) (time.Time, error) {
	row, _, err := db.Find[clientRow](ctx, s.db, "get the clients' last delivery",
		`SELECT `+clientsTable.Columns()+` FROM sandbox_client_deliveries WHERE org_id = ?`, orgID)
	return row.DeliveredAt.Time(), err
}

func (s *Store) MarkClientDelivered(ctx context.Context, orgID string, at time.Time) error {
	return s.db.Write(ctx, func(tx db.Tx) error {
		return clientsTable.Upsert(ctx, tx, clientRow{OrgID: orgID, DeliveredAt: db.UnixMillis(at)})
	})
}
