package alertstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/alert"
)

type destinationRow struct {
	OrgID       string                `db:"org_id"`
	ID          string                `db:"id"`
	Name        string                `db:"name"`
	Kind        alert.Kind            `db:"kind"`
	URL         string                `db:"url"`
	Secret      string                `db:"secret"`
	Types       db.JSON[[]alert.Type] `db:"types"`
	Origin      string                `db:"origin"`
	PausedUntil int64                 `db:"paused_until"`
}

var destinationsTable = db.NewTable[destinationRow]("alert_destinations", "org_id", "id")

func (r destinationRow) destination() alert.Destination {
	return alert.Destination{
		ID: r.ID, Name: r.Name, Kind: r.Kind, Types: r.Types.V, URL: r.URL, Secret: r.Secret, Origin: r.Origin,
		PausedUntil: time.UnixMilli(r.PausedUntil),
	}
}

func (s *Store) Destinations(ctx context.Context, orgID string) ([]alert.Destination, error) {
	return readDestinations(ctx, s.db, orgID)
}

func (tx orgTx) Destinations(ctx context.Context) ([]alert.Destination, error) {
	return readDestinations(ctx, tx, tx.orgID)
}

func readDestinations(ctx context.Context, q db.Querier, orgID string) ([]alert.Destination, error) {
	rows, err := db.Select[destinationRow](ctx, q, "list destinations",
		`SELECT `+destinationsTable.Columns()+` FROM alert_destinations WHERE org_id = ? ORDER BY LOWER(name)`, orgID)
	return domain.Map(rows, destinationRow.destination), err
}

func (tx orgTx) SaveDestination(ctx context.Context, d alert.Destination) error {
	return destinationsTable.Upsert(ctx, tx.Tx, destinationRow{
		OrgID: tx.orgID, ID: d.ID, Name: d.Name, Kind: d.Kind, URL: d.URL, Secret: d.Secret, Types: db.AsJSON(d.Types), Origin: d.Origin,
		PausedUntil: d.PausedUntil.UnixMilli(),
	})
}

func (tx orgTx) DeleteDestination(ctx context.Context, id string) error {
	err := db.Exec(ctx, tx, "cancel a destination's messages",
		`UPDATE alert_messages SET state = ?, content = '{}', next_attempt_at = NULL`+wherePending, alert.Canceled, tx.orgID, id)
	if err != nil {
		return err
	}
	err = db.Exec(ctx, tx, "delete a destination's waiting alerts", `DELETE FROM alert_deliveries`+whereWaiting, tx.orgID, id)
	if err != nil {
		return err
	}
	return db.Exec(ctx, tx, "delete a destination", `DELETE FROM alert_destinations WHERE org_id = ? AND id = ?`, tx.orgID, id)
}

func (tx orgTx) Pause(ctx context.Context, destinationID string, until time.Time) error {
	millis := domain.CeilMillis(until)
	return db.Exec(ctx, tx, "pause a destination",
		`UPDATE alert_destinations SET paused_until = ? WHERE org_id = ? AND id = ? AND paused_until < ?`, millis, tx.orgID, destinationID, millis)
}
