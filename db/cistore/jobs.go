package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
)

var (
	jobTable   = db.NewTable[jobRow]("ci_jobs", "org_id", "repository", "run_id", "id")
	selectJobs = `SELECT ` + jobTable.Columns() + ` FROM ci_jobs `
)

func (o orgTx) ApplyJobChanges(ctx context.Context, changes []routing.JobChange) error {
	var rows []jobRow
	deltas := newRollupDeltas()
	for _, change := range changes {
		deltas.add(change.Before, -1)
		deltas.add(change.After, 1)

		if change.After.ID != "" {
			rows = append(rows, newJobRow(o.orgID, change.After))
		} else if err := o.deleteJob(ctx, change.Before); err != nil {
			return err
		}
	}

	if err := jobTable.Upsert(ctx, o.tx, rows...); err != nil {
		return err
	}
	return o.updateRollups(ctx, deltas)
}

func (o orgTx) deleteJob(ctx context.Context, job routing.Job) error {
	return db.Exec(ctx, o.tx, "delete a CI job", `DELETE FROM ci_jobs`+whereRun+`AND id = ?`, o.orgID, job.Run.Repository, job.Run.ID, job.ID)
}

func (o orgTx) ProvisionalJobs(ctx context.Context, h routing.History, defaults []string, since time.Time) ([]routing.Job, error) {
	rows, err := db.SelectIn[jobRow](ctx, o.tx, "list CI jobs with a provisional saving", defaults,
		selectJobs+o.tx.IndexedBy("ci_jobs_provisional")+`
		WHERE provisional AND org_id = ? AND repository = ? AND job_key = ?
			AND workflow_path = ? AND (workflow_path <> '' OR workflow_name = ?)
			AND counted_at >= ? AND default_runner IN`,
		o.orgID, h.Repository, h.Job, h.Workflow.Path, h.Workflow.Name, db.UnixMillis(since))
	return domain.Map(rows, jobRow.toJob), err
}

func (o orgTx) HasJobs(ctx context.Context) (bool, error) {
	_, found, err := db.Find[int](ctx, o.tx, "check for CI jobs", `SELECT 1 FROM ci_jobs WHERE org_id = ? LIMIT 1`, o.orgID)
	return found, err
}

func (s routingStore) Waits(ctx context.Context, orgID, runner string, since time.Time) ([]int64, error) {
	return db.Select[int64](ctx, s.db, "list a runner's waits", `
		SELECT wait_ms FROM ci_jobs`+s.db.IndexedBy("ci_jobs_waits")+`
		WHERE org_id = ? AND runner = ? AND counted_at >= ? AND wait_ms IS NOT NULL`, orgID, runner, db.UnixMillis(since))
}
