package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/routing"
	"autopilot/domain/ci/settings"
)

type workflowFileRow struct {
	OrgID        string                `db:"org_id"`
	Repository   string                `db:"repository"`
	WorkflowPath string                `db:"workflow_path"`
	Jobs         db.JSON[jobname.File] `db:"jobs"`
	ReadAt       db.UnixMillis         `db:"read_at"`
	Denied       bool                  `db:"denied"`
}

var workflowFileTable = db.NewTable[workflowFileRow]("ci_workflow_files", "org_id", "repository", "workflow_path")

func (o orgTx) WorkflowFile(ctx context.Context, workflow settings.Level) (routing.WorkflowFile, error) {
	row, _, err := db.Find[workflowFileRow](ctx, o.tx, "get a workflow file",
		`SELECT jobs, read_at, denied FROM ci_workflow_files`+whereRepository+`AND workflow_path = ?`, o.orgID, workflow.Repository, workflow.WorkflowPath)
	return routing.WorkflowFile{Jobs: row.Jobs.V, ReadAt: row.ReadAt.Time(), Denied: row.Denied}, err
}

func (o orgTx) SaveWorkflowFile(ctx context.Context, workflow settings.Level, file routing.WorkflowFile) error {
	return workflowFileTable.Upsert(ctx, o.tx, workflowFileRow{
		OrgID:        o.orgID,
		Repository:   workflow.Repository,
		WorkflowPath: workflow.WorkflowPath,
		Jobs:         db.AsJSON(file.Jobs),
		ReadAt:       db.UnixMillis(file.ReadAt),
		Denied:       file.Denied,
	})
}
