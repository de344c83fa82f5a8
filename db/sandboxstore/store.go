// Package sandboxstore keeps sandboxes' events and runs, and the rollups that spare most reports from scanning them.
// docs/architecture.md explains the rollups.
package sandboxstore

import (
	"context"

	"golang.org/x/sync/semaphore"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/db/queue"
	"autopilot/domain/audit"
	"autopilot/domain/sandbox"
	"autopilot/domain/task"
)

// These leave some of the read connections free for keys and routing. A page of history may scan its whole period, for a filter
// that matches little.
const (
	concurrentReports   = 3
	concurrentHistories = 3
)

// Store is a sandbox.Store.
type Store struct {
	db        *db.DB
	reports   *semaphore.Weighted
	histories *semaphore.Weighted
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database, reports: semaphore.NewWeighted(concurrentReports), histories: semaphore.NewWeighted(concurrentHistories)}
}

// orgTx is a sandbox.Tx.
type orgTx struct {
	db.Tx
	orgID string

	// These remember what the transaction has read of each sandbox, for when it writes.
	seqs        map[sandbox.Key]int64
	nextOrdinal map[sandbox.Key]int
	horizon     horizonOnce

	// These are for the run log.
	savedRuns       []sandbox.RunChange
	reservationsMet []string
}

func newOrgTx(tx db.Tx, orgID string) *orgTx {
	return &orgTx{Tx: tx, orgID: orgID, seqs: map[sandbox.Key]int64{}, nextOrdinal: map[sandbox.Key]int{}}
}

// Lock names the lock that every change to an organization's sandboxes takes.
func Lock(orgID string) string {
	return "sandboxes " + orgID
}

func (s *Store) Update(ctx context.Context, orgID string, change func(sandbox.Tx) error) error {
	return s.db.WriteLocked(ctx, Lock(orgID), func(tx db.Tx) error {
		org := newOrgTx(tx, orgID)
		if err := change(org); err != nil {
			return err
		}
		return org.appendToLog(ctx)
	})
}

func (s *Store) HasUrgentWriters() bool {
	return s.db.HasUrgentWriters()
}

func (tx *orgTx) Audit(ctx context.Context, changes []audit.Change) error {
	return auditstore.Insert(ctx, tx.Tx, changes)
}

func (tx *orgTx) Enqueue(ctx context.Context, kind task.Kind, key string) error {
	return queue.Enqueue(ctx, tx.Tx, task.Task{Kind: kind, OrgID: tx.orgID, Key: key})
}
