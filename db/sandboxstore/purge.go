package sandboxstore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/db/purge"
	"autopilot/domain/retention"
	"autopilot/domain/spend"
)

const (
	// runsPerStep is low because each run has rows in several indexes that are in no order of time.
	runsPerStep = 100
	rowsPerStep = 1000
	// segmentsPerStep is low because one can hold a megabyte.
	segmentsPerStep = 20
)

// Purger deletes an organization's old sandboxes. Their sums by facets stay in sandbox_rollups.
type Purger struct {
	OrgID string
}

// Lock names the lock that each step must hold.
func (p Purger) Lock() string {
	return Lock(p.OrgID)
}

// Survey describes what is stored from one time up to another.
func (p Purger) Survey(ctx context.Context, tx db.Tx, span db.Span) (survey retention.Survey, err error) {
	first, err := purge.FirstAt(ctx, tx, p.OrgID, spend.Sandboxes, selectFirstStart)
	if err != nil {
		return survey, err
	}
	survey.FirstAt = first.Time()

	survey.HasRecords, err = db.Get[bool](ctx, tx, "check for old sandboxes", `
		SELECT EXISTS (SELECT 1 FROM sandbox_runs WHERE org_id = ? AND started_at < ?)
			OR EXISTS (SELECT 1 FROM sandbox_failures WHERE org_id = ? AND failed_at < ?)
			OR COALESCE((SELECT happened_at FROM sandbox_events WHERE org_id = ? ORDER BY sandbox_seq, ordinal LIMIT 1) < ?, FALSE)`,
		p.OrgID, span.To, p.OrgID, span.To, p.OrgID, span.To)
	if err != nil {
		return survey, err
	}
	survey.Repricing, err = db.Get[bool](ctx, tx, "check for a repricing of old sandboxes",
		`SELECT EXISTS (SELECT 1 FROM sandbox_repricings WHERE org_id = ? AND reached_at < ?)`, p.OrgID, span.To)
	if err != nil {
		return survey, err
	}

	for _, part := range span.Cover(facetWidths...) {
		sums, err := db.Get[sumsRow](ctx, tx, "sum old runs", `SELECT `+sumsOf("cost")+` FROM sandbox_rollups
			WHERE org_id = ? AND width_ms = ? AND starts_at >= ? AND starts_at < ? AND state <> 'voided'`, p.OrgID, part.Width, part.From, part.To)
		if err != nil {
			return survey, err
		}
		survey.Cost += sums.Cost
	}
	return survey, nil
}

// Count returns about how many sandboxes a purge up to a time would delete.
func (p Purger) Count(ctx context.Context, q db.Querier, before time.Time) (int64, error) {
	return db.Get[int64](ctx, q, "count old sandboxes", `
		SELECT COUNT(*) FROM sandbox_runs WHERE org_id = ? AND started_at < ? AND ended_at < ? AND run_number = 1 AND state <> 'running'`,
		p.OrgID, before.UnixMilli(), before.UnixMilli())
}

// Unfinished counts the runs from before a time that never ended, and so keep their sandboxes from being purged.
func (p Purger) Unfinished(ctx context.Context, q db.Querier, before time.Time) (int64, error) {
	return db.Get[int64](ctx, q, "count old unfinished runs", `SELECT COUNT(*) FROM sandbox_runs`+q.IndexedBy("sandbox_runs_in_doubt")+`
		WHERE org_id = ? AND `+inDoubt+` AND started_at < ? AND state = 'running'`, p.OrgID, before.UnixMilli())
}

// Walks returns all that a purge up to a time does, in order.
func (p Purger) Walks(before, _ time.Time) []purge.Walk {
	// A bucket stays if any of it is kept.
	wholeDays := time.UnixMilli(db.FloorTo(before.UnixMilli(), day))
	wholeWeeks := time.UnixMilli(db.FloorTo(before.UnixMilli(), week))

	return []purge.Walk{
		{
			Table: "sandbox_runs", Key: []string{"started_at", "provider", "sandbox_id"}, Before: before, Rows: runsPerStep,
			Purge: func(ctx context.Context, rows purge.Rows) (int64, error) { return p.purgeSandboxes(ctx, rows, before) },
		},
		{
			Table: "sandbox_ids", Key: []string{"sandbox_id"}, Rows: rowsPerStep,
			Purge: func(ctx context.Context, rows purge.Rows) (int64, error) { return 0, p.purgeStrays(ctx, rows, before) },
		},
		{Table: "sandbox_failures", Key: []string{"failed_at", "provider", "decision_id"}, Before: before, Rows: rowsPerStep, Purge: purge.All},
		{Table: "sandbox_tag_keys", Key: []string{"starts_at", "tag_key"}, Before: wholeDays, Rows: rowsPerStep, Purge: purge.All},
		{Table: "sandbox_weekly_peaks", Key: []string{"starts_at", "tag_key"}, Before: wholeWeeks, Rows: rowsPerStep, Purge: purge.All},
		{
			Table: "sandbox_segments", Index: "sandbox_segments_by_age", Key: []string{"ends_at", "series", "segment"},
			Only: "ends_at IS NOT NULL", Before: before.Add(time.Millisecond), Rows: segmentsPerStep, Purge: purge.All,
		},
	}
}

