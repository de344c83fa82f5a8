package alertstore

import (
	"cmp"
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

func (r destinationRow) destination(q db.Querier) (alert.Destination, error) {
	url, urlErr := db.DestinationURL.Open(q, r.URL, r.OrgID, r.ID)
	secret, secretErr := db.DestinationSecret.Open(q, r.Secret, r.OrgID, r.ID)
	return alert.Destination{
		ID: r.ID, Name: r.Name, Kind: r.Kind, Types: r.Types.V, URL: url, Secret: secret, Origin: r.Origin,
		PausedUntil: time.UnixMilli(r.PausedUntil),
	}, cmp.Or(urlErr, secretErr)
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
	if err != nil {
		return nil, err
	}
	destinations := make([]alert.Destination, len(rows))
	for i, row := range rows {
		if destinations[i], err = row.destination(q); err != nil {
			return nil, err
		}
	}
	return destinations, nil
}

func (tx orgTx) SaveDestination(ctx context.Context, d alert.Destination) error {
	url, err := db.DestinationURL.Seal(ctx, tx.Tx, d.URL, tx.orgID, d.ID)
	if err != nil {
		return err
	}
	secret, err := db.DestinationSecret.Seal(ctx, tx.Tx, d.Secret, tx.orgID, d.ID)
	if err != nil {
		return err
	}
	return destinationsTable.Upsert(ctx, tx.Tx, destinationRow{
		OrgID: tx.orgID, ID: d.ID, Name: d.Name, Kind: d.Kind, URL: url, Secret: secret, Types: db.AsJSON(d.Types), Origin: d.Origin,
		PausedUntil: d.PausedUntil.UnixMilli(),
	})
}

// ForgetDestination deletes a destination without reading its secrets, and returns its name.
func ForgetDestination(ctx context.Context, tx db.Tx, orgID, id string) (name string, err error) {
	name, err = db.Get[string](ctx, tx, "name a destination", `SELECT name FROM alert_destinations WHERE org_id = ? AND id = ?`, orgID, id)
	if err != nil {
		return "", err
	}
	return name, orgTx{Tx: tx, orgID: orgID}.DeleteDestination(ctx, id)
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
