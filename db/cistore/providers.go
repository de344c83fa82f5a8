package cistore

import (
	"context"

	"github.com/jmoiron/sqlx"

	"autopilot/db"
	"autopilot/domain/ci"
)

func (r reader) providers(ctx context.Context) (map[string]ci.ProviderSettings, error) {
	byName := map[string]ci.ProviderSettings{}
	return byName, r.Each(ctx, func(rows *sqlx.Rows) error {
		var name string
		var settings db.JSON[ci.ProviderSettings]
		err := rows.Scan(&name, &settings)
		byName[name] = settings.V
		return err
	}, `SELECT provider, settings FROM ci_providers WHERE org_id = ?`, r.orgID)
}

func (l ledger) SaveProvider(ctx context.Context, provider string, settings ci.ProviderSettings) error {
	return l.exec(ctx, `
		INSERT INTO ci_providers (org_id, provider, settings) VALUES (?, ?, ?)
		ON CONFLICT (org_id, provider) DO UPDATE SET settings = excluded.settings`, provider, db.AsJSON(settings))
}

func (r reader) OwnRunners(ctx context.Context) ([]ci.OwnRunner, error) {
	return db.SelectJSON[ci.OwnRunner](ctx, r.Conn, `SELECT runner FROM ci_own_runners WHERE org_id = ? ORDER BY label`, r.orgID)
}

func (l ledger) SaveOwnRunners(ctx context.Context, runners []ci.OwnRunner) error {
	if err := l.exec(ctx, `DELETE FROM ci_own_runners WHERE org_id = ?`); err != nil {
		return err
	}
	rows := make([][]any, len(runners))
	for i, runner := range runners {
		rows[i] = []any{l.orgID, runner.Label, db.AsJSON(runner)}
	}
	return l.InsertRows(ctx, `INSERT INTO ci_own_runners (org_id, label, runner)`, "", rows)
}

func (r reader) Suggestions(ctx context.Context) ([]ci.Suggestion, error) {
	return collect(ctx, r.Conn, func(s *ci.Suggestion) []any { return []any{&s.Provider, &s.By, (*moment)(&s.At), &s.Note} },
		`SELECT provider, suggested_by, suggested_at, note FROM ci_suggestions WHERE org_id = ? ORDER BY suggested_at DESC, provider`, r.orgID)
}

func (l ledger) SaveSuggestion(ctx context.Context, s ci.Suggestion) error {
	return l.exec(ctx, `
		INSERT INTO ci_suggestions (org_id, provider, suggested_by, suggested_at, note) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (org_id, provider, suggested_by) DO UPDATE SET `+db.Replacing("suggested_at, note"), s.Provider, s.By, moment(s.At), s.Note)
}

func (l ledger) RemoveSuggestion(ctx context.Context, provider string) error {
	return l.exec(ctx, `DELETE FROM ci_suggestions WHERE org_id = ? AND provider = ?`, provider)
}
