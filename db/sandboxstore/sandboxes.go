package sandboxstore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/sandbox"
)

func (tx *orgTx) Sandboxes(ctx context.Context, keys []sandbox.Key) (map[sandbox.Key]sandbox.Sandbox, error) {
	rows, err := db.SelectIn[sandboxRow](ctx, tx, "read sandboxes", distinctIDs(keys),
		selectSandboxes+"FROM sandboxes s"+tx.IndexedBy("sandboxes_by_id")+"WHERE org_id = ? AND sandbox_id IN", tx.orgID)
	found := make(map[sandbox.Key]sandbox.Sandbox, len(rows))
	for _, s := range domain.Map(rows, tx.remember) {
		found[s.Key] = s
	}
	return found, err
}

func (tx *orgTx) SandboxesAfter(ctx context.Context, after sandbox.Cursor, limit int) ([]sandbox.Sandbox, error) {
	rows, err := db.Select[sandboxRow](ctx, tx, "list sandboxes to reprice", selectSandboxes+`FROM sandboxes s
		WHERE org_id = ? AND (started_at, provider, sandbox_id) > (?, ?, ?) ORDER BY started_at, provider, sandbox_id LIMIT ?`,
		tx.orgID, after.StartedAt.UnixMilli(), after.Provider, after.ID, limit)
	return domain.Map(rows, tx.remember), err
}

// remember notes a row as it is stored, so that SaveSandboxes can take it out of the rollups.
func (tx *orgTx) remember(row sandboxRow) sandbox.Sandbox {
	r := row.record()
	tx.stored[r.Key] = r
	return r.Sandbox
}

// SaveSandboxes is the only writer of sandboxes, and moves the sums by exactly what it changes.
func (tx *orgTx) SaveSandboxes(ctx context.Context, sandboxes []sandbox.Sandbox) error {
	changed := make(map[sandbox.Key]*record, len(sandboxes))
	var added []*record
	for _, s := range sandboxes {
		before, known := tx.stored[s.Key]
		changed[s.Key] = (&record{Sandbox: s, unique: before.unique})
		if !known {
			added = append(added, changed[s.Key])
		}
	}
	if err := tx.indexTags(ctx, added, changed); err != nil {
		return err
	}

	sums := newRollups()
	rows := make([]sandboxRow, 0, len(changed))
	for key, after := range changed {
		if before, known := tx.stored[key]; known {
			sums.add(before, before.FinalTotals().Neg())
		}
		sums.add(*after, after.FinalTotals())
		tx.stored[key] = *after
		rows = append(rows, newSandboxRow(tx.orgID, *after))
	}
	if err := sandboxesTable.Upsert(ctx, tx.Tx, rows...); err != nil {
		return err
	}
	return sums.save(ctx, tx.Tx, tx.orgID)
}

type earlyStopRow struct {
	OrgID     string        `db:"org_id"`
	SandboxID string        `db:"sandbox_id"`
	Provider  string        `db:"provider"`
	StoppedAt db.UnixMillis `db:"stopped_at"`
}

var earlyStopsTable = db.NewTable[earlyStopRow]("sandbox_early_stops")

func (tx *orgTx) EarlyStops(ctx context.Context, keys []sandbox.Key) (map[sandbox.Key]time.Time, error) {
	rows, err := db.SelectIn[earlyStopRow](ctx, tx, "read early stops", distinctIDs(keys),
		`SELECT provider, sandbox_id, stopped_at FROM sandbox_early_stops WHERE org_id = ? AND sandbox_id IN`, tx.orgID)
	stops := map[sandbox.Key]time.Time{}
	for _, row := range rows {
		stops[sandbox.Key{Provider: row.Provider, ID: row.SandboxID}] = row.StoppedAt.Time()
	}
	return stops, err
}

func (tx *orgTx) SaveEarlyStops(ctx context.Context, added map[sandbox.Key]time.Time, removed []sandbox.Key) error {
	for _, key := range removed {
		err := db.Exec(ctx, tx, "delete an early stop",
			`DELETE FROM sandbox_early_stops WHERE org_id = ? AND sandbox_id = ? AND provider = ?`, tx.orgID, key.ID, key.Provider)
		if err != nil {
			return err
		}
	}
	var rows []earlyStopRow
	for key, at := range added {
		rows = append(rows, earlyStopRow{OrgID: tx.orgID, SandboxID: key.ID, Provider: key.Provider, StoppedAt: db.UnixMillis(at)})
	}
	return earlyStopsTable.Insert(ctx, tx.Tx, rows...)
}

// distinctIDs is for looking keys up by id alone. That an id's other providers come along does no harm.
func distinctIDs(keys []sandbox.Key) []string {
	ids := make([]string, len(keys))
	for i, key := range keys {
		ids[i] = key.ID
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
