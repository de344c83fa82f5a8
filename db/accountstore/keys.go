package accountstore

import (
	"context"
	"strings"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

// keyColumns selects a keyRow from keyTables.
const (
	keyColumns = `k.id, k.name, k.hint, k.scopes, k.created_by, k.created_at, k.expires_at, k.last_used_at,
		COALESCE(k.user_id, '') AS user_id, COALESCE(u.email, '') AS email`
	keyTables = `api_keys k LEFT JOIN users u ON u.id = k.user_id`
)

type keyRow struct {
	userFields
	ID         string        `db:"id"`
	Name       string        `db:"name"`
	Hint       string        `db:"hint"`
	Scopes     string        `db:"scopes"`
	CreatedBy  string        `db:"created_by"`
	CreatedAt  db.UnixMillis `db:"created_at"`
	ExpiresAt  db.UnixMillis `db:"expires_at"`
	LastUsedAt db.UnixMillis `db:"last_used_at"`
}

func (r keyRow) key() account.Key {
	return account.Key{
		ID:         r.ID,
		Name:       r.Name,
		Hint:       r.Hint,
		Scopes:     splitScopes(r.Scopes),
		Holder:     r.user(),
		CreatedBy:  r.CreatedBy,
		CreatedAt:  r.CreatedAt.Time(),
		ExpiresAt:  r.ExpiresAt.Time(),
		LastUsedAt: r.LastUsedAt.Time(),
	}
}

func (t accountTx) CreateKey(ctx context.Context, orgID string, key account.Key, tokenHash string) error {
	return db.Exec(ctx, t.tx, "create an API key", `
		INSERT INTO api_keys (id, org_id, user_id, name, token_hash, hint, scopes, created_by, created_at, expires_at)
		VALUES (`+db.Placeholders(10)+`)`,
		key.ID, orgID, domain.OrNil(key.Holder.ID), key.Name, tokenHash, key.Hint, joinScopes(key.Scopes),
		key.CreatedBy, db.UnixMillis(key.CreatedAt), db.UnixMillis(key.ExpiresAt))
}

func (r reader) Keys(ctx context.Context, orgID string) ([]account.Key, error) {
	rows, err := db.Select[keyRow](ctx, r.q, "list API keys",
		`SELECT `+keyColumns+` FROM `+keyTables+` WHERE k.org_id = ? ORDER BY k.created_at DESC, k.id`, orgID)
	return domain.Map(rows, keyRow.key), err
}

func (t accountTx) GiveKeyToOrganization(ctx context.Context, id string, scopes []account.Scope) error {
	return db.Exec(ctx, t.tx, "give an API key to its organization", `UPDATE api_keys SET user_id = NULL, scopes = ? WHERE id = ?`, joinScopes(scopes), id)
}

func (t accountTx) RenameKeyCreator(ctx context.Context, from, to string) error {
	return db.Exec(ctx, t.tx, "rename the creator of API keys", `UPDATE api_keys SET created_by = ? WHERE created_by = ?`, to, from)
}

func (t accountTx) DeleteKey(ctx context.Context, id string) error {
	return db.Exec(ctx, t.tx, "delete an API key", `DELETE FROM api_keys WHERE id = ?`, id)
}

type keyIdentityRow struct {
	keyRow
	orgFields
	Role account.Role `db:"role"`
}

func (r keyIdentityRow) identity() account.KeyIdentity {
	return account.KeyIdentity{Key: r.key(), Org: r.organization(), HolderRole: r.Role}
}

const (
	keyIdentityColumns = keyColumns + `, ` + orgColumns + `, COALESCE(m.role, '') AS role`
	keyIdentityTables  = keyTables + `
		JOIN organizations o ON o.id = k.org_id LEFT JOIN memberships m ON m.org_id = k.org_id AND m.user_id = k.user_id`
)

func (s *Store) KeyIdentity(ctx context.Context, tokenHash string) (*account.KeyIdentity, error) {
	// Routing waits for this.
	return findOne(ctx, s.db.Priority(), "find an API key", keyIdentityRow.identity,
		`SELECT `+keyIdentityColumns+` FROM `+keyIdentityTables+` WHERE k.token_hash = ?`, tokenHash)
}

type hashedKeyRow struct {
	keyIdentityRow
	TokenHash string `db:"token_hash"`
}

func (s *Store) RecentKeys(ctx context.Context, since time.Time, limit int) (map[string]account.KeyIdentity, error) {
	const activeAt = `COALESCE(k.last_used_at, k.created_at)`
	keys := map[string]account.KeyIdentity{}
	err := db.Each(ctx, s.db, "list recent API keys", func(row hashedKeyRow) error {
		keys[row.TokenHash] = row.identity()
		return nil
	}, `SELECT k.token_hash, `+keyIdentityColumns+` FROM `+keyIdentityTables+`
		WHERE `+activeAt+` >= ? ORDER BY `+activeAt+` DESC LIMIT ?`, db.UnixMillis(since), limit)
	return keys, err
}

func (s *Store) MarkKeyUsed(ctx context.Context, tokenHash string, at time.Time) error {
	return db.Exec(ctx, s.db, "mark an API key used",
		`UPDATE api_keys SET last_used_at = ? WHERE token_hash = ?`, db.UnixMillis(at), tokenHash)
}

func joinScopes(scopes []account.Scope) string {
	return strings.Join(domain.Map(scopes, func(scope account.Scope) string { return string(scope) }), ",")
}

func splitScopes(text string) []account.Scope {
	return domain.Map(domain.SplitList(text), func(name string) account.Scope { return account.Scope(name) })
}

func (s *Store) Silence() time.Duration {
	return s.db.Silence()
}