// purgeSandboxes deletes the sandboxes of some runs, each whole or not at all, since its runs are derived from all of its events.
// A void or a restore is dated when the admin made it, which says nothing of the sandbox's age.
func (p Purger) purgeSandboxes(ctx context.Context, runs purge.Rows, before time.Time) (int64, error) {
	tx := runs.Tx
	ids, err := db.Select[idRow](ctx, tx, "list sandboxes to purge", `
		SELECT sandbox_id, provider, sandbox_seq FROM (SELECT DISTINCT org_id, sandbox_id, provider, sandbox_seq FROM `+runs.From+`) AS s
		WHERE (
			SELECT COUNT(*) FROM sandbox_runs r`+tx.IndexedBy("sandbox_runs_by_sandbox")+`
			WHERE r.org_id = s.org_id AND r.sandbox_seq = s.sandbox_seq AND (r.state = 'running' OR r.ended_at >= ?)
		) = 0 AND (
			SELECT MAX(happened_at) FROM sandbox_events e
			WHERE e.org_id = s.org_id AND e.sandbox_seq = s.sandbox_seq AND e.event_type NOT IN ('voided', 'restored')
		) < ?`, slices.Concat(runs.Args, []any{before.UnixMilli(), before.UnixMilli()})...)
	if err != nil || len(ids) == 0 {
		return 0, err
	}

	theirs := p.numbered(ids)
	theirRuns := "sandbox_runs AS r" + tx.IndexedBy("sandbox_runs_by_sandbox")
	if err := p.rollUpLive(ctx, tx, sql(theirRuns).plus(theirs)); err != nil {
		return 0, err
	}

	if err := execAll(ctx, tx, deleteTagsOf(tx, theirRuns, theirs), sql("DELETE FROM "+theirRuns).plus(theirs)); err != nil {
		return 0, err
	}
	return int64(len(ids)), p.forget(ctx, tx, ids)
}

// deleteTagsOf returns the statement that takes some runs out of the tag index.
func deleteTagsOf(tx db.Tx, runs string, where fragment) fragment {
	if tx.Dialect() == db.Postgres {
		// It takes each run to have a hundred tags, and for a join would read the whole index.
		return sql(`DELETE FROM sandbox_run_tags WHERE ctid = ANY (ARRAY(
			SELECT (SELECT t.ctid FROM sandbox_run_tags t WHERE t.tag_key = j.key AND t.tag_value = j.value AND ` + sameRun + `)
			FROM ` + runs + ` CROSS JOIN LATERAL json_each_text(r.tags::json) j`).plus(where).then("))")
	}
	return sql(`DELETE FROM sandbox_run_tags WHERE (org_id, tag_key, tag_value, started_at, provider, sandbox_id) IN (
		SELECT r.org_id, CAST(j.key AS TEXT), CAST(j.value AS TEXT), r.started_at, r.provider, r.sandbox_id
		FROM ` + runs + ` CROSS JOIN json_each(r.tags) j`).plus(where).then(")")
}

// rollUpLive moves into the rollups those of some runs that are still live.
func (p Purger) rollUpLive(ctx context.Context, tx db.Tx, from fragment) error {
	rows, err := db.Select[storedRun](ctx, tx, "list live runs to purge", "SELECT "+runColumns+" FROM "+from.text+" AND length_class = 0", from.args...)
	if err != nil {
		return err
	}
	runs, err := toRuns(rows)
	if err != nil {
		return err
	}

	sums := newRollups()
	for _, run := range runs {
		sums.live.add(run, -1)
		sums.addFacets(run.FinalCharge(), 1)
	}
	return sums.save(ctx, tx, p.OrgID)
}

// purgeStrays deletes the events that never led to a run, such as a stop whose start was lost.
func (p Purger) purgeStrays(ctx context.Context, rows purge.Rows, before time.Time) error {
	ids, err := db.Select[idRow](ctx, rows.Tx, "list sandboxes that never ran", `
		SELECT sandbox_id, provider, sandbox_seq FROM `+rows.From+` AND (
			SELECT 1 FROM sandbox_runs r`+rows.IndexedBy("sandbox_runs_by_sandbox")+`
			WHERE r.org_id = sandbox_ids.org_id AND r.sandbox_seq = sandbox_ids.sandbox_seq LIMIT 1
		) IS NULL AND (
			SELECT MAX(happened_at) FROM sandbox_events e WHERE e.org_id = sandbox_ids.org_id AND e.sandbox_seq = sandbox_ids.sandbox_seq
		) < ?`, slices.Concat(rows.Args, []any{before.UnixMilli()})...)
	if err != nil || len(ids) == 0 {
		return err
	}
	return p.forget(ctx, rows.Tx, ids)
}

// forget deletes the events and the numbers of sandboxes that have no runs.
func (p Purger) forget(ctx context.Context, tx db.Tx, ids []idRow) error {
	var names []any
	for _, id := range ids {
		names = append(names, id.SandboxID)
	}
	return execAll(ctx, tx,
		sql("DELETE FROM sandbox_events").plus(p.numbered(ids)),
		sql("DELETE FROM sandbox_ids").plus(p.numbered(ids)).then("AND sandbox_id IN ("+db.Placeholders(len(names))+")", names...))
}

// numbered returns the WHERE clause for the rows of some sandboxes.
func (p Purger) numbered(ids []idRow) fragment {
	args := []any{p.OrgID}
	for _, id := range ids {
		args = append(args, id.SandboxSeq)
	}
	return sql("WHERE org_id = ? AND sandbox_seq IN ("+db.Placeholders(len(ids))+")", args...)
}

func execAll(ctx context.Context, tx db.Tx, statements ...fragment) error {
	for _, statement := range statements {
		if err := db.Exec(ctx, tx, "purge sandboxes", statement.text, statement.args...); err != nil {
			return err
		}
	}
	return nil
}
