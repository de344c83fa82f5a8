package cistore

import (
	"context"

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
	deltas := rollupDeltas{}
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
	if err := o.updateCharges(ctx, o.newFacetsIndex(), changes); err != nil {
		return err
	}
	return o.updateRollups(ctx, deltas)
}

func (o orgTx) deleteJob(ctx context.Context, job routing.Job) error {
	return db.Exec(ctx, o.tx, "delete a CI job", `DELETE FROM ci_jobs`+whereRun+`AND id = ?`, o.orgID, job.Run.Repository, job.Run.ID, job.ID)
}

func (o orgTx) selectJobs(ctx context.Context, op, clauses string, args ...any) ([]routing.Job, error) {
	rows, err := db.Select[jobRow](ctx, o.tx, op, selectJobs+clauses, args...)
	return domain.Map(rows, jobRow.toJob), err
}

func (o orgTx) RunJobs(ctx context.Context, key routing.RunKey) ([]routing.Job, error) {
	return o.selectJobs(ctx, "list a CI run's jobs", whereRun+`ORDER BY id`, o.orgID, key.Repository, key.ID)
}

func (o orgTx) Jobs(ctx context.Context, key routing.RunKey, ids []string) ([]routing.Job, error) {
	rows, err := db.SelectIn[jobRow](ctx, o.tx, "get CI jobs", ids, selectJobs+whereRun+`AND id IN`, o.orgID, key.Repository, key.ID)
	return domain.Map(rows, jobRow.toJob), err
}

// isUnfinished is spelled as in the index ci_jobs_unfinished, or SQLite would not use that.
const isUnfinished = ` AND stage IN (1, 2) `

func (o orgTx) UnfinishedJobs(ctx context.Context, key routing.RunKey) ([]routing.Job, error) {
	return o.selectJobs(ctx, "list a CI run's unfinished jobs",
		o.tx.IndexedBy("ci_jobs_unfinished")+whereRun+isUnfinished, o.orgID, key.Repository, key.ID)
}

func (o orgTx) RunningJobName(ctx context.Context, key routing.RunKey, runnerName string) (string, error) {
	name, _, err := db.Find[string](ctx, o.tx, "find the CI job on a runner", `
		SELECT name FROM ci_jobs`+o.tx.IndexedBy("ci_jobs_unfinished")+whereRun+isUnfinished+`AND runner_name = ?
		ORDER BY started_at DESC LIMIT 1`, o.orgID, key.Repository, key.ID, runnerName)
	return name, err
}

func (o orgTx) JobsOfExecution(ctx context.Context, key routing.RunKey, execution routing.Execution) ([]routing.Job, error) {
	started := db.UnixMillis(execution.Started)
	// A job that has started counts from its start, so the index by time finds it.
	return o.selectJobs(ctx, "list the reports of a CI job's execution",
		o.tx.IndexedBy("ci_jobs_by_time")+whereRun+`AND counted_at = ? AND name = ? AND started_at = ?`,
		o.orgID, key.Repository, key.ID, started, execution.Name, started)
}

func (o orgTx) HasJobs(ctx context.Context) (bool, error) {
	first, err := o.FirstJobAt(ctx)
	return !first.IsZero(), err
}
