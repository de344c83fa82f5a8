// Package cistore keeps CI settings, decisions and jobs. It also keeps rollups and histories of the jobs, so that
// routing and reports need not scan them.
package cistore

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain/audit"
	"autopilot/domain/ci"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

// concurrentReports is low to leave routing a core, which it otherwise waits for after each statement.
const concurrentReports = 2

// New returns the store of each CI service, all over one database.
func New(database *db.DB) ci.Stores {
	shared := store{db: database, decisions: newDecisionCache(), reports: semaphore.NewWeighted(concurrentReports)}
	return ci.Stores{
		Runners:       runnerStore{store: shared},
		Settings:      settingsStore{store: shared},
		Routing:       routingStore{store: shared, urgentReads: semaphore.NewWeighted(urgentReads), urgentWrites: &sync.Map{}},
		Reports:       reportStore{store: shared},
		Opportunities: opportunityStore{store: shared},
		Rescue:        rescueStore{store: shared},
		Rollout:       rolloutStore{store: shared},
		Connection:    connectionStore{store: shared},
	}
}

// UnqueuedReports is the store of reports for a caller that limits its own reads, and that creates may be waiting on.
func UnqueuedReports(database *db.DB) reports.Store {
	return reportStore{store: store{db: database, decisions: newDecisionCache()}}
}

// orgTx is a transaction on one organization's rows. It implements the Reader and the Tx of every CI service.
type orgTx struct {
	tx        db.Tx
	orgID     string
	decisions *decisionCache
}

func (o orgTx) Audit(ctx context.Context, changes []audit.Change) error {
	return auditstore.Insert(ctx, o.tx, changes)
}

type store struct {
	db        *db.DB
	decisions *decisionCache
	reports   *semaphore.Weighted // nil in UnqueuedReports
}

func (s store) in(tx db.Tx, orgID string) orgTx {
	return orgTx{tx: tx, orgID: orgID, decisions: s.decisions}
}

func (s store) view(ctx context.Context, orgID string, read func(orgTx) error) error {
	return s.db.Read(ctx, func(tx db.Tx) error { return read(s.in(tx, orgID)) })
}

// report is view for what may read every job of a period. read must not start another.
func (s store) report(ctx context.Context, orgID string, read func(orgTx) error) error {
	if s.reports == nil {
		return s.view(ctx, orgID, read)
	}
	if err := s.reports.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.reports.Release(1)
	return s.db.ReadReport(ctx, func(tx db.Tx) error { return read(s.in(tx, orgID)) })
}

func lock(orgID string) string {
	return "ci " + orgID
}

// update takes the same lock for every service, so that an organization's CI writes happen one at a time.
func (s store) update(ctx context.Context, orgID string, change func(orgTx) error) error {
	return s.db.WriteLocked(ctx, lock(orgID), func(tx db.Tx) error { return change(s.in(tx, orgID)) })
}

// These stores differ only in the interface through which a service sees an orgTx.
type (
	runnerStore   struct{ store }
	settingsStore struct{ store }
	reportStore   struct{ store }
)

func (s runnerStore) View(ctx context.Context, orgID string, read func(runners.Reader) error) error {
	return s.view(ctx, orgID, func(o orgTx) error { return read(o) })
}

func (s runnerStore) Update(ctx context.Context, orgID string, change func(runners.Tx) error) error {
	return s.update(ctx, orgID, func(o orgTx) error { return change(o) })
}

func (s settingsStore) View(ctx context.Context, orgID string, read func(settings.Reader) error) error {
	return s.view(ctx, orgID, func(o orgTx) error { return read(o) })
}

func (s settingsStore) Update(ctx context.Context, orgID string, change func(settings.Tx) error) error {
	return s.update(ctx, orgID, func(o orgTx) error { return change(o) })
}

func (s reportStore) View(ctx context.Context, orgID string, read func(reports.Reader) error) error {
	return s.report(ctx, orgID, func(o orgTx) error { return read(o) })
}
