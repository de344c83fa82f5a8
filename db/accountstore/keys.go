package accountstore

import (
	"context"
	"strings"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

type keyRow struct {
	ID         string        `db:"id"`
	OrgID      string        `db:"org_id"`
	UserID     string        `db:"user_id"`
	Name       string        `db:"name"`
	TokenHash  string        `db:"token_hash"`
	Hint       string        `db:"hint"`
	Scopes     string        `db:"scopes"`
	CreatedAt  db.UnixMillis `db:"created_at"`
	LastUsedAt db.UnixMillis `db:"last_used_at"`
}

var keysTable = db.NewTable[keyRow]("api_keys")

func (r keyRow) key() account.Key {
	return account.Key{
		ID:         r.ID,
		Name:       r.Name,
		Hint:       r.Hint,
		Scopes:     splitScopes(r.Scopes),
		CreatedAt:  r.CreatedAt.Time(),
		LastUsedAt: r.LastUsedAt.Time(),
	}
}

func (s *Store) CreateKey(ctx context.Context, owner account.Caller, key account.Key, tokenHash string) error {
	return s.db.Write(ctx, func(tx db.Tx) error {
		return keysTable.Insert(ctx, tx, keyRow{
			ID:        key.ID,
			OrgID:     owner.Org.ID,
			UserID:    owner.User.ID,
			Name:      key.Name,
			TokenHash: tokenHash,
			Hint:      key.Hint,
			Scopes:    joinScopes(key.Scopes),
			CreatedAt: db.UnixMillis(key.CreatedAt),
		})
	})
}

func (s *Store) Keys(ctx context.Context, owner account.Caller) ([]account.Key, error) {
	rows, err := db.Select[keyRow](ctx, s.db, "list API keys", `
		SELECT `+keysTable.Columns()+` FROM api_keys
		WHERE org_id = ? AND user_id = ? ORDER BY created_at DESC, id`, owner.Org.ID, owner.User.ID)
	return domain.Map(rows, keyRow.key), err
}

func (s *Store) DeleteKey(ctx context.Context, owner account.Caller, id string) (bool, error) {
	deleted, err := db.ExecCount(ctx, s.db, "delete an API key",
		`DELETE FROM api_keys WHERE id = ? AND org_id = ? AND user_id = ?`, id, owner.Org.ID, owner.User.ID)
	return deleted > 0, err
}

type keyIdentityRow struct {
	orgFields
	userFields
	Role       account.Role  `db:"role"`
	Name       string        `db:"name"`
	Hint       string        `db:"hint"`
	Scopes     string        `db:"scopes"`
	LastUsedAt db.UnixMillis `db:"last_used_at"`
}

func (s *Store) KeyIdentity(ctx context.Context, tokenHash string) (*account.KeyIdentity, error) {
	row, found, err := db.Find[keyIdentityRow](ctx, s.db, "find an API key", `
		SELECT `+orgColumns+`, k.user_id, u.email, m.role, k.name, k.hint, k.scopes, k.last_used_at FROM api_keys k
		JOIN memberships m ON m.org_id = k.org_id AND m.user_id = k.user_id
		JOIN organizations o ON o.id = k.org_id JOIN users u ON u.id = k.user_id
		WHERE k.token_hash = ?`, tokenHash)
	if !found {
		return nil, err
	}
	return &account.KeyIdentity{
		Caller:     account.Caller{User: row.user(), Org: row.organization(), Role: row.Role, ByKey: true, KeyLabel: account.Key{Name: row.Name, Hint: row.Hint}.Label(), Scopes: splitScopes(row.Scopes)},
		LastUsedAt: row.LastUsedAt.Time(),
	}, nil
}

func (s *Store) MarkKeyUsed(ctx context.Context, tokenHash string, at time.Time) error {
	return db.Exec(ctx, s.db, "mark an API key used",
		`UPDATE api_keys SET last_used_at = ? WHERE token_hash = ?`, db.UnixMillis(at), tokenHash)
}

func joinScopes(scopes []account.Scope) string {
	return strings.Join(domain.Map(scopes, func(scope account.Scope) string { return string(scope) }), ",")
}

func splitScopes(text string) []account.Scope {
	return domain.Map(strings.Split(text, ","), func(name string) account.Scope { return account.Scope(name) })
}
