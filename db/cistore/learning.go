package cistore

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain/ci"
)

func (s *Store) Waits(ctx context.Context, orgID, runner string, since time.Time) (waits []int64, err error) {
	err = s.db.Select(ctx, &waits, `
		SELECT wait_ms FROM ci_jobs`+s.db.IndexedBy("ci_jobs_waits")+`
		WHERE org_id = ? AND runner = ? AND counted_at >= ? AND wait_ms IS NOT NULL`, orgID, runner, moment(since))
	return waits, err
}

func (r reader) sightings(ctx context.Context) ([]ci.Sighting, error) {
	return collect(ctx, r.Conn, func(s *ci.Sighting) []any { return []any{&s.Label, (*moment)(&s.StartedAt), (*moment)(&s.PassedAt)} },
		`SELECT label, started_at, nullif(passed_at, 0) FROM ci_seen_labels WHERE org_id = ? ORDER BY label`, r.orgID)
}

func (l ledger) Sight(ctx context.Context, sightings []ci.Sighting) error {
	for _, seen := range sightings {
		err := l.exec(ctx, `
			INSERT INTO ci_seen_labels AS known (org_id, label, started_at, passed_at) VALUES (?, ?, ?, ?) ON CONFLICT (org_id, label) DO UPDATE SET
				started_at = CASE WHEN excluded.started_at > known.started_at THEN excluded.started_at ELSE known.started_at END,
				passed_at = CASE WHEN excluded.passed_at > known.passed_at THEN excluded.passed_at ELSE known.passed_at END`,
			seen.Label, moment(seen.StartedAt), max(seen.PassedAt.UnixMilli(), 0))
		if err != nil {
			return err
		}
	}
	return nil
}

func (r reader) Histories(ctx context.Context, repository string, jobs []string) (histories []ci.History, err error) {
	err = r.EachIn(ctx, func(rows *sqlx.Rows) error {
		var history db.JSON[ci.History]
		err := rows.Scan(&history)
		histories = append(histories, history.V)
		return err
	}, jobs, `SELECT history FROM ci_histories WHERE org_id = ? AND repository = ? AND job_key IN`, r.orgID, repository)
	return histories, err
}

func (r reader) TroubledHistories(ctx context.Context, now time.Time) ([]ci.History, error) {
	return db.SelectJSON[ci.History](ctx, r.Conn, `
		SELECT history FROM ci_histories`+r.IndexedBy("ci_histories_troubled")+`
		WHERE org_id = ? AND troubled_until > ? ORDER BY repository, workflow, job_key`, r.orgID, moment(now))
}

func (l ledger) SaveHistories(ctx context.Context, histories []*ci.History) error {
	var rows [][]any
	for _, h := range histories {
		if !h.IsEmpty() {
			rows = append(rows, []any{l.orgID, h.Repository, h.Job, h.Workflow.Key(), db.AsJSON(h), moment(h.TroubledUntil())})
			continue
		}
		err := l.exec(ctx, `DELETE FROM ci_histories WHERE org_id = ? AND repository = ? AND job_key = ? AND workflow = ?`, h.Repository, h.Job, h.Workflow.Key())
		if err != nil {
			return err
		}
	}
	return l.InsertRows(ctx, `INSERT INTO ci_histories (org_id, repository, job_key, workflow, history, troubled_until)`,
		`ON CONFLICT (org_id, repository, job_key, workflow) DO UPDATE SET `+db.Replacing("history, troubled_until"), rows)
}
