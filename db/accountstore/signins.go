package accountstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/account"
)

func (t accountTx) CreateSignIn(ctx context.Context, signIn account.SignIn) error {
	return db.Exec(ctx, t.tx, "create a sign-in", `INSERT INTO sign_ins (token_hash, user_id, org_id, by_sso, expires_at) VALUES (?, ?, ?, ?, ?)`,
		signIn.TokenHash, signIn.User.ID, signIn.OrgID, signIn.BySSO, db.UnixMillis(signIn.ExpiresAt))
}

type signInRow struct {
	userFields
	TokenHash string        `db:"token_hash"`
	OrgID     string        `db:"org_id"`
	BySSO     bool          `db:"by_sso"`
	ExpiresAt db.UnixMillis `db:"expires_at"`
}

func (r signInRow) signIn() account.SignIn {
	return account.SignIn{TokenHash: r.TokenHash, User: r.user(), OrgID: r.OrgID, BySSO: r.BySSO, ExpiresAt: r.ExpiresAt.Time()}
}

func (s *Store) SignIn(ctx context.Context, tokenHash string, now time.Time) (*account.SignIn, error) {
	return findOne(ctx, s.db, "find a sign-in", signInRow.signIn, `
		SELECT s.token_hash, s.user_id, u.email, s.org_id, s.by_sso, s.expires_at FROM sign_ins s JOIN users u ON u.id = s.user_id
		WHERE s.token_hash = ? AND s.expires_at > ?`, tokenHash, db.UnixMillis(now))
}

func (s *Store) ChooseOrganization(ctx context.Context, signIn account.SignIn, orgID string) error {
	return s.db.Write(ctx, func(tx db.Tx) error {
		if err := (accountTx{tx: tx}).RememberOrganization(ctx, signIn.User.ID, orgID); err != nil {
			return err
		}
		return db.Exec(ctx, tx, "switch a sign-in's organization",
			`UPDATE sign_ins SET org_id = ? WHERE token_hash = ?`, orgID, signIn.TokenHash)
	})
}

func (t accountTx) RememberOrganization(ctx context.Context, userID, orgID string) error {
	return db.Exec(ctx, t.tx, "remember a user's organization", `UPDATE users SET last_org_id = ? WHERE id = ?`, orgID, userID)
}

func (s *Store) DeleteSignIn(ctx context.Context, tokenHash string) error {
	return db.Exec(ctx, s.db, "delete a sign-in", `DELETE FROM sign_ins WHERE token_hash = ?`, tokenHash)
}

func (t accountTx) DeleteSignIns(ctx context.Context, userID string) error {
	return db.Exec(ctx, t.tx, "delete a user's sign-ins", `DELETE FROM sign_ins WHERE user_id = ?`, userID)
}
