// Package pricestore keeps imported prices.
package pricestore

import (
	"context"

	"autopilot/db"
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

func (s *Store) Imports(ctx context.Context) (imports []pricing.Import, err error) {
	err = s.db.Select(ctx, &imports, `SELECT kind, name, entry, holds_until FROM price_imports ORDER BY kind, name`)
	return imports, err
}

func (s *Store) SaveImports(ctx context.Context, imports []pricing.Import) error {
	rows := make([][]any, len(imports))
	for n, i := range imports {
		rows[n] = []any{i.Kind, i.Name, i.Entry, i.HoldsUntil}
	}
	return s.db.Write(ctx, func(tx db.Tx) error {
		return tx.InsertRows(ctx, `INSERT INTO price_imports (kind, name, entry, holds_until)`,
			`ON CONFLICT (kind, name) DO UPDATE SET `+db.Replacing("entry, holds_until"), rows)
	})
}
