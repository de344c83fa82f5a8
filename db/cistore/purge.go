package cistore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/db/purge"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/retention"
	"autopilot/domain/spend"
)

const (
	// jobsPerStep is low because routing waits for the same lock, and each job may bring the rest of its run along.
	jobsPerStep = 40
	rowsPerStep = 500
)

// Purger deletes an organization's old runs, with their jobs and decisions. Their sums stay in ci_purged_sums and ci_provider_sums.
type Purger struct {
	OrgID string
}

// Lock names the lock that each step must hold.
func (p Purger) Lock() string {
	return lock(p.OrgID)
}

// Survey describes what is stored from one time up to another.
func (p Purger) Survey(ctx context.Context, tx db.Tx, span db.Span) (survey retention.Survey, err error) {
	first, err := purge.FirstAt(ctx, tx, p.OrgID, spend.CI, orgTx{tx: tx}.selectFirstJob())
	if err != nil {
		return survey, err
	}
	survey.FirstAt = first.Time()

	survey.HasRecords, err = db.Get[bool](ctx, tx, "check for old CI jobs", `
		SELECT EXISTS (SELECT 1 FROM ci_jobs`+tx.IndexedBy("ci_jobs_by_time")+`WHERE org_id = ? AND counted_at < ?)
			OR EXISTS (SELECT 1 FROM ci_decisions`+tx.IndexedBy("ci_decisions_by_time")+`WHERE org_id = ? AND decided_at < ?)`,
		p.OrgID, span.To, p.OrgID, span.To)
	if err != nil {
		return survey, err
	}
	survey.Repricing, err = db.Get[bool](ctx, tx, "check for a repricing of old CI jobs",
		`SELECT EXISTS (SELECT 1 FROM ci_repricings WHERE org_id = ? AND COALESCE(reached_at, 0) < ?)`, p.OrgID, span.To)
	if err != nil {
		return survey, err
	}

	row, err := db.Get[costRow](ctx, tx, "sum old CI jobs", `
		SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT) AS cost FROM ci_provider_sums WHERE org_id = ? AND span_ms = ? AND start_at >= ? AND start_at < ?`,
		p.OrgID, quarter.Milliseconds(), span.From, span.To)
	survey.Cost = row.Cost
	return survey, err
}

// Count returns about how many jobs a purge up to a time would delete.
func (p Purger) Count(ctx context.Context, q db.Querier, before time.Time) (int64, error) {
	return db.Get[int64](ctx, q, "count old CI jobs",
		`SELECT COUNT(*) FROM ci_jobs`+q.IndexedBy("ci_jobs_by_time")+`WHERE org_id = ? AND counted_at < ?`, p.OrgID, before.UnixMilli())
}

// Unfinished is always zero: GitHub ends every run long before it could be purged, whether or not it reports that.
func (Purger) Unfinished(context.Context, db.Querier, time.Time) (int64, error) {
	return 0, nil
}

// Walks returns all that a purge up to a time does, in order.
func (p Purger) Walks(before, now time.Time) []purge.Walk {
	at := before.UnixMilli()
	byRun := func(ctx context.Context, rows purge.Rows) (int64, error) {
		return orgTx{tx: rows.Tx, orgID: p.OrgID}.purgeRuns(ctx, rows, before)
	}

	return []purge.Walk{
		{
			Table: "ci_jobs", Index: "ci_jobs_by_time", Key: []string{"counted_at", "repository", "run_id"}, Before: before, Rows: jobsPerStep,
			Purge: func(ctx context.Context, rows purge.Rows) (int64, error) {
				loose, err := orgTx{tx: rows.Tx, orgID: p.OrgID}.purgeJobsWithoutRun(ctx, rows)
				if err != nil {
					return 0, err
				}
				inRuns, err := byRun(ctx, rows)
				return loose + inRuns, err
			},
		},
		{
			Table: "ci_decisions", Index: "ci_decisions_by_time", Key: []string{"decided_at", "id"}, Before: before, Rows: jobsPerStep,
			Purge: func(ctx context.Context, rows purge.Rows) (int64, error) {
				if err := rows.Delete(ctx, `run_id = ''`); err != nil {
					return 0, err
				}
				return byRun(ctx, rows)
			},
		},
		{
			Table: "ci_runs", Key: []string{"repository", "run_id"}, Rows: rowsPerStep,
			Purge: func(ctx context.Context, rows purge.Rows) (int64, error) {
				return 0, purgeEmptyRuns(ctx, rows, before, now)
			},
		},
		{Table: "ci_charges", Key: []string{"start_at", "chunk"}, Before: before, Rows: rowsPerStep, Purge: purge.Where(`length(charges) = 0`)},
		// A job of a run that was spared still needs its facets.
		{Table: "ci_facets", Key: []string{"id"}, Rows: rowsPerStep, Purge: purge.Where(
			`used_until <= ? AND used_until <= COALESCE((SELECT MIN(counted_at) FROM ci_jobs WHERE org_id = ?), used_until)`, at, p.OrgID)},
		// Only the limits of the last hours read the minutes.
		{
			Table: "ci_provider_sums", Only: fmt.Sprint("span_ms = ", minute.Milliseconds()), Key: []string{"start_at", "provider"},
			Before: before, Rows: rowsPerStep, Purge: purge.All,
		},
		// A job that still runs keeps its history on every runner, since routing compares them. Names that hold a commit never recur.
		{Table: "ci_job_histories", Key: []string{"repository", "workflow", "name"}, Rows: rowsPerStep, Purge: purge.Where(`
			updated_at < ? AND (
				SELECT MAX(h.updated_at) FROM ci_job_histories h WHERE h.org_id = ci_job_histories.org_id
					AND h.repository = ci_job_histories.repository AND h.workflow = ci_job_histories.workflow AND h.name = ci_job_histories.name
			) < ?`, at, at)},
		{
			Table: "ci_purged_successes", Index: "ci_purged_successes_by_job", Key: []string{"repository", "name"}, Rows: rowsPerStep,
			Purge: purge.Where(`(
				SELECT 1 FROM ci_job_histories h WHERE h.org_id = ci_purged_successes.org_id AND h.repository = ci_purged_successes.repository
					AND h.workflow IN (ci_purged_successes.workflow_path, ci_purged_successes.workflow_name) AND h.name = ci_purged_successes.name LIMIT 1
			) IS NULL AND (
				SELECT 1 FROM ci_jobs j WHERE j.conclusion = 'success' AND j.jobs = 1 AND j.org_id = ci_purged_successes.org_id
					AND j.repository = ci_purged_successes.repository AND j.name = ci_purged_successes.name LIMIT 1
			) IS NULL`),
		},
		// Some providers put a run's id in its label.
		{Table: "ci_proven_labels", Key: []string{"label", "owner"}, Rows: rowsPerStep, Purge: purge.Where(`started_at < ? AND passed_at < ?`, at, at)},
	}
}

