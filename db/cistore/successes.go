package cistore

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
)

type successRow struct {
	Ended db.UnixMillis `db:"completed_at"`
	RunMS int64         `db:"run_ms"`
}

// fromSuccesses returns the FROM and WHERE clauses for a job's successes on a runner, in any workflow.
func (o orgTx) fromSuccesses(job routing.JobOnRunner) (clauses string, args []any) {
	clauses = ` FROM ci_jobs` + o.tx.IndexedBy("ci_jobs_successes") +
		`WHERE conclusion = 'success' AND jobs = 1 AND org_id = ? AND repository = ? AND name = ? AND runner = ? `
	return clauses, []any{o.orgID, job.Repository, job.Name, job.Runner}
}

func (o orgTx) Successes(ctx context.Context, job routing.JobOnRunner, endedBy time.Time, limit int) ([]routing.Success, error) {
	from, fromArgs := o.fromSuccesses(job)
	workflow, workflowArgs := mayBeWorkflow(job.Workflow)
	const newest = ` ORDER BY completed_at DESC, run_ms DESC LIMIT ?`
	query := `SELECT completed_at, run_ms` + from + `AND ` + workflow + ` AND completed_at <= ?`
	args := slices.Concat(fromArgs, workflowArgs, []any{db.UnixMillis(endedBy)})

	if path := job.Workflow.Path; path != "" {
		// The index is in order of time only within one path, so the jobs that lack a path are read apart.
		onePath := query + ` AND workflow_path = ?` + newest
		query = `SELECT * FROM (` + onePath + `) AS known UNION ALL SELECT * FROM (` + onePath + `) AS unknown`
		args = slices.Concat(args, []any{path, limit}, args, []any{"", limit})
	}

	rows, err := db.Select[successRow](ctx, o.tx, "list a CI job's successes", query+newest, append(args, limit)...)
	if err != nil {
		return nil, err
	}
	purged, err := o.purgedSuccesses(ctx, job, endedBy)
	rows = append(rows, purged...)
	slices.SortFunc(rows, func(a, b successRow) int {
		return cmp.Or(b.Ended.Time().Compare(a.Ended.Time()), cmp.Compare(b.RunMS, a.RunMS))
	})

	return domain.Map(rows[:min(len(rows), limit)], func(row successRow) routing.Success {
		return routing.Success{Ended: row.Ended.Time(), RunMS: row.RunMS}
	}), err
}

// whereMovedSince selects a job's finished moves that started at or after a time.
const whereMovedSince = `WHERE moved > 0 AND stage = 3 AND NOT legacy AND org_id = ? AND repository = ? AND name = ? AND started_at >= ? `

func (o orgTx) MovedJobsAfter(ctx context.Context, success routing.JobOnRunner, ended time.Time, few int) ([]routing.Job, error) {
	since := []any{o.orgID, success.Repository, success.Name, db.UnixMillis(ended)}
	// Nearly always there is none, which this finds out for a fraction of the work.
	_, found, err := db.Find[int](ctx, o.tx, "check for CI jobs that were moved after a success",
		`SELECT 1 FROM ci_jobs`+o.tx.IndexedBy("ci_jobs_savings")+whereMovedSince+`LIMIT 1`, since...)
	if err != nil || !found {
		return nil, err
	}

	until, err := o.supersededAt(ctx, success, ended, few)
	if err != nil {
		return nil, err
	}
	workflow, workflowArgs := mayBeWorkflow(success.Workflow)
	return o.selectJobs(ctx, "list the CI jobs whose saving a success changes", o.tx.IndexedBy("ci_jobs_savings")+whereMovedSince+`
		AND started_at < ? AND (runner <> ? OR conclusion = 'cancelled') AND `+workflow+` ORDER BY started_at DESC`,
		slices.Concat(since, []any{until, success.Runner}, workflowArgs)...)
}

// supersededAt returns when a few later successes had replaced one, so that no later move counts it. A success replaces
// another only if every move that sees the other sees it too. So if it is matched by name, the later ones must share the name.
func (o orgTx) supersededAt(ctx context.Context, success routing.JobOnRunner, ended time.Time, few int) (int64, error) {
	byName, err := o.isMatchedByName(ctx, success, ended)
	if err != nil {
		return 0, err
	}

	from, args := o.fromSuccesses(success)
	if byName {
		from += `AND workflow_name = ? `
		args = append(args, success.Workflow.Name)
	}
	at, found, err := db.Find[int64](ctx, o.tx, "find when a CI job's success stops counting",
		`SELECT completed_at`+from+`AND workflow_path = ? AND completed_at > ? ORDER BY completed_at LIMIT 1 OFFSET ?`,
		append(args, success.Workflow.Path, db.UnixMillis(ended), few-1)...)
	if !found {
		return math.MaxInt64, err
	}
	return at, err
}

// isMatchedByName reports whether a success lacks its path, or is seen by a later move that has only a name to go by.
func (o orgTx) isMatchedByName(ctx context.Context, success routing.JobOnRunner, ended time.Time) (bool, error) {
	if success.Workflow.Path == "" {
		return true, nil
	}
	_, found, err := db.Find[int](ctx, o.tx, "check for moved CI jobs that lack their path", `
		SELECT 1 FROM ci_jobs`+o.tx.IndexedBy("ci_jobs_savings_without_path")+whereMovedSince+`
			AND workflow_path = '' AND workflow_name <> '' AND (? = '' OR workflow_name = ?) LIMIT 1`,
		o.orgID, success.Repository, success.Name, db.UnixMillis(ended), success.Workflow.Name, success.Workflow.Name)
	return found, err
}
