// Package billstore keeps providers' bills.
package billstore

import "autopilot/db"

// Store is a bills.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over a database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}
