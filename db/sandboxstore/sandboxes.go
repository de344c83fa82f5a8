package sandboxstore

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"autopilot/domain/sandbox"
)

func (l *ledger) Sandboxes(ctx context.Context, keys []sandbox.Key) (map[sandbox.Key]sandbox.Sandbox, error) {
	found := make(map[sandbox.Key]sandbox.Sandbox, len(keys))
	err := l.tx.EachIn(ctx, eachRecord(func(r record) error {
		l.stored[r.Key] = r
		found[r.Key] = r.Sandbox
		return nil
	}), distinctIDs(keys), selectRecords+"FROM sandboxes s"+l.tx.IndexedBy("sandboxes_by_id")+"WHERE org_id = ? AND sandbox_id IN", l.orgID)
	return found, err
}

func (l *ledger) SandboxesAfter(ctx context.Context, after sandbox.Place, limit int) (found []sandbox.Sandbox, err error) {
	err = l.tx.Each(ctx, eachRecord(func(r record) error {
		l.stored[r.Key] = r
		found = append(found, r.Sandbox)
		return nil
	}), selectRecords+`FROM sandboxes s WHERE org_id = ? AND (started_at, provider, sandbox_id) > (?, ?, ?)
		ORDER BY started_at, provider, sandbox_id LIMIT ?`, l.orgID, after.StartedAt.UnixMilli(), after.Provider, after.ID, limit)
	return found, err
}

// SaveSandboxes is the only writer of sandboxes, and moves the sums by exactly what it changes.
func (l *ledger) SaveSandboxes(ctx context.Context, sandboxes []sandbox.Sandbox) error {
	changed := make(map[sandbox.Key]*record, len(sandboxes))
	var added []*record
	for _, s := range sandboxes {
		before, known := l.stored[s.Key]
		changed[s.Key] = (&record{Sandbox: s, lone: before.lone})
		if !known {
			added = append(added, changed[s.Key])
		}
	}
	if err := l.indexTags(ctx, added, changed); err != nil {
		return err
	}

	sums := newSums()
	rows := make([][]any, 0, len(changed))
	for key, after := range changed {
		if before, known := l.stored[key]; known {
			sums.add(before, before.FinalTotals().Negated())
		}
		sums.add(*after, after.FinalTotals())
		l.stored[key] = *after
		rows = append(rows, after.values(l.orgID))
	}
	if err := l.tx.InsertRows(ctx, insertRecords, replaceRecords, rows); err != nil {
		return err
	}
	return sums.save(ctx, l.tx, l.orgID)
}

func (l *ledger) EarlyStops(ctx context.Context, keys []sandbox.Key) (map[sandbox.Key]time.Time, error) {
	stops := map[sandbox.Key]time.Time{}
	err := l.tx.EachIn(ctx, func(rows *sqlx.Rows) error {
		var key sandbox.Key
		var at int64
		err := rows.Scan(&key.Provider, &key.ID, &at)
		stops[key] = time.UnixMilli(at).UTC()
		return err
	}, distinctIDs(keys), `SELECT provider, sandbox_id, stopped_at FROM sandbox_early_stops WHERE org_id = ? AND sandbox_id IN`, l.orgID)
	return stops, err
}

func (l *ledger) SaveEarlyStops(ctx context.Context, added map[sandbox.Key]time.Time, removed []sandbox.Key) error {
	for _, key := range removed {
		if _, err := l.tx.Exec(ctx, `DELETE FROM sandbox_early_stops WHERE org_id = ? AND sandbox_id = ? AND provider = ?`, l.orgID, key.ID, key.Provider); err != nil {
			return err
		}
	}
	var rows [][]any
	for key, at := range added {
		rows = append(rows, []any{l.orgID, key.ID, key.Provider, at.UnixMilli()})
	}
	return l.tx.InsertRows(ctx, `INSERT INTO sandbox_early_stops (org_id, sandbox_id, provider, stopped_at)`, "", rows)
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
