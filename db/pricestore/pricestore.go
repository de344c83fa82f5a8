// Package pricestore keeps imported prices.
package pricestore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/pricing"
)

// Store is a pricing.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

type importRow struct {
	Kind       pricing.Kind `db:"kind"`
	Name       string       `db:"name"`
	Entry      string       `db:"entry"`
	HoldsUntil string       `db:"holds_until"`
}

var importsTable = db.NewTable[importRow]("price_imports", "kind", "name")

func (s *Store) Imports(ctx context.Context) ([]pricing.Import, error) {
	// CI routing waits for this whenever its copy of the book is stale.
	rows, err := db.Select[importRow](ctx, s.db.Priority(), "list price imports",
		`SELECT `+importsTable.Columns()+` FROM price_imports ORDER BY kind, name`)
	return domain.Map(rows, func(row importRow) pricing.Import { return pricing.Import(row) }), err
}

func (s *Store) SaveImports(ctx context.Context, imports []pricing.Import, changes []audit.Change) error {
	rows := domain.Map(imports, func(entry pricing.Import) importRow { return importRow(entry) })
	return s.db.Write(ctx, func(tx db.Tx) error {
		if err := importsTable.Upsert(ctx, tx, rows...); err != nil {
			return err
		}
		return auditstore.InsertEverywhere(ctx, tx, changes)
	})
}

func (s *Store) Silence() time.Duration {
	return s.db.Silence()
}
