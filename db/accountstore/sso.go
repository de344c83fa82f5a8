package accountstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

func (t accountTx) MappedOrganization(ctx context.Context, name string) (*account.Organization, error) {
	key := domain.Normalize(name)
	return findOne(ctx, t.q, "find a mapping's organization", orgFields.organization, `
		SELECT `+orgColumns+` FROM organizations o
		WHERE o.id = COALESCE((SELECT org_id FROM sso_organizations WHERE name_key = ?), ?)`, key, key)
}

func (t accountTx) BindOrganization(ctx context.Context, name, orgID string) error {
	return db.Exec(ctx, t.tx, "remember a mapping's organization",
		`INSERT INTO sso_organizations (name_key, org_id) VALUES (?, ?)`, domain.Normalize(name), orgID)
}

func (t accountTx) UseNonce(ctx context.Context, nonceHash string, expiresAt time.Time) (bool, error) {
	added, err := db.ExecCount(ctx, t.tx, "use a nonce",
		`INSERT INTO sso_used_nonces (nonce_hash, expires_at) VALUES (?, ?) ON CONFLICT DO NOTHING`, nonceHash, db.UnixMillis(expiresAt))
	return added > 0, err
}

func (t accountTx) CreatePendingLink(ctx context.Context, tokenHash string, arrival account.Arrival, expiresAt time.Time) error {
	return db.Exec(ctx, t.tx, "create a pending link",
		`INSERT INTO sso_pending_links (token_hash, arrival, expires_at) VALUES (?, ?, ?)`, tokenHash, db.AsJSON(arrival), db.UnixMillis(expiresAt))
}

func (r reader) PendingLink(ctx context.Context, tokenHash string, now time.Time) (*account.Arrival, error) {
	return findOne(ctx, r.q, "find a pending link", func(stored db.JSON[account.Arrival]) account.Arrival { return stored.V },
		`SELECT arrival FROM sso_pending_links WHERE token_hash = ? AND expires_at > ?`, tokenHash, db.UnixMillis(now))
}

func (t accountTx) DeletePendingLink(ctx context.Context, tokenHash string) error {
	return db.Exec(ctx, t.tx, "delete a pending link", `DELETE FROM sso_pending_links WHERE token_hash = ?`, tokenHash)
}
