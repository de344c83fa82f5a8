package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
)

const whereRun = ` WHERE org_id = ? AND repository = ? AND run_id = ? `

type runRow struct {
	OrgID          string                     `db:"org_id"`
	Repository     string                     `db:"repository"`
	RunID          string                     `db:"run_id"`
	WorkflowPath   string                     `db:"workflow_path"`
	LastAttempt    int                        `db:"last_attempt"`
	EndedAttempt   int                        `db:"ended_attempt"`
	RescuedAttempt int                        `db:"rescued_attempt"`
	ExpiredUpTo    db.UnixMillis              `db:"expired_up_to"`
	Evidence       db.JSON[*routing.Evidence] `db:"evidence"`
}

var runTable = db.NewTable[runRow]("ci_runs", "org_id", "repository", "run_id")

func (o orgTx) Run(ctx context.Context, key routing.RunKey) (routing.Run, error) {
	// A run that release 0.1 stored may have decisions and jobs, but no row.
	row, _, err := db.Find[runRow](ctx, o.tx, "get a CI run",
		`SELECT `+runTable.Columns()+` FROM ci_runs`+whereRun, o.orgID, key.Repository, key.ID)
	if err != nil {
		return routing.Run{}, err
	}

	decisions, err := o.runDecisions(ctx, key)
	return routing.Run{
		RunKey:         key,
		WorkflowPath:   row.WorkflowPath,
		LastAttempt:    row.LastAttempt,
		EndedAttempt:   row.EndedAttempt,
		RescuedAttempt: row.RescuedAttempt,
		ExpiredUpTo:    row.ExpiredUpTo.Time(),
		Evidence:       row.Evidence.V,
		Decisions:      decisions,
	}, err
}

func (o orgTx) SaveRun(ctx context.Context, run routing.Run) error {
	return runTable.Upsert(ctx, o.tx, runRow{
		OrgID:          o.orgID,
		Repository:     run.Repository,
		RunID:          run.ID,
		WorkflowPath:   run.WorkflowPath,
		LastAttempt:    run.LastAttempt,
		EndedAttempt:   run.EndedAttempt,
		RescuedAttempt: run.RescuedAttempt,
		ExpiredUpTo:    db.UnixMillis(run.ExpiredUpTo),
		Evidence:       db.AsJSON(run.Evidence),
	})
}

func (s routingStore) RunsWithStalePlacements(ctx context.Context, placed domain.Period, limit int) ([]routing.OrgRun, error) {
	rows, err := db.Select[runRow](ctx, s.db, "list CI runs with stale placements", `
		SELECT DISTINCT org_id, repository, run_id FROM ci_jobs p`+s.db.IndexedBy("ci_jobs_estimates")+`
		WHERE stage < 3 AND NOT legacy AND (stage = 0 OR saved > 0) AND counted_at >= ? AND counted_at < ? AND EXISTS (
			SELECT 1 FROM ci_runs r WHERE r.org_id = p.org_id AND r.repository = p.repository AND r.run_id = p.run_id AND r.last_attempt > 0
		) LIMIT ?`, db.UnixMillis(placed.From), db.UnixMillis(placed.To), limit)

	return domain.Map(rows, func(row runRow) routing.OrgRun {
		return routing.OrgRun{OrgID: row.OrgID, RunKey: routing.RunKey{Repository: row.Repository, ID: row.RunID}}
	}), err
}
