package db

import (
	"context"
	"fmt"
)

// OpenAt is Open with the schema of an earlier release.
func OpenAt(ctx context.Context, target string, version int64) (*DB, error) {
	d, err := connect(target)
	if err != nil {
		return nil, err
	}
	provider, err := migrationProvider(d.dialect, d.writers.DB)
	if err != nil {
		return nil, err
	}
	_, err = provider.UpTo(ctx, version)
	return d, err
}

// SecretColumns is what a change of key encrypts again.
var SecretColumns = secretColumns

// LimitLog makes SQLite's log start again at a size that a test soon reaches.
func (d *DB) LimitLog(ctx context.Context, bytes int64) error {
	d.log.limit = bytes
	_, err := d.writers.ExecContext(ctx, fmt.Sprint(`PRAGMA journal_size_limit = `, bytes))
	return err
}
