// Package configstore puts the stores of all settings on one transaction. It has no table of its own.
package configstore

import (
	"context"

	"autopilot/db"
	"autopilot/db/budgetstore"
	"autopilot/db/cistore"
	"autopilot/db/sandboxstore"
	"autopilot/domain/ci/settings"
	"autopilot/domain/config"
)

// Store is a config.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

func (s *Store) View(ctx context.Context, read func(config.Stores) error) error {
	return s.db.Read(ctx, func(tx db.Tx) error { return read(storesOn(tx)) })
}

func (s *Store) Update(ctx context.Context, orgID string, change func(config.Stores) error) error {
	// Budgets share the lock of sandboxes. The inner Update takes that of CI, so that both are held before anything is read.
	return s.db.WriteLocked(ctx, sandboxstore.Lock(orgID), func(tx db.Tx) error {
		stores := storesOn(tx)
		return stores.CI.Update(ctx, orgID, func(settings.Tx) error { return change(stores) })
	})
}

func storesOn(tx db.Tx) config.Stores {
	database := tx.AsDB()
	ci := cistore.New(database)
	return config.Stores{Sandboxes: sandboxstore.New(database), Runners: ci.Runners, CI: ci.Settings, Budgets: budgetstore.New(database)}
}
