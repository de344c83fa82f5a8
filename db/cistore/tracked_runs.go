package cistore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/connection"
)

// maxRunsToForget keeps one deletion short. What is left goes with the next.
const maxRunsToForget = 5000

type trackedRunRow struct {
	OrgID        string        `db:"org_id"`
	RepositoryID int64         `db:"repository_id"`
	ID           int64         `db:"id"`
	Attempt      int           `db:"attempt"`
	WorkflowPath string        `db:"workflow_path"`
	Completed    bool          `db:"completed"`
	CreatedAt    db.UnixMillis `db:"created_at"`
	UpdatedAt    db.UnixMillis `db:"updated_at"`
	DueAt        db.UnixMillis `db:"due_at"`
	Fetched      bool          `db:"fetched"`
	Followed     bool          `db:"followed"`
	Idle         bool          `db:"idle"`
	Failures     int           `db:"failures"`
	FailingSince db.UnixMillis `db:"failing_since"`
	Skipped      bool          `db:"skipped"`
	Jobs         int           `db:"jobs"`
}

var trackedRunTable = db.NewTable[trackedRunRow]("ci_github_runs", "org_id", "repository_id", "id")

func (o orgTx) toTrackedRunRow(run connection.TrackedRun) trackedRunRow {
	return trackedRunRow{
		OrgID:        o.orgID,
		RepositoryID: run.RepositoryID,
		ID:           run.ID,
		Attempt:      run.Attempt,
		WorkflowPath: run.WorkflowPath,
		Completed:    run.Completed,
		CreatedAt:    db.UnixMillis(run.CreatedAt),
		UpdatedAt:    db.UnixMillis(run.UpdatedAt),
		DueAt:        db.UnixMillis(run.DueAt),
		Fetched:      run.Fetched,
		Followed:     run.Followed,
		Idle:         run.Idle,
		Failures:     run.Failures,
		FailingSince: db.UnixMillis(run.FailingSince),
		Skipped:      run.Skipped,
		Jobs:         run.Jobs,
	}
}

func (row trackedRunRow) toRun() connection.TrackedRun {
	return connection.TrackedRun{
		Run: connection.Run{
			ID:           row.ID,
			Attempt:      row.Attempt,
			WorkflowPath: row.WorkflowPath,
			Completed:    row.Completed,
			CreatedAt:    row.CreatedAt.Time(),
			UpdatedAt:    row.UpdatedAt.Time(),
		},
		RepositoryID: row.RepositoryID,
		DueAt:        row.DueAt.Time(),
		Fetched:      row.Fetched,
		Followed:     row.Followed,
		Idle:         row.Idle,
		Failures:     row.Failures,
		FailingSince: row.FailingSince.Time(),
		Skipped:      row.Skipped,
		Jobs:         row.Jobs,
	}
}

func (o orgTx) NoteRuns(ctx context.Context, repositoryID int64, runs []connection.Run, now time.Time) error {
	rows := domain.Map(runs, func(run connection.Run) trackedRunRow {
		return o.toTrackedRunRow(connection.TrackedRun{Run: run, RepositoryID: repositoryID, DueAt: now})
	})
	_, err := trackedRunTable.InsertOr(ctx, o.tx, `
		ON CONFLICT (org_id, repository_id, id) DO UPDATE
		SET attempt = excluded.attempt, completed = excluded.completed, updated_at = excluded.updated_at,
			due_at = excluded.due_at, fetched = FALSE, failures = 0, failing_since = NULL, skipped = FALSE
		WHERE (excluded.attempt, excluded.completed, excluded.updated_at)
			<> (ci_github_runs.attempt, ci_github_runs.completed, ci_github_runs.updated_at)`, rows...)
	return err
}

func (o orgTx) SaveTrackedRuns(ctx context.Context, runs []connection.TrackedRun) error {
	// A poll may have noted a newer state since these were read, and that must stay due.
	_, err := trackedRunTable.InsertOr(ctx, o.tx, `
		ON CONFLICT (org_id, repository_id, id) DO UPDATE
		SET attempt = excluded.attempt, completed = excluded.completed, updated_at = excluded.updated_at,
			failures = excluded.failures, failing_since = excluded.failing_since, skipped = excluded.skipped,
			jobs = excluded.jobs, fetched = excluded.fetched, followed = excluded.followed, idle = excluded.idle,
			due_at = CASE WHEN ci_github_runs.updated_at > excluded.updated_at THEN coalesce(excluded.due_at, ci_github_runs.due_at)
				ELSE excluded.due_at END`, domain.Map(runs, o.toTrackedRunRow)...)
	return err
}

func (o orgTx) ForgetRuns(ctx context.Context, repositoryID int64, before time.Time) error {
	return db.Exec(ctx, o.tx, "forget old runs", `
		DELETE FROM ci_github_runs WHERE org_id = ? AND repository_id = ? AND id IN (
			SELECT id FROM ci_github_runs WHERE org_id = ? AND repository_id = ? AND created_at < ? AND due_at IS NULL LIMIT ?
		)`, o.orgID, repositoryID, o.orgID, repositoryID, db.UnixMillis(before), maxRunsToForget)
}

// fromDueRuns selects the runs that have a due_at, and whose repositories can be read.
func (o orgTx) fromDueRuns() string {
	return ` FROM ci_github_runs u` + o.tx.IndexedBy("ci_github_runs_due") + `WHERE org_id = ? AND due_at IS NOT NULL
		AND EXISTS (SELECT 1 FROM ci_github_repositories r WHERE r.org_id = u.org_id AND r.id = u.repository_id AND NOT r.blocked AND NOT r.gone) `
}

func (o orgTx) UnreadRuns(ctx context.Context, now, createdAfter time.Time, limit int) ([]connection.TrackedRun, error) {
	return o.selectDueRuns(ctx, "list unread runs", `followed = FALSE AND created_at > ?`, now, limit, db.UnixMillis(createdAfter))
}

func (o orgTx) RunsToFollow(ctx context.Context, now time.Time, limit int) ([]connection.TrackedRun, error) {
	return o.selectDueRuns(ctx, "list runs to follow", `followed = TRUE`, now, limit)
}

func (o orgTx) selectDueRuns(ctx context.Context, op, condition string, now time.Time, limit int, args ...any) ([]connection.TrackedRun, error) {
	rows, err := db.Select[trackedRunRow](ctx, o.tx, op,
		`SELECT `+trackedRunTable.Columns()+o.fromDueRuns()+`AND due_at <= ? AND `+condition+` ORDER BY created_at DESC LIMIT ?`,
		slices.Concat([]any{o.orgID, db.UnixMillis(now)}, args, []any{limit})...)
	return domain.Map(rows, trackedRunRow.toRun), err
}

func (o orgTx) NextDue(ctx context.Context) (time.Time, error) {
	due, err := db.Get[db.UnixMillis](ctx, o.tx, "find when GitHub is next read", `
		SELECT min(due) FROM (
			SELECT min(poll_at) AS due FROM ci_github_repositories WHERE org_id = ? AND NOT gone
			UNION ALL SELECT min(due_at)`+o.fromDueRuns()+`
		) AS earliest`, o.orgID, o.orgID)
	return due.Time(), err
}
