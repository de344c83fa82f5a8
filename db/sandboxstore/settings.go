package sandboxstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

type settingsRow struct {
	OrgID           string         `db:"org_id"`
	Enabled         bool           `db:"enabled"`
	Policy          sandbox.Policy `db:"policy"`
	OwnMeasurements bool           `db:"own_measurements"`
}

var settingsTable = db.NewTable[settingsRow]("sandbox_settings", "org_id")

func (s *Store) Settings(ctx context.Context, orgID string) (sandbox.Settings, error) {
	return readSettings(ctx, s.db.Priority(), orgID)
}

func (tx *orgTx) Settings(ctx context.Context) (sandbox.Settings, error) {
	return readSettings(ctx, tx, tx.orgID)
}

func readSettings(ctx context.Context, q db.Querier, orgID string) (sandbox.Settings, error) {
	row, found, err := db.Find[settingsRow](ctx, q, "read sandbox settings",
		`SELECT `+settingsTable.Columns()+` FROM sandbox_settings WHERE org_id = ?`, orgID)
	if !found {
		return sandbox.DefaultSettings, err
	}
	return sandbox.Settings{Enabled: row.Enabled, Policy: row.Policy, OwnMeasurements: row.OwnMeasurements}, nil
}

func (tx *orgTx) SaveSettings(ctx context.Context, s sandbox.Settings) error {
	return settingsTable.Upsert(ctx, tx.Tx, settingsRow{OrgID: tx.orgID, Enabled: s.Enabled, Policy: s.Policy, OwnMeasurements: s.OwnMeasurements})
}
