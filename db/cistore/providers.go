package cistore

import (
	"context"
	"slices"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
)

type providerRow struct {
	OrgID    string                             `db:"org_id"`
	Provider string                             `db:"provider"`
	Settings db.JSON[settings.ProviderSettings] `db:"settings"`
}

type suggestionRow struct {
	OrgID    string        `db:"org_id"`
	Provider string        `db:"provider"`
	By       string        `db:"suggested_by"`
	At       db.UnixMillis `db:"suggested_at"`
	Note     string        `db:"note"`
}

var (
	providerTable   = db.NewTable[providerRow]("ci_providers", "org_id", "provider")
	suggestionTable = db.NewTable[suggestionRow]("ci_suggestions", "org_id", "provider", "suggested_by")
)

func (o orgTx) providers(ctx context.Context) (map[string]settings.ProviderSettings, error) {
	rows, err := db.Select[providerRow](ctx, o.tx, "list CI provider settings",
		`SELECT provider, settings FROM ci_providers WHERE org_id = ?`, o.orgID)

	byName := map[string]settings.ProviderSettings{}
	for _, row := range rows {
		byName[row.Provider] = row.Settings.V
	}
	return byName, err
}

func (o orgTx) SaveProvider(ctx context.Context, provider string, values settings.ProviderSettings) error {
	return providerTable.Upsert(ctx, o.tx, providerRow{OrgID: o.orgID, Provider: provider, Settings: db.AsJSON(values)})
}

func (o orgTx) RemoveProviderSettings(ctx context.Context, provider string) error {
	return db.Exec(ctx, o.tx, "delete CI provider settings", `DELETE FROM ci_providers WHERE org_id = ? AND provider = ?`, o.orgID, provider)
}

func (o orgTx) RemoveAllowedProvider(ctx context.Context, provider string) ([]runners.ProviderListChange, error) {
	levels, err := o.SetLevels(ctx)
	if err != nil {
		return nil, err
	}

	var changes []runners.ProviderListChange
	for _, level := range levels {
		before := level.Own.AllowedProviders
		if !slices.Contains(before, provider) {
			continue
		}

		// DeleteFunc leaves an empty list and not nil, which would allow every provider.
		after := slices.DeleteFunc(slices.Clone(before), func(name string) bool { return name == provider })
		level.Own.AllowedProviders = after
		if err := o.SaveSettings(ctx, level.Level, level.Own); err != nil {
			return nil, err
		}
		changes = append(changes, runners.ProviderListChange{Level: level.String(), Before: before, After: after})
	}
	return changes, nil
}

func (o orgTx) Suggestions(ctx context.Context) ([]settings.Suggestion, error) {
	rows, err := db.Select[suggestionRow](ctx, o.tx, "list provider suggestions",
		`SELECT `+suggestionTable.Columns()+` FROM ci_suggestions WHERE org_id = ? ORDER BY suggested_at DESC, provider`, o.orgID)
	return domain.Map(rows, func(row suggestionRow) settings.Suggestion {
		return settings.Suggestion{Provider: row.Provider, Note: row.Note, By: row.By, At: row.At.Time()}
	}), err
}

func (o orgTx) SaveSuggestion(ctx context.Context, s settings.Suggestion) error {
	row := suggestionRow{OrgID: o.orgID, Provider: s.Provider, By: s.By, At: db.UnixMillis(s.At), Note: s.Note}
	return suggestionTable.Upsert(ctx, o.tx, row)
}

func (o orgTx) RemoveSuggestion(ctx context.Context, provider string) error {
	return db.Exec(ctx, o.tx, "delete provider suggestions",
		`DELETE FROM ci_suggestions WHERE org_id = ? AND provider = ?`, o.orgID, provider)
}
