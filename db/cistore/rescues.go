package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/db/queue"
	"autopilot/domain"
	"autopilot/domain/ci/rescue"
	"autopilot/domain/ci/routing"
	"autopilot/domain/task"
)

type rescueRow struct {
	OrgID      string                 `db:"org_id"`
	ID         string                 `db:"id"`
	Version    int64                  `db:"version"`
	Repository string                 `db:"repository"`
	RunID      string                 `db:"run_id"`
	Attempt    int                    `db:"attempt"`
	State      rescue.State           `db:"state"`
	Cause      rescue.Cause           `db:"cause"`
	FoundAt    db.UnixMillis          `db:"found_at"`
	DueAt      db.UnixMillis          `db:"due_at"`
	Rescue     db.JSON[rescue.Rescue] `db:"rescue"`
}

var rescueTable = db.NewTable[rescueRow]("ci_rescues")

const selectRescues = `SELECT version, repository, run_id, rescue FROM ci_rescues `

// toRescue takes the repository from its column, which follows a rename.
func (row rescueRow) toRescue() rescue.Rescue {
	r := row.Rescue.V
	r.Version = row.Version
	r.Run = routing.RunKey{Repository: row.Repository, ID: row.RunID}
	return r
}

type rescueStore struct{ store }

func (s rescueStore) View(ctx context.Context, orgID string, read func(rescue.Reader) error) error {
	return s.view(ctx, orgID, func(o orgTx) error { return read(o) })
}

func (s rescueStore) Update(ctx context.Context, orgID string, change func(rescue.Tx) error) error {
	return s.update(ctx, orgID, func(o orgTx) error { return change(o) })
}

func (s rescueStore) OrgsWithWaitingJobs(ctx context.Context, within domain.Period) ([]string, error) {
	return db.Select[string](ctx, s.db, "list organizations with waiting CI jobs", `
		SELECT id FROM organizations o WHERE EXISTS (
			SELECT 1 FROM ci_jobs`+s.db.IndexedBy("ci_jobs_waiting")+`
			WHERE org_id = o.id AND waiting_since >= ? AND waiting_since < ? AND stage = ?
		)`, db.UnixMillis(within.From), db.UnixMillis(within.To), routing.Queued)
}

func (o orgTx) JobsWithoutRescue(ctx context.Context, within domain.Period) ([]routing.Job, error) {
	return o.selectJobs(ctx, "list waiting CI jobs that have no rescue", o.tx.IndexedBy("ci_jobs_waiting")+`
		WHERE org_id = ? AND waiting_since >= ? AND waiting_since < ? AND stage = ? AND decision_id <> '' AND NOT EXISTS (
			SELECT 1 FROM ci_rescues r
			WHERE (r.org_id, r.run_id, r.repository, r.attempt) = (ci_jobs.org_id, ci_jobs.run_id, ci_jobs.repository, ci_jobs.attempt)
		) ORDER BY waiting_since, id`, o.orgID, db.UnixMillis(within.From), db.UnixMillis(within.To), routing.Queued)
}

func (o orgTx) OpenRescues(ctx context.Context) ([]rescue.Rescue, error) {
	rows, err := db.Select[rescueRow](ctx, o.tx, "list open rescues",
		selectRescues+`WHERE org_id = ? AND due_at IS NOT NULL ORDER BY due_at, run_id`, o.orgID)
	return domain.Map(rows, rescueRow.toRescue), err
}

func (o orgTx) RescuesOfRuns(ctx context.Context, runIDs []string) ([]rescue.Rescue, error) {
	rows, err := db.SelectIn[rescueRow](ctx, o.tx, "list the rescues of runs", runIDs, selectRescues+`WHERE org_id = ? AND run_id IN`, o.orgID)
	return domain.Map(rows, rescueRow.toRescue), err
}

func (o orgTx) WasDeniedWrite(ctx context.Context, since time.Time) (bool, error) {
	cause, _, err := db.Find[rescue.Cause](ctx, o.tx, "find the latest rescue that tried to write", `
		SELECT cause FROM ci_rescues WHERE org_id = ? AND found_at >= ? AND (cause = ? OR state IN (?, ?))
		ORDER BY found_at DESC LIMIT 1`, o.orgID, db.UnixMillis(since), rescue.NoWriteAccess, rescue.Cancelled, rescue.Rescued)
	return cause == rescue.NoWriteAccess, err
}

func (o orgTx) AddRescues(ctx context.Context, rescues []rescue.Rescue) error {
	rows := domain.Map(rescues, func(r rescue.Rescue) rescueRow {
		return rescueRow{
			OrgID:      o.orgID,
			ID:         r.ID,
			Repository: r.Run.Repository,
			RunID:      r.Run.ID,
			Attempt:    r.Attempt,
			State:      r.State,
			FoundAt:    db.UnixMillis(r.FoundAt),
			DueAt:      db.UnixMillis(r.DueAt),
			Rescue:     db.AsJSON(r),
		}
	})
	if err := rescueTable.Insert(ctx, o.tx, rows...); err != nil {
		return err
	}
	return queue.Enqueue(ctx, o.tx, task.Task{Kind: rescue.AdvanceTask, OrgID: o.orgID})
}

func (o orgTx) SaveRescue(ctx context.Context, r rescue.Rescue) error {
	saved, err := db.ExecCount(ctx, o.tx, "save a rescue", `
		UPDATE ci_rescues SET version = version + 1, state = ?, cause = ?, due_at = ?, rescue = ? WHERE org_id = ? AND id = ? AND version = ?`,
		r.State, r.Cause, db.UnixMillis(r.DueAt), db.AsJSON(r), o.orgID, r.ID, r.Version)
	if err == nil && saved == 0 {
		return rescue.ErrChanged
	}
	return err
}
