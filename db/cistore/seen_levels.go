package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/ci/settings"
)

type seenLevelRow struct {
	OrgID string `db:"org_id"`
	levelColumns
}

var seenLevelTable = db.NewTable[seenLevelRow]("ci_seen_levels")

func (o orgTx) TouchLevel(ctx context.Context, level settings.Level) error {
	rows := []seenLevelRow{{OrgID: o.orgID, levelColumns: levelColumns{Repository: level.Repository}}}

	// GitHub may report a path of a kind that no level can name, and a list of levels must not offer it.
	if settings.CleanWorkflowPath(level.WorkflowPath) != "" {
		rows = append(rows, seenLevelRow{OrgID: o.orgID, levelColumns: levelColumns(level)})
	}

	_, err := seenLevelTable.InsertNew(ctx, o.tx, rows...)
	return err
}
