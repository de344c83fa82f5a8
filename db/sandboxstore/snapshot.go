package sandboxstore

import (
	"context"
	"iter"
	"time"

	"autopilot/db"
	"autopilot/db/purge"
	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// snapshot is a sandbox.Snapshot.
type snapshot struct {
	tx      db.Tx
	orgID   string
	live    *liveRuns
	horizon *horizonOnce
}

func (s *Store) Snapshot(ctx context.Context, orgID string, read func(sandbox.Snapshot) error) error {
	return s.db.ReadReport(ctx, func(tx db.Tx) error { return read(newSnapshot(tx, orgID)) })
}

func (s *Store) UrgentSnapshot(ctx context.Context, orgID string, read func(sandbox.Snapshot) error) error {
	return s.db.Read(ctx, func(tx db.Tx) error { return read(newSnapshot(tx, orgID)) })
}

func newSnapshot(tx db.Tx, orgID string) snapshot {
	return snapshot{tx: tx, orgID: orgID, live: &liveRuns{}, horizon: &horizonOnce{}}
}

func (s snapshot) Report(query sandbox.ReportQuery) sandbox.ReportReader {
	query.OrgID = s.orgID
	return newReport(s.tx, query, s.live, s.horizon)
}

func (s snapshot) Horizon(ctx context.Context) (domain.Horizon, error) {
	return s.horizon.read(ctx, s.tx, s.orgID)
}

func (s snapshot) OpenRuns(ctx context.Context) (iter.Seq[sandbox.Run], error) {
	return s.live.open(ctx, s.tx, s.orgID)
}

func (s snapshot) FirstStart(ctx context.Context) (time.Time, error) {
	first, err := purge.FirstAt(ctx, s.tx, s.orgID, spend.Sandboxes, selectFirstStart)
	return first.Time(), err
}

func (s snapshot) LogEnd(ctx context.Context) (end sandbox.LogEntry, err error) {
	err = db.Each(ctx, s.tx, "list the reservations that were met", func(row logRow) error {
		end.Position = max(end.Position, row.Position)
		end.ReservationsMet = append(end.ReservationsMet, row.ReservationsMet.V...)
		return nil
	}, `SELECT log_position, reservations_met FROM sandbox_run_log WHERE org_id = ?`, s.orgID)
	return end, err
}
