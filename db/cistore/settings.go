package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/settings"
)

const (
	whereLevel           = ` WHERE org_id = ? AND repository = ? AND workflow_path = ? `
	whereLevelOrNarrower = ` WHERE org_id = ? AND ? IN ('', repository) AND ? IN ('', workflow_path) `
	whereLevelOrWider    = ` WHERE org_id = ? AND repository IN ('', ?) AND workflow_path IN ('', ?) `
)

// levelColumns is a settings.Level in a row. The two convert to each other.
type levelColumns struct {
	Repository   string `db:"repository"`
	WorkflowPath string `db:"workflow_path"`
}

type settingsRow struct {
	OrgID string `db:"org_id"`
	levelColumns
	Values db.JSON[settings.Values] `db:"settings"`
}

type labelSettingRow struct {
	OrgID string `db:"org_id"`
	levelColumns
	Label   string `db:"label"`
	Enabled bool   `db:"enabled"`
}

var (
	settingsTable     = db.NewTable[settingsRow]("ci_settings", "org_id", "repository", "workflow_path")
	labelSettingTable = db.NewTable[labelSettingRow]("ci_labels")
)

func (o orgTx) Config(ctx context.Context, level settings.Level) (config settings.Config, err error) {
	if config.Settings, err = o.SettingsAbove(ctx, level); err != nil {
		return config, err
	}
	if config.Labels, err = o.labelSettings(ctx, level); err != nil {
		return config, err
	}
	if config.Providers, err = o.providers(ctx); err != nil {
		return config, err
	}
	if config.OwnRunners, err = o.OwnRunners(ctx); err != nil {
		return config, err
	}
	if config.SeenLabels, err = o.seenLabels(ctx, level.Repository); err != nil {
		return config, err
	}

	traits, err := repositories.TraitsOf(ctx, o, level.Repository)
	config.Public = traits.Public
	config.VisibilityKnown = traits.VisibilityKnown
	config.EnterpriseServer = traits.EnterpriseServer
	return config, err
}

func (o orgTx) SettingsAbove(ctx context.Context, level settings.Level) (map[settings.Level]settings.Values, error) {
	rows, err := db.Select[settingsRow](ctx, o.tx, "list CI settings",
		`SELECT repository, workflow_path, settings FROM ci_settings`+whereLevelOrWider, o.orgID, level.Repository, level.WorkflowPath)

	byLevel := map[settings.Level]settings.Values{}
	for _, row := range rows {
		byLevel[settings.Level(row.levelColumns)] = row.Values.V
	}
	return byLevel, err
}

func (o orgTx) SaveSettings(ctx context.Context, level settings.Level, values settings.Values) error {
	if values.IsZero() {
		return db.Exec(ctx, o.tx, "delete CI settings", `DELETE FROM ci_settings`+whereLevel, o.orgID, level.Repository, level.WorkflowPath)
	}
	return settingsTable.Upsert(ctx, o.tx, settingsRow{OrgID: o.orgID, levelColumns: levelColumns(level), Values: db.AsJSON(values)})
}

func (o orgTx) labelSettings(ctx context.Context, level settings.Level) ([]settings.LabelSetting, error) {
	return o.labelSettingsWhere(ctx, whereLevelOrWider, o.orgID, level.Repository, level.WorkflowPath)
}

func (o orgTx) AllLabelSettings(ctx context.Context) ([]settings.LabelSetting, error) {
	return o.labelSettingsWhere(ctx, ` WHERE org_id = ? `, o.orgID)
}

func (o orgTx) labelSettingsWhere(ctx context.Context, where string, args ...any) ([]settings.LabelSetting, error) {
	rows, err := db.Select[labelSettingRow](ctx, o.tx, "list label settings",
		`SELECT repository, workflow_path, label, enabled FROM ci_labels`+where+`ORDER BY repository, workflow_path, label`, args...)
	return domain.Map(rows, func(row labelSettingRow) settings.LabelSetting {
		return settings.LabelSetting{Level: settings.Level(row.levelColumns), Label: row.Label, Enabled: row.Enabled}
	}), err
}

func (o orgTx) SaveLabels(ctx context.Context, level settings.Level, labels []settings.LabelSetting) error {
	err := db.Exec(ctx, o.tx, "delete label settings", `DELETE FROM ci_labels`+whereLevel, o.orgID, level.Repository, level.WorkflowPath)
	if err != nil {
		return err
	}

	rows := domain.Map(labels, func(setting settings.LabelSetting) labelSettingRow {
		return labelSettingRow{OrgID: o.orgID, levelColumns: levelColumns(level), Label: setting.Label, Enabled: setting.Enabled}
	})
	return labelSettingTable.Insert(ctx, o.tx, rows...)
}
