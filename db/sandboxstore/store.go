// Package sandboxstore keeps sandboxes, and the sums that let reports do without scanning them.
// docs/architecture.md explains the sums, and lone and shared tags.
package sandboxstore

import (
	"context"

	"golang.org/x/sync/semaphore"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain/audit"
	"autopilot/domain/sandbox"
)

// longReads is how many reports run at once. It leaves connections free for keys and routing.
const longReads = 3

// Store is a sandbox.Store.
type Store struct {
	db      *db.DB
	reports *semaphore.Weighted
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database, reports: semaphore.NewWeighted(longReads)}
}

// ledger is a sandbox.Ledger.
type ledger struct {
	tx     db.Tx
	orgID  string
	stored map[sandbox.Key]record // every sandbox read so far, as the sums count it
}

func (s *Store) Update(ctx context.Context, orgID string, change func(sandbox.Ledger) error) error {
	return s.db.WriteLocked(ctx, "sandboxes "+orgID, func(tx db.Tx) error {
		return change(&ledger{tx: tx, orgID: orgID, stored: map[sandbox.Key]record{}})
	})
}

func (s *Store) Settings(ctx context.Context, orgID string) (sandbox.Settings, error) {
	return readSettings(ctx, s.db.Conn, orgID)
}

func (l *ledger) Settings(ctx context.Context) (sandbox.Settings, error) {
	return readSettings(ctx, l.tx.Conn, l.orgID)
}

func readSettings(ctx context.Context, q db.Conn, orgID string) (sandbox.Settings, error) {
	settings := sandbox.DefaultSettings
	_, err := q.Find(ctx, &settings, `SELECT enabled, policy, own_measurements FROM sandbox_settings WHERE org_id = ?`, orgID)
	return settings, err
}

func (l *ledger) SaveSettings(ctx context.Context, s sandbox.Settings) error {
	_, err := l.tx.Exec(ctx, `
		INSERT INTO sandbox_settings (org_id, enabled, policy, own_measurements) VALUES (?, ?, ?, ?)
		ON CONFLICT (org_id) DO UPDATE SET `+db.Replacing("enabled, policy, own_measurements"), l.orgID, s.Enabled, s.Policy, s.OwnMeasurements)
	return err
}

func (l *ledger) Audit(ctx context.Context, changes []audit.Change) error {
	return auditstore.Insert(ctx, l.tx, changes)
}
