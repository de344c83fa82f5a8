package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
)

const whereRun = ` WHERE org_id = ? AND repository = ? AND run_id = ? `

type runRow struct {
	OrgID        string `db:"org_id"`
	Repository   string `db:"repository"`
	RunID        string `db:"run_id"`
	WorkflowPath string `db:"workflow_path"`
	EndedAttempt int    `db:"ended_attempt"`
}

var runTable = db.NewTable[runRow]("ci_runs", "org_id", "repository", "run_id")

func (o orgTx) Run(ctx context.Context, key routing.RunKey) (routing.Run, error) {
	args := []any{o.orgID, key.Repository, key.ID}

	// A run has no row until a RunEvent comes, but it may already have decisions and jobs.
	row, _, err := db.Find[runRow](ctx, o.tx, "get a CI run", `SELECT workflow_path, ended_attempt FROM ci_runs`+whereRun, args...)
	if err != nil {
		return routing.Run{}, err
	}

	decisions, err := db.Select[decisionRow](ctx, o.tx, "list a CI run's decisions",
		`SELECT decision FROM ci_decisions`+o.tx.IndexedBy("ci_decisions_by_run")+whereRun+`ORDER BY decided_at, id`, args...)
	if err != nil {
		return routing.Run{}, err
	}

	jobs, err := db.Select[jobRow](ctx, o.tx, "list a CI run's jobs", selectJobs+whereRun+`ORDER BY id`, args...)
	if err != nil {
		return routing.Run{}, err
	}

	return routing.Run{
		RunKey:       key,
		WorkflowPath: row.WorkflowPath,
		EndedAttempt: row.EndedAttempt,
		Decisions:    domain.Map(decisions, func(row decisionRow) routing.Decision { return row.Decision.V }),
		Jobs:         domain.Map(jobs, jobRow.toJob),
	}, nil
}

func (o orgTx) SaveRun(ctx context.Context, run routing.Run) error {
	return runTable.Upsert(ctx, o.tx, runRow{
		OrgID:        o.orgID,
		Repository:   run.Repository,
		RunID:        run.ID,
		WorkflowPath: run.WorkflowPath,
		EndedAttempt: run.EndedAttempt,
	})
}
