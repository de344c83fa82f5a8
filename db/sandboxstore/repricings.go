package sandboxstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

type repricingRow struct {
	OrgID           string                  `db:"org_id"`
	Provider        string                  `db:"provider"`
	Prices          db.JSON[pricing.Tariff] `db:"prices"`
	DiscountPercent float64                 `db:"discount_percent"`
	Scope           sandbox.RepriceScope    `db:"scope"`
	Since           int64                   `db:"since_at"`
	Until           int64                   `db:"until_at"`
	ReachedAt       int64                   `db:"reached_at"`
	ReachedProvider string                  `db:"reached_provider"`
	ReachedID       string                  `db:"reached_id"`
}

var (
	repricingsTable  = db.NewTable[repricingRow]("sandbox_repricings", "org_id", "provider")
	selectRepricings = `SELECT ` + repricingsTable.Columns() + ` FROM sandbox_repricings WHERE org_id = ? `
)

func (row repricingRow) repricing() sandbox.Repricing {
	tariff := row.Prices.V
	tariff.DiscountPercent = row.DiscountPercent
	return sandbox.Repricing{
		Provider: row.Provider,
		Tariff:   tariff,
		Scope:    row.Scope,
		Since:    time.UnixMilli(row.Since),
		Until:    time.UnixMilli(row.Until),
		Reached:  sandbox.Cursor{StartedAt: time.UnixMilli(row.ReachedAt), Key: sandbox.Key{Provider: row.ReachedProvider, ID: row.ReachedID}},
	}
}

func (s *Store) Repricings(ctx context.Context, orgID string) ([]sandbox.Repricing, error) {
	rows, err := db.Select[repricingRow](ctx, s.db, "list repricings", selectRepricings+`ORDER BY provider`, orgID)
	return domain.Map(rows, repricingRow.repricing), err
}

func (tx *orgTx) Repricing(ctx context.Context, provider string) (*sandbox.Repricing, error) {
	row, found, err := db.Find[repricingRow](ctx, tx, "read a repricing", selectRepricings+`AND provider = ?`, tx.orgID, provider)
	if !found {
		return nil, err
	}
	return new(row.repricing()), nil
}

func (tx *orgTx) SaveRepricing(ctx context.Context, r sandbox.Repricing) error {
	return repricingsTable.Upsert(ctx, tx.Tx, repricingRow{
		OrgID:           tx.orgID,
		Provider:        r.Provider,
		Prices:          db.AsJSON(r.Tariff),
		DiscountPercent: r.Tariff.DiscountPercent,
		Scope:           r.Scope,
		Since:           domain.CeilMillis(r.Since),
		Until:           domain.CeilMillis(r.Until),
		ReachedAt:       domain.CeilMillis(r.Reached.StartedAt),
		ReachedProvider: r.Reached.Provider,
		ReachedID:       r.Reached.ID,
	})
}

func (tx *orgTx) DeleteRepricing(ctx context.Context, provider string) error {
	return db.Exec(ctx, tx, "delete a repricing", `DELETE FROM sandbox_repricings WHERE org_id = ? AND provider = ?`, tx.orgID, provider)
}
