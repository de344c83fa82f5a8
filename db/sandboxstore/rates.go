package sandboxstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

type rateRow struct {
	OrgID    string                `db:"org_id"`
	Provider string                `db:"provider"`
	Rate     db.JSON[sandbox.Rate] `db:"rate"`
}

var ratesTable = db.NewTable[rateRow]("sandbox_rates", "org_id", "provider")

func (s *Store) Rates(ctx context.Context, orgID string) ([]sandbox.Rate, error) {
	return readRates(ctx, s.db.Priority(), orgID)
}

func (tx *orgTx) Rates(ctx context.Context) ([]sandbox.Rate, error) {
	return readRates(ctx, tx, tx.orgID)
}

func readRates(ctx context.Context, q db.Querier, orgID string) ([]sandbox.Rate, error) {
	rows, err := db.Select[rateRow](ctx, q, "list rates", `SELECT rate FROM sandbox_rates WHERE org_id = ? ORDER BY provider`, orgID)
	return domain.Map(rows, func(row rateRow) sandbox.Rate { return row.Rate.V }), err
}

func (tx *orgTx) SaveRate(ctx context.Context, rate sandbox.Rate) error {
	return ratesTable.Upsert(ctx, tx.Tx, rateRow{OrgID: tx.orgID, Provider: rate.Provider, Rate: db.AsJSON(rate)})
}

func (tx *orgTx) DeleteRate(ctx context.Context, provider string) error {
	return db.Exec(ctx, tx, "delete a rate", `DELETE FROM sandbox_rates WHERE org_id = ? AND provider = ?`, tx.orgID, provider)
}