// purgeJobsWithoutRun deletes the placeholders of decisions that named no run. Nothing can ever change them.
func (o orgTx) purgeJobsWithoutRun(ctx context.Context, rows purge.Rows) (int64, error) {
	loose, err := db.Select[jobRow](ctx, o.tx, "list CI jobs that have no run", `SELECT `+jobTable.Columns()+` FROM `+rows.From+` AND run_id = ''`, rows.Args...)
	if err != nil || len(loose) == 0 {
		return 0, err
	}
	if err := rows.Delete(ctx, `run_id = ''`); err != nil {
		return 0, err
	}
	return int64(len(loose)), o.summarize(ctx, domain.Map(loose, jobRow.toJob))
}

// purgeRuns deletes the runs of some jobs or decisions, each whole or not at all, since a job is derived from its run's decisions.
func (o orgTx) purgeRuns(ctx context.Context, rows purge.Rows, before time.Time) (int64, error) {
	const ofRun = ` x.org_id = r.org_id AND x.repository = r.repository AND x.run_id = r.run_id `
	at := before.UnixMilli()
	runs, err := db.Select[runRow](ctx, o.tx, "list CI runs to purge", `
		SELECT repository, run_id FROM (SELECT DISTINCT org_id, repository, run_id FROM `+rows.From+` AND run_id <> '') AS r
		WHERE (SELECT COUNT(*) FILTER (WHERE counted_at >= ? OR created_at >= ? OR completed_at >= ?) FROM ci_jobs x WHERE`+ofRun+`) = 0
			AND (SELECT COUNT(*) FILTER (WHERE decided_at >= ?) FROM ci_decisions x`+o.tx.IndexedBy("ci_decisions_by_run")+`WHERE`+ofRun+`) = 0`,
		slices.Concat(rows.Args, []any{at, at, at, at})...)
	if err != nil {
		return 0, err
	}

	var jobs []routing.Job
	for _, run := range runs {
		deleted, err := o.deleteRun(ctx, routing.RunKey{Repository: run.Repository, ID: run.RunID})
		if err != nil {
			return 0, err
		}
		jobs = append(jobs, deleted...)
	}
	return int64(len(jobs)), o.summarize(ctx, jobs)
}

// deleteRun returns the jobs that the run had.
func (o orgTx) deleteRun(ctx context.Context, key routing.RunKey) ([]routing.Job, error) {
	jobs, err := o.RunJobs(ctx, key)
	if err != nil {
		return nil, err
	}

	for _, from := range []string{"ci_jobs", "ci_decisions" + o.tx.IndexedBy("ci_decisions_by_run"), "ci_rescues", "ci_runs"} {
		if err := db.Exec(ctx, o.tx, "purge a CI run", `DELETE FROM `+from+whereRun, o.orgID, key.Repository, key.ID); err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

// summarize replaces the charges of jobs that have just been deleted with what is kept of them.
func (o orgTx) summarize(ctx context.Context, jobs []routing.Job) error {
	removals := domain.Map(jobs, func(job routing.Job) routing.JobChange { return routing.JobChange{Before: job} })
	if err := o.updateCharges(ctx, o.newFacetsIndex(), removals); err != nil {
		return err
	}
	if err := o.keepSums(ctx, jobs); err != nil {
		return err
	}
	return o.keepSuccesses(ctx, jobs)
}

// purgeEmptyRuns dates the runs that have neither a job nor a decision, and deletes those that have stayed so for long enough.
func purgeEmptyRuns(ctx context.Context, rows purge.Rows, before, now time.Time) error {
	const ofRun = ` WHERE x.org_id = ci_runs.org_id AND x.repository = ci_runs.repository AND x.run_id = ci_runs.run_id LIMIT 1`
	isEmpty := `(SELECT 1 FROM ci_jobs x` + ofRun + `) IS NULL
		AND (SELECT 1 FROM ci_decisions x` + rows.IndexedBy("ci_decisions_by_run") + ofRun + `) IS NULL`

	if err := rows.Delete(ctx, `empty_since < ? AND `+isEmpty, before.UnixMilli()); err != nil {
		return err
	}
	return db.Exec(ctx, rows.Tx, "date empty CI runs", `
		UPDATE ci_runs SET empty_since = ? WHERE (org_id, repository, run_id) IN (
			SELECT org_id, repository, run_id FROM `+rows.From+` AND empty_since IS NULL AND `+isEmpty+`)`,
		slices.Concat([]any{now.UnixMilli()}, rows.Args)...)
}
