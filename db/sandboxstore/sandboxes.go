package sandboxstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/db/purge"
	"autopilot/domain"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

type idRow struct {
	OrgID      string `db:"org_id"`
	SandboxID  string `db:"sandbox_id"`
	Provider   string `db:"provider"`
	SandboxSeq int64  `db:"sandbox_seq"`
	// PurgedBefore is the horizon when the sandbox arrived, or 0.
	PurgedBefore int64 `db:"purged_before"`
}

var idsTable = db.NewTable[idRow]("sandbox_ids")

func (tx *orgTx) Sandboxes(ctx context.Context, keys []sandbox.Key) (map[sandbox.Key]sandbox.Sandbox, error) {
	keyOf, err := tx.lookUp(ctx, keys)
	if err != nil {
		return nil, err
	}
	seqs := slices.Sorted(maps.Keys(keyOf))
	events, err := db.SelectIn[eventRow](ctx, tx, "read sandboxes' events", seqs, `
		SELECT sandbox_seq, ordinal, event_type, reporter, happened_at, details FROM sandbox_events
		WHERE org_id = ? AND sandbox_seq IN`, tx.orgID)
	if err != nil {
		return nil, err
	}
	runRows, err := db.SelectIn[storedRun](ctx, tx, "read sandboxes' runs", seqs,
		`SELECT `+runColumns+` FROM sandbox_runs r`+tx.IndexedBy("sandbox_runs_by_sandbox")+`WHERE org_id = ? AND sandbox_seq IN`, tx.orgID)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(events, func(a, b eventRow) int { return cmp.Compare(a.Ordinal, b.Ordinal) })
	runs, err := toRuns(runRows)
	slices.SortFunc(runs, func(a, b sandbox.Run) int { return cmp.Compare(a.Number, b.Number) })

	found := make(map[sandbox.Key]sandbox.Sandbox, len(keyOf))
	for _, row := range events {
		key := keyOf[row.SandboxSeq]
		s := found[key]
		s.Events = append(s.Events, row.event(key))
		found[key] = s
		tx.nextOrdinal[key] = row.Ordinal + 1
	}
	for _, run := range runs {
		s := found[run.Key]
		s.Runs = append(s.Runs, run)
		found[run.Key] = s
	}
	return found, err
}

type lastEventRow struct {
	SandboxSeq int64         `db:"sandbox_seq"`
	Ordinal    int           `db:"ordinal"`
	At         db.UnixMillis `db:"happened_at"`
}

func (tx *orgTx) Tails(ctx context.Context, keys []sandbox.Key) (map[sandbox.Key]sandbox.Tail, error) {
	keyOf, err := tx.lookUp(ctx, keys)
	if err != nil {
		return nil, err
	}
	seqs := slices.Sorted(maps.Keys(keyOf))
	events, err := db.SelectIn[lastEventRow](ctx, tx, "find sandboxes' latest events", distinctIDs(keys), `
		SELECT sandbox_seq,
			(SELECT MAX(ordinal) FROM sandbox_events e WHERE e.org_id = i.org_id AND e.sandbox_seq = i.sandbox_seq) AS ordinal,
			(SELECT MAX(happened_at) FROM sandbox_events e WHERE e.org_id = i.org_id AND e.sandbox_seq = i.sandbox_seq) AS happened_at
		FROM sandbox_ids i WHERE org_id = ? AND sandbox_id IN`, tx.orgID)
	if err != nil {
		return nil, err
	}
	lastEventAt := map[int64]time.Time{}
	for _, row := range events {
		lastEventAt[row.SandboxSeq] = row.At.Time()
		tx.nextOrdinal[keyOf[row.SandboxSeq]] = row.Ordinal + 1
	}

	bySandbox := tx.IndexedBy("sandbox_runs_by_sandbox")
	rows, err := db.SelectIn[storedRun](ctx, tx, "read sandboxes' last runs", seqs, `
		SELECT `+runColumns+` FROM sandbox_runs r`+bySandbox+`WHERE org_id = ? AND started_at = (
			SELECT MAX(started_at) FROM sandbox_runs`+bySandbox+`WHERE org_id = r.org_id AND sandbox_seq = r.sandbox_seq
		) AND sandbox_seq IN`, tx.orgID)
	if err != nil {
		return nil, err
	}
	runs, err := toRuns(rows)
	tails := map[sandbox.Key]sandbox.Tail{}
	for _, run := range runs {
		tails[run.Key] = sandbox.Tail{LastRun: run, LastEventAt: lastEventAt[tx.seqs[run.Key]]}
	}
	return tails, err
}

// lookUp finds the numbers of those of keys that have one. It goes by id alone, so the same id on another provider comes along, harmlessly.
func (tx *orgTx) lookUp(ctx context.Context, keys []sandbox.Key) (map[int64]sandbox.Key, error) {
	rows, err := db.SelectIn[idRow](ctx, tx, "look up sandboxes", distinctIDs(keys),
		`SELECT sandbox_id, provider, sandbox_seq FROM sandbox_ids WHERE org_id = ? AND sandbox_id IN`, tx.orgID)

	keyOf := make(map[int64]sandbox.Key, len(rows))
	for _, row := range rows {
		key := sandbox.Key{Provider: row.Provider, ID: row.SandboxID}
		keyOf[row.SandboxSeq] = key
		tx.seqs[key] = row.SandboxSeq
	}
	return keyOf, err
}

func distinctIDs(keys []sandbox.Key) []string {
	ids := domain.Map(keys, func(key sandbox.Key) string { return key.ID })
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (tx *orgTx) AddEvents(ctx context.Context, events []sandbox.Event) error {
	if len(events) == 0 {
		return nil
	}
	lastSeq, err := db.Get[int64](ctx, tx, "find the last sandbox number",
		`SELECT COALESCE(MAX(sandbox_seq), 0) FROM sandbox_events WHERE org_id = ?`, tx.orgID)
	if err != nil {
		return err
	}

	horizon, err := tx.Horizon(ctx)
	if err != nil {
		return err
	}

	var ids []idRow
	rows := make([]eventRow, len(events))
	for i, e := range events {
		if _, known := tx.seqs[e.Key]; !known {
			lastSeq++
			tx.seqs[e.Key] = lastSeq
			ids = append(ids, idRow{OrgID: tx.orgID, SandboxID: e.ID, Provider: e.Provider, SandboxSeq: lastSeq, PurgedBefore: millisOrZero(horizon.Time)})
		}
		rows[i] = newEventRow(tx.orgID, tx.seqs[e.Key], tx.nextOrdinal[e.Key], e)
		tx.nextOrdinal[e.Key]++
	}
	if err := idsTable.Insert(ctx, tx.Tx, ids...); err != nil {
		return err
	}
	return eventsTable.Insert(ctx, tx.Tx, rows...)
}

func (s *Store) HasSandboxes(ctx context.Context, orgID string) (bool, error) {
	first, err := purge.FirstAt(ctx, s.db, orgID, spend.Sandboxes, selectFirstStart)
	return !first.Time().IsZero(), err
}
