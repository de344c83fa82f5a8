// Package retentionstore keeps how long each organization keeps its records, and how far each purge has come.
// The products' own stores say what to delete.
package retentionstore

import (
	"context"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/db/queue"
	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/retention"
	"autopilot/domain/task"
)

// Store is a retention.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over a database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

type settingRow struct {
	OrgID string `db:"org_id"`
	Days  int    `db:"days"`
}

var settingTable = db.NewTable[settingRow]("retention_settings", "org_id")

func settingLock(orgID string) string {
	return "retention " + orgID
}

func readDays(ctx context.Context, q db.Querier, orgID string) (int, error) {
	days, _, err := db.Find[int](ctx, q, "read the days of retention", `SELECT days FROM retention_settings WHERE org_id = ?`, orgID)
	return days, err
}

func (s *Store) Policy(ctx context.Context, orgID string) (policy retention.Policy, err error) {
	zone, err := db.Get[string](ctx, s.db, "read an organization's zone", `SELECT time_zone FROM organizations WHERE id = ?`, orgID)
	if err != nil {
		return policy, err
	}
	policy.Zone = domain.StoredZone(zone)
	policy.Days, err = readDays(ctx, s.db, orgID)
	return policy, err
}

func (s *Store) SetDays(ctx context.Context, orgID string, days int, changesFrom func(before int) ([]audit.Change, error)) error {
	return s.db.WriteLocked(ctx, settingLock(orgID), func(tx db.Tx) error {
		before, err := readDays(ctx, tx, orgID)
		if err != nil {
			return err
		}
		changes, err := changesFrom(before)
		if err != nil {
			return err
		}
		if err := auditstore.Insert(ctx, tx, changes); err != nil {
			return err
		}

		// A hold was that of the old setting.
		if err := db.Exec(ctx, tx, "clear what held a purge back", `UPDATE retention_purges SET hold = 'null' WHERE org_id = ?`, orgID); err != nil {
			return err
		}
		if days == 0 {
			return db.Exec(ctx, tx, "turn retention off", `DELETE FROM retention_settings WHERE org_id = ?`, orgID)
		}
		if err := settingTable.Upsert(ctx, tx, settingRow{OrgID: orgID, Days: days}); err != nil {
			return err
		}
		return enqueuePurges(ctx, tx, orgID)
	})
}

func (s *Store) EnqueuePurges(ctx context.Context) error {
	orgIDs, err := db.Select[string](ctx, s.db, "list organizations with retention", `SELECT org_id FROM retention_settings`)
	if err != nil {
		return err
	}

	for _, orgID := range orgIDs {
		if err := s.db.Write(ctx, func(tx db.Tx) error { return enqueuePurges(ctx, tx, orgID) }); err != nil {
			return err
		}
	}
	return nil
}

func enqueuePurges(ctx context.Context, tx db.Tx, orgID string) error {
	for _, product := range retention.Products {
		if err := queue.Enqueue(ctx, tx, task.Task{Kind: retention.PurgeTask, OrgID: orgID, Key: string(product)}); err != nil {
			return err
		}
	}
	return nil
}
