package cistore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/db/purge"
	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/ci/routing"
	"autopilot/domain/spend"
)

// This file has what is kept of purged jobs. purge.go deletes them.

func (o orgTx) Horizon(ctx context.Context) (domain.Horizon, error) {
	return purge.Horizon(ctx, o.tx, o.orgID, spend.CI)
}

// requireJobs refuses a period whose single jobs may have been purged.
func (o orgTx) requireJobs(ctx context.Context, period domain.Period) error {
	horizon, err := o.Horizon(ctx)
	if err != nil {
		return err
	}
	return horizon.Require(period, "Costs by repository, workflow, job or runner")
}

type purgedSumRow struct {
	OrgID    string `db:"org_id"`
	StartAt  int64  `db:"start_at"`
	Provider string `db:"provider"`
	totalsColumns
	BilledMS int64 `db:"billed_ms"`
	Finished int64 `db:"finished"`
	Failed   int64 `db:"failed"`
}

var purgedSumTable = db.NewTable[purgedSumRow]("ci_purged_sums", "org_id", "start_at", "provider")

// keepSums adds to ci_purged_sums what some jobs have added to reports.
func (o orgTx) keepSums(ctx context.Context, jobs []routing.Job) error {
	byBucket := map[int64][]reports.Row{}
	for _, job := range jobs {
		if charge, hasCharge := reports.ChargeOf(job); hasCharge && charge.Totals != (routing.Totals{}) {
			byBucket[bucketOf(charge)] = reports.AddToProvider(byBucket[bucketOf(charge)], reports.PurgedSum(reports.FacetsOf(job), &charge))
		}
	}

	var rows []purgedSumRow
	for startAt, sums := range byBucket {
		for _, sum := range sums {
			rows = append(rows, purgedSumRow{
				OrgID:         o.orgID,
				StartAt:       startAt,
				Provider:      sum.Provider,
				totalsColumns: totalsColumns(sum.Totals),
				BilledMS:      sum.Stats.Billed.Milliseconds(),
				Finished:      sum.Stats.Finished,
				Failed:        sum.Stats.Failed,
			})
		}
	}
	return purgedSumTable.Increment(ctx, o.tx, rows...)
}

// splitAtHorizon returns a period's purged part and the rest. It refuses a period that cuts a quarter hour of purged time.
func (o orgTx) splitAtHorizon(ctx context.Context, period domain.Period) (purged, kept domain.Period, err error) {
	horizon, err := o.Horizon(ctx)
	if err != nil {
		return purged, kept, err
	}

	for _, end := range []time.Time{period.From, period.To} {
		if horizon.Hides(end) && domain.CeilMillis(end)%quarter.Milliseconds() != 0 {
			return purged, kept, horizon.Require(period, "Totals for less than a whole quarter hour")
		}
	}
	purged, kept = horizon.Split(period)
	return purged, kept, nil
}

// EachPurgedSum also visits the jobs of purged time that are still stored, so its answer is the same however far a purge has come.
func (o orgTx) EachPurgedSum(
	ctx context.Context, period domain.Period, filter reports.Filter, visit func(time.Time, reports.Row),
) (kept domain.Period, err error) {
	purged, kept, err := o.splitAtHorizon(ctx, period)
	if err != nil || !purged.From.Before(purged.To) {
		return kept, err
	}
	if filter != (reports.Filter{Provider: filter.Provider}) {
		return kept, o.requireJobs(ctx, period)
	}

	var where conditions
	span := db.SpanOf(purged)
	where.add(`org_id = ? AND start_at >= ? AND start_at < ?`, o.orgID, span.From, span.To)
	where.addFilter(filter)
	err = db.Each(withoutRowChecks(ctx), o.tx, "list the sums of purged CI jobs", func(row purgedSumRow) error {
		stats := reports.Stats{Billed: time.Duration(row.BilledMS) * time.Millisecond, Finished: row.Finished, Failed: row.Failed}
		visit(time.UnixMilli(row.StartAt), reports.Row{Group: reports.Group{Provider: row.Provider}, Totals: routing.Totals(row.totalsColumns), Stats: stats})
		return nil
	}, `SELECT `+purgedSumTable.Columns()+` FROM ci_purged_sums WHERE `+where.String(), where.args...)
	if err != nil {
		return kept, err
	}

	stored, err := o.storedCharges(ctx, purged, filter)
	if err != nil {
		return kept, err
	}
	return kept, stored.Each(func(facets int, c *reports.Charge) {
		if c.Totals != (routing.Totals{}) {
			visit(time.UnixMilli(c.AtMS), reports.PurgedSum(stored.Facets[facets], c))
		}
	})
}

