package cistore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/ci/opportunities"
	"autopilot/domain/ci/settings"
)

type opportunityStore struct{ store }

func (s opportunityStore) View(ctx context.Context, orgID string, read func(opportunities.Reader) error) error {
	return s.report(ctx, orgID, func(o orgTx) error { return read(o) })
}

func (o orgTx) AllLevelSettings(ctx context.Context) (map[settings.Level]opportunities.LevelSettings, error) {
	levels := map[settings.Level]opportunities.LevelSettings{}
	err := db.Each(ctx, o.tx, "list all CI settings", func(row settingsRow) error {
		levels[settings.Level(row.levelColumns)] = opportunities.LevelSettings{Values: row.Values.V}
		return nil
	}, `SELECT repository, workflow_path, settings FROM ci_settings WHERE org_id = ?`, o.orgID)
	if err != nil {
		return nil, err
	}

	return levels, db.Each(ctx, o.tx, "list all label settings", func(row labelSettingRow) error {
		level := settings.Level(row.levelColumns)
		own := levels[level]
		own.Labels = append(own.Labels, settings.LabelSetting{Level: level, Label: row.Label, Enabled: row.Enabled})
		levels[level] = own
		return nil
	}, `SELECT repository, workflow_path, label, enabled FROM ci_labels WHERE org_id = ? ORDER BY label`, o.orgID)
}

func (o orgTx) Hosting(ctx context.Context) (map[string]bool, error) {
	hosting := map[string]bool{}
	return hosting, db.Each(ctx, o.tx, "list where repositories are hosted", func(row repositoryRow) error {
		hosting[row.Name] = hosting[row.Name] || *row.EnterpriseServer
		return nil
	}, `SELECT name, enterprise_server FROM ci_repositories WHERE org_id = ? AND enterprise_server IS NOT NULL`, o.orgID)
}
