package cistore

import (
	"context"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain/ci"
)

const (
	atLevel    = ` WHERE org_id = ? AND repository = ? AND workflow_path = ? `
	aboveLevel = ` WHERE org_id = ? AND repository IN ('', ?) AND workflow_path IN ('', ?) `
)

func (r reader) Config(ctx context.Context, level ci.Level) (config ci.Config, err error) {
	if config.Settings, err = r.settings(ctx, level); err != nil {
		return config, err
	}
	config.Labels, err = collect(ctx, r.Conn, func(s *ci.LabelSetting) []any {
		return []any{&s.Level.Repository, &s.Level.WorkflowPath, &s.Label, &s.Enabled}
	}, `SELECT repository, workflow_path, label, enabled FROM ci_labels`+aboveLevel+`ORDER BY repository, workflow_path, label`, r.orgID, level.Repository, level.WorkflowPath)
	if err != nil {
		return config, err
	}
	if config.Providers, err = r.providers(ctx); err != nil {
		return config, err
	}
	if config.OwnRunners, err = r.OwnRunners(ctx); err != nil {
		return config, err
	}
	if config.Sightings, err = r.sightings(ctx); err != nil {
		return config, err
	}
	_, err = r.Find(ctx, &config.Public, `SELECT public FROM ci_seen_levels`+atLevel, r.orgID, level.Repository, "")
	return config, err
}

func (r reader) settings(ctx context.Context, level ci.Level) (map[ci.Level]ci.Settings, error) {
	byLevel := map[ci.Level]ci.Settings{}
	return byLevel, r.Each(ctx, func(rows *sqlx.Rows) error {
		var at ci.Level
		var settings db.JSON[ci.Settings]
		err := rows.Scan(&at.Repository, &at.WorkflowPath, &settings)
		byLevel[at] = settings.V
		return err
	}, `SELECT repository, workflow_path, settings FROM ci_settings`+aboveLevel, r.orgID, level.Repository, level.WorkflowPath)
}

func (l ledger) SaveSettings(ctx context.Context, level ci.Level, settings ci.Settings) error {
	if settings.IsZero() {
		return l.exec(ctx, `DELETE FROM ci_settings`+atLevel, level.Repository, level.WorkflowPath)
	}
	return l.exec(ctx, `
		INSERT INTO ci_settings (org_id, repository, workflow_path, settings) VALUES (?, ?, ?, ?)
		ON CONFLICT (org_id, repository, workflow_path) DO UPDATE SET settings = excluded.settings`, level.Repository, level.WorkflowPath, db.AsJSON(settings))
}

func (l ledger) SaveLabels(ctx context.Context, level ci.Level, labels []ci.LabelSetting) error {
	if err := l.exec(ctx, `DELETE FROM ci_labels`+atLevel, level.Repository, level.WorkflowPath); err != nil {
		return err
	}
	rows := make([][]any, len(labels))
	for i, setting := range labels {
		rows[i] = []any{l.orgID, level.Repository, level.WorkflowPath, setting.Label, setting.Enabled}
	}
	return l.InsertRows(ctx, `INSERT INTO ci_labels (org_id, repository, workflow_path, label, enabled)`, "", rows)
}

func (r reader) Levels(ctx context.Context) (levels []ci.KnownLevel, err error) {
	err = r.Each(ctx, func(rows *sqlx.Rows) error {
		var level ci.KnownLevel
		var settings db.JSON[ci.Settings]
		err := rows.Scan(&level.Repository, &level.WorkflowPath, &settings, &level.Labels)
		level.Own = settings.V
		levels = append(levels, level)
		return err
	}, `
		SELECT repository, workflow_path, coalesce(max(settings), '{}'), sum(labels) FROM (
			SELECT repository, workflow_path, settings, 0 AS labels FROM ci_settings WHERE org_id = ?
			UNION ALL SELECT repository, workflow_path, NULL, 1 FROM ci_labels WHERE org_id = ?
			UNION ALL SELECT repository, workflow_path, NULL, 0 FROM ci_seen_levels WHERE org_id = ?
		) AS known GROUP BY repository, workflow_path ORDER BY repository, workflow_path`, r.orgID, r.orgID, r.orgID)
	return levels, err
}

func (l ledger) NoteLevel(ctx context.Context, level ci.Level, private *bool) error {
	const insert = `INSERT INTO ci_seen_levels (org_id, repository, workflow_path, public) VALUES (?, ?, ?, ?) ON CONFLICT (org_id, repository, workflow_path) `
	onConflict := `DO NOTHING`
	if private != nil {
		onConflict = `DO UPDATE SET public = excluded.public WHERE ci_seen_levels.public <> excluded.public`
	}
	if err := l.exec(ctx, insert+onConflict, level.Repository, "", private != nil && !*private); err != nil || level.WorkflowPath == "" {
		return err
	}
	return l.exec(ctx, insert+`DO NOTHING`, level.Repository, level.WorkflowPath, false)
}
