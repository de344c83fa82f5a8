package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/settings"
)

type seenLevelRow struct {
	OrgID string `db:"org_id"`
	levelColumns
}

type knownLevelRow struct {
	levelColumns
	Values db.JSON[settings.Values] `db:"settings"`
	Labels int                      `db:"labels"`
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

// These select the levels that have been set, and those that have been seen as well. Each table takes the organization's id.
const (
	selectSetLevels = `
		SELECT repository, workflow_path, settings, 0 AS labels FROM ci_settings WHERE org_id = ?
		UNION ALL SELECT repository, workflow_path, NULL, 1 FROM ci_labels WHERE org_id = ?`
	selectKnownLevels = selectSetLevels + `
		UNION ALL SELECT repository, workflow_path, NULL, 0 FROM ci_seen_levels WHERE org_id = ?`
)

func (o orgTx) Levels(ctx context.Context) ([]settings.KnownLevel, error) {
	return o.levelsIn(ctx, selectKnownLevels, o.orgID, o.orgID, o.orgID)
}

func (o orgTx) SetLevels(ctx context.Context) ([]settings.KnownLevel, error) {
	return o.levelsIn(ctx, selectSetLevels, o.orgID, o.orgID)
}

func (o orgTx) levelsIn(ctx context.Context, subquery string, args ...any) ([]settings.KnownLevel, error) {
	rows, err := db.Select[knownLevelRow](ctx, o.tx, "list CI levels", `
		SELECT repository, workflow_path, coalesce(max(settings), '{}') AS settings, sum(labels) AS labels FROM (`+subquery+`) AS known
		GROUP BY repository, workflow_path ORDER BY repository, workflow_path`, args...)
	return domain.Map(rows, func(row knownLevelRow) settings.KnownLevel {
		return settings.KnownLevel{Level: settings.Level(row.levelColumns), Own: row.Values.V, Labels: row.Labels}
	}), err
}

func (o orgTx) RepositoryNames(ctx context.Context, containing string, limit int) ([]string, error) {
	return db.Select[string](ctx, o.tx, "list the names of repositories", `
		SELECT DISTINCT repository FROM (`+selectKnownLevels+`) AS known
		WHERE repository <> '' AND repository LIKE ? ESCAPE '\' ORDER BY repository LIMIT ?`,
		o.orgID, o.orgID, o.orgID, db.LikeContaining(containing), limit)
}

func (o orgTx) FormerRepositoryNames(ctx context.Context) ([]string, error) {
	return db.Select[string](ctx, o.tx, "list the former names of repositories",
		`SELECT DISTINCT name FROM ci_former_names WHERE org_id = ? ORDER BY name`, o.orgID)
}

func (o orgTx) WorkflowPaths(ctx context.Context, repository string) ([]string, error) {
	return db.Select[string](ctx, o.tx, "list a repository's workflows", `
		SELECT DISTINCT workflow_path FROM (`+selectKnownLevels+`) AS known
		WHERE repository = ? AND workflow_path <> '' ORDER BY workflow_path`, o.orgID, o.orgID, o.orgID, repository)
}
