package sandboxstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

// snapshot is a sandbox.Snapshot.
type snapshot struct {
	tx    db.Tx
	orgID string
}

func (s *Store) Snapshot(ctx context.Context, orgID string, read func(sandbox.Snapshot) error) error {
	if err := s.snapshots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.snapshots.Release(1)
	return s.db.Read(ctx, func(tx db.Tx) error { return read(snapshot{tx: tx, orgID: orgID}) })
}

func (s snapshot) Report(query sandbox.ReportQuery) sandbox.ReportReader {
	query.OrgID = s.orgID
	return &report{runQuery: runQuery{Querier: s.tx, ReportQuery: query}}
}

func (s snapshot) OpenRuns(ctx context.Context) (runs []sandbox.Run, err error) {
	err = db.Each(ctx, s.tx, "list open runs", func(row storedRun) error {
		run, err := row.run()
		runs = append(runs, run)
		return err
	}, `SELECT `+runColumns+` FROM sandbox_runs r`+s.tx.IndexedBy("sandbox_runs_to_finalize")+`
		WHERE org_id = ? AND final_at IS NOT NULL AND state <> 'voided'`, s.orgID)
	return runs, err
}

func (s snapshot) FirstStart(ctx context.Context) (time.Time, error) {
	first, err := db.Get[db.UnixMillis](ctx, s.tx, "find the first run", `SELECT MIN(started_at) FROM sandbox_runs WHERE org_id = ?`, s.orgID)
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
