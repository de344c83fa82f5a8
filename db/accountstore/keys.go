package accountstore

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"autopilot/db"
	"autopilot/domain/account"
)

func (s *Store) CreateKey(ctx context.Context, owner account.Caller, key account.Key, tokenHash string) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO api_keys (id, org_id, user_id, name, token_hash, hint, scopes, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		key.ID, owner.Org.ID, owner.User.ID, key.Name, tokenHash, key.Hint, joinScopes(key.Scopes), key.CreatedAt.UnixMilli())
	return err
}

func (s *Store) Keys(ctx context.Context, owner account.Caller) ([]account.Key, error) {
	var rows []struct {
		ID         string        `db:"id"`
		Name       string        `db:"name"`
		Hint       string        `db:"hint"`
		Scopes     string        `db:"scopes"`
		CreatedAt  int64         `db:"created_at"`
		LastUsedAt sql.NullInt64 `db:"last_used_at"`
	}
	err := s.db.Select(ctx, &rows, `
		SELECT id, name, hint, scopes, created_at, last_used_at FROM api_keys
		WHERE org_id = ? AND user_id = ? ORDER BY created_at DESC, id`, owner.Org.ID, owner.User.ID)
	keys := make([]account.Key, len(rows))
	for i, row := range rows {
		keys[i] = account.Key{
			ID: row.ID, Name: row.Name, Hint: row.Hint, Scopes: splitScopes(row.Scopes),
			CreatedAt: time.UnixMilli(row.CreatedAt), LastUsedAt: db.Time(row.LastUsedAt),
		}
	}
	return keys, err
}

func (s *Store) DeleteKey(ctx context.Context, owner account.Caller, id string) (bool, error) {
	deleted, err := s.db.Exec(ctx, `DELETE FROM api_keys WHERE id = ? AND org_id = ? AND user_id = ?`, id, owner.Org.ID, owner.User.ID)
	return deleted > 0, err
}

func (s *Store) KeyHolder(ctx context.Context, tokenHash string) (*account.KeyHolder, error) {
	var row struct {
		orgRow
		userRow
		Role       account.Role  `db:"role"`
		Scopes     string        `db:"scopes"`
		LastUsedAt sql.NullInt64 `db:"last_used_at"`
	}
	found, err := s.db.Find(ctx, &row, `
		SELECT `+orgColumns+`, k.user_id, u.email, m.role, k.scopes, k.last_used_at FROM api_keys k
		JOIN memberships m ON m.org_id = k.org_id AND m.user_id = k.user_id
		JOIN organizations o ON o.id = k.org_id JOIN users u ON u.id = k.user_id
		WHERE k.token_hash = ?`, tokenHash)
	if !found {
		return nil, err
	}
	return &account.KeyHolder{
		Caller:     account.Caller{User: row.user(), Org: row.organization(), Role: row.Role, ByKey: true, Scopes: splitScopes(row.Scopes)},
		LastUsedAt: db.Time(row.LastUsedAt),
	}, nil
}

func (s *Store) MarkKeyUsed(ctx context.Context, tokenHash string, at time.Time) error {
	_, err := s.db.Exec(ctx, `UPDATE api_keys SET last_used_at = ? WHERE token_hash = ?`, at.UnixMilli(), tokenHash)
	return err
}

func joinScopes(scopes []account.Scope) string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = string(scope)
	}
	return strings.Join(names, ",")
}

func splitScopes(text string) []account.Scope {
	var scopes []account.Scope
	for name := range strings.SplitSeq(text, ",") {
		scopes = append(scopes, account.Scope(name))
	}
	return scopes
}
