package sandboxstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/sandbox"
)

// SaveRuns is the only writer of runs, and moves the rollups and the tag index by exactly what it changes.
func (tx *orgTx) SaveRuns(ctx context.Context, changes []sandbox.RunChange) error {
	tx.savedRuns = append(tx.savedRuns, changes...)

	var rows []runRow
	deltas := newRollups()
	for _, change := range changes {
		if before := change.Before; before != nil {
			deltas.add(*before, -1)
		}
		if after := change.After; after != nil {
			deltas.add(*after, 1)
			rows = append(rows, newRunRow(tx.orgID, tx.seqs[after.Key], *after))
		} else if err := tx.deleteRun(ctx, *change.Before); err != nil {
			return err
		}
	}

	if err := runsTable.Upsert(ctx, tx.Tx, rows...); err != nil {
		return err
	}
	if err := tx.indexTags(ctx, changes); err != nil {
		return err
	}
	return deltas.save(ctx, tx.Tx, tx.orgID)
}

func (tx *orgTx) deleteRun(ctx context.Context, run sandbox.Run) error {
	return db.Exec(ctx, tx, "delete a run", `DELETE FROM sandbox_runs WHERE org_id = ? AND started_at = ? AND provider = ? AND sandbox_id = ?`,
		tx.orgID, run.StartedAt.UnixMilli(), run.Provider, run.ID)
}

func (tx *orgTx) RunsAfter(ctx context.Context, after sandbox.Cursor, onlyUnpriced bool, limit int) ([]sandbox.Run, error) {
	source := `sandbox_runs r WHERE`
	if onlyUnpriced {
		source = `sandbox_runs r` + tx.IndexedBy("sandbox_runs_in_doubt") + `WHERE ` + inDoubt + ` AND unpriced AND`
	}
	return tx.selectRuns(ctx, "list runs to reprice", source+` org_id = ? AND (started_at, provider, sandbox_id) > (?, ?, ?)
		ORDER BY started_at, provider, sandbox_id LIMIT ?`, tx.orgID, after.StartedAt.UnixMilli(), after.Provider, after.ID, limit)
}

func (tx *orgTx) RunsToFinalize(ctx context.Context, now time.Time, limit int) ([]sandbox.Run, error) {
	return tx.selectRuns(ctx, "list runs to finalize",
		`sandbox_runs r`+tx.IndexedBy("sandbox_runs_to_finalize")+`WHERE org_id = ? AND final_at <= ? ORDER BY final_at LIMIT ?`,
		tx.orgID, now.UnixMilli(), limit)
}

func (s *Store) OrgsToFinalize(ctx context.Context, now time.Time) ([]string, error) {
	return db.Select[string](ctx, s.db, "list organizations with runs to finalize",
		`SELECT DISTINCT org_id FROM sandbox_runs`+s.db.IndexedBy("sandbox_runs_to_finalize")+`WHERE final_at <= ?`, now.UnixMilli())
}

// selectRuns reads runs that may be saved again, and so notes their sandboxes' numbers.
func (tx *orgTx) selectRuns(ctx context.Context, op, from string, args ...any) ([]sandbox.Run, error) {
	rows, err := db.Select[storedRun](ctx, tx, op, `SELECT `+runColumns+` FROM `+from, args...)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		tx.seqs[sandbox.Key{Provider: row.Provider, ID: row.SandboxID}] = row.SandboxSeq
	}
	return toRuns(rows)
}
