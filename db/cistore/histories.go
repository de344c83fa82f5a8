package cistore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

// maxHistories bounds what a routing call reads of a workflow whose job names keep changing, such as by holding a commit.
const maxHistories = 5000

type historyRow struct {
	OrgID        string               `db:"org_id"`
	Repository   string               `db:"repository"`
	Workflow     string               `db:"workflow"`
	Name         string               `db:"name"`
	Runner       string               `db:"runner"`
	WorkflowPath string               `db:"workflow_path"`
	WorkflowName string               `db:"workflow_name"`
	Provider     string               `db:"provider"`
	Results      resultList           `db:"results"`
	Fit          db.JSON[routing.Fit] `db:"fit"`
	UpdatedAt    int64                `db:"updated_at"`
	FailedAt     db.UnixMillis        `db:"failed_at"`
	AmbiguousAt  db.UnixMillis        `db:"ambiguous_at"`
}

const whereHistory = ` WHERE org_id = ? AND repository = ? AND workflow = ? AND name = ? AND runner = ? `

var (
	historyTable    = db.NewTable[historyRow]("ci_job_histories", "org_id", "repository", "workflow", "name", "runner")
	selectHistories = `SELECT ` + historyTable.Columns() + ` FROM ci_job_histories `
)

func (row historyRow) workflow() routing.Workflow {
	return routing.Workflow{Path: row.WorkflowPath, Name: row.WorkflowName}
}

func (row historyRow) toHistory() routing.History {
	return routing.History{
		JobOnRunner: routing.JobOnRunner{Repository: row.Repository, Workflow: row.workflow(), Name: row.Name, Runner: row.Runner},
		Provider:    row.Provider,
		Results:     row.Results,
		Fit:         row.Fit.V,
	}
}

// mayBeWorkflow returns the condition under which a row is taken to be of a workflow. See routing.HistoryReader.
func mayBeWorkflow(w routing.Workflow) (condition string, args []any) {
	mayHaveName := `(? = '' OR workflow_name IN ('', ?))`
	if w.Path == "" {
		return mayHaveName, []any{w.Name, w.Name}
	}
	return `(workflow_path = ? OR workflow_path = '' AND ` + mayHaveName + `)`, []any{w.Path, w.Name, w.Name}
}

func (o orgTx) Histories(ctx context.Context, repository string, workflow routing.Workflow) ([]routing.History, error) {
	where, args := mayBeWorkflow(workflow)
	if workflow.Path != "" && workflow.Name != "" {
		// This says no more, but it lets the primary key skip the repository's other workflows.
		where += ` AND workflow IN (?, ?, '')`
		args = append(args, workflow.Path, workflow.Name)
	}

	rows, err := db.Select[historyRow](ctx, o.tx, "list CI job histories",
		selectHistories+`WHERE `+where+` AND org_id = ? AND repository = ? ORDER BY updated_at DESC LIMIT ?`,
		append(args, o.orgID, repository, maxHistories)...)
	return domain.Map(rows, historyRow.toHistory), err
}

func (o orgTx) historyKey(job routing.JobOnRunner) []any {
	return []any{o.orgID, job.Repository, job.Workflow.Key(), job.Name, job.Runner}
}

func (o orgTx) History(ctx context.Context, job routing.JobOnRunner) (routing.History, error) {
	row, found, err := db.Find[historyRow](ctx, o.tx, "get a CI job history", selectHistories+whereHistory, o.historyKey(job)...)
	if !found {
		return routing.History{JobOnRunner: job}, err
	}
	return row.toHistory(), nil
}

func (o orgTx) SaveHistories(ctx context.Context, histories []*routing.History) error {
	var rows []historyRow
	for _, h := range histories {
		if len(h.Results) == 0 {
			err := db.Exec(ctx, o.tx, "delete a CI job history", `DELETE FROM ci_job_histories`+whereHistory, o.historyKey(h.JobOnRunner)...)
			if err != nil {
				return err
			}
			continue
		}

		rows = append(rows, historyRow{
			OrgID:        o.orgID,
			Repository:   h.Repository,
			Workflow:     h.Workflow.Key(),
			Name:         h.Name,
			Runner:       h.Runner,
			WorkflowPath: h.Workflow.Path,
			WorkflowName: h.Workflow.Name,
			Provider:     h.Provider,
			Results:      h.Results,
			Fit:          db.AsJSON(h.Fit),
			UpdatedAt:    h.Results[0].AtMS,
			FailedAt:     db.UnixMillis(h.FailedAt()),
			AmbiguousAt:  db.UnixMillis(h.AmbiguousAt()),
		})
	}
	return historyTable.Upsert(ctx, o.tx, rows...)
}

func (o orgTx) WorkflowsWithFailures(ctx context.Context, since time.Time, limit int) ([]routing.RepositoryWorkflow, error) {
	return o.workflowsBy(ctx, "failed_at", "ci_job_histories_failed", settings.Level{}, since, limit)
}

func (o orgTx) WorkflowsWithAmbiguousJobs(
	ctx context.Context,
	level settings.Level,
	since time.Time,
	limit int,
) ([]routing.RepositoryWorkflow, error) {
	return o.workflowsBy(ctx, "ambiguous_at", "ci_job_histories_ambiguous", level, since, limit)
}

func (o orgTx) workflowsBy(
	ctx context.Context,
	column, index string,
	level settings.Level,
	since time.Time,
	limit int,
) ([]routing.RepositoryWorkflow, error) {
	rows, err := db.Select[historyRow](ctx, o.tx, "list CI workflows by "+column, `
		SELECT repository, workflow_path, max(workflow_name) AS workflow_name FROM ci_job_histories`+o.tx.IndexedBy(index)+
		whereLevelOrNarrower+`AND `+column+` > ?
		GROUP BY repository, workflow, workflow_path ORDER BY max(`+column+`) DESC, repository, workflow LIMIT ?`,
		o.orgID, level.Repository, level.WorkflowPath, db.UnixMillis(since), limit)

	return domain.Map(rows, func(row historyRow) routing.RepositoryWorkflow {
		return routing.RepositoryWorkflow{Repository: row.Repository, Workflow: row.workflow()}
	}), err
}