type purgedSuccessRow struct {
	OrgID        string `db:"org_id"`
	Repository   string `db:"repository"`
	JobID        string `db:"job_id"`
	Name         string `db:"name"`
	Runner       string `db:"runner"`
	WorkflowPath string `db:"workflow_path"`
	WorkflowName string `db:"workflow_name"`
	successRow
}

var purgedSuccessTable = db.NewTable[purgedSuccessRow]("ci_purged_successes")

func (o orgTx) fromPurgedSuccesses() string {
	return ` FROM ci_purged_successes` + o.tx.IndexedBy("ci_purged_successes_by_job") + whereRepository + `AND name = ? AND runner = ? `
}

// keepSuccesses adds some jobs' successes to ci_purged_successes, and trims it to the latest of each job.
func (o orgTx) keepSuccesses(ctx context.Context, jobs []routing.Job) error {
	var rows []purgedSuccessRow
	added := map[routing.JobOnRunner]bool{}
	for _, job := range jobs {
		if job.Report.Conclusion != "success" || job.Jobs != 1 {
			continue
		}
		workflow := job.Workflow.Identity()
		added[routing.JobOnRunner{Repository: job.Run.Repository, Workflow: workflow, Name: job.Report.Name, Runner: job.Runner}] = true
		rows = append(rows, purgedSuccessRow{
			OrgID:        o.orgID,
			Repository:   job.Run.Repository,
			JobID:        job.ID,
			Name:         job.Report.Name,
			Runner:       job.Runner,
			WorkflowPath: job.Workflow.Path,
			WorkflowName: job.Workflow.Name,
			successRow:   successRow{Ended: db.UnixMillis(job.Report.Completed), RunMS: job.RunMS},
		})
	}
	rows = slices.DeleteFunc(rows, func(row purgedSuccessRow) bool { return row.Ended.Time().IsZero() })
	if _, err := purgedSuccessTable.InsertNew(ctx, o.tx, rows...); err != nil {
		return err
	}

	for job := range added {
		err := db.Exec(ctx, o.tx, "trim a CI job's purged successes", `
			DELETE FROM ci_purged_successes`+whereRepository+`AND job_id IN (
				SELECT job_id`+o.fromPurgedSuccesses()+`AND workflow_path = ? AND (workflow_path <> '' OR workflow_name = ?)
				ORDER BY completed_at DESC, run_ms DESC LIMIT ? OFFSET ?)`,
			o.orgID, job.Repository, o.orgID, job.Repository, job.Name, job.Runner, job.Workflow.Path, job.Workflow.Name, len(rows), routing.PurgedSuccesses)
		if err != nil {
			return err
		}
	}
	return nil
}

func (o orgTx) purgedSuccesses(ctx context.Context, job routing.JobOnRunner, endedBy time.Time) ([]successRow, error) {
	workflow, args := mayBeWorkflow(job.Workflow)
	return db.Select[successRow](ctx, o.tx, "list a CI job's purged successes",
		`SELECT completed_at, run_ms`+o.fromPurgedSuccesses()+`AND completed_at <= ? AND `+workflow,
		append([]any{o.orgID, job.Repository, job.Name, job.Runner, db.UnixMillis(endedBy)}, args...)...)
}
