package accountstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

type credentialsRow struct {
	userFields
	PasswordHash string `db:"password_hash"`
}

func (s *Store) Credentials(ctx context.Context, email string) (*account.Credentials, error) {
	row, found, err := db.Find[credentialsRow](ctx, s.db, "find a user",
		`SELECT id AS user_id, email, password_hash FROM users WHERE email = ?`, email)
	if !found {
		return nil, err
	}
	return &account.Credentials{User: row.user(), PasswordHash: row.PasswordHash}, nil
}

type orgRoleRow struct {
	orgFields
	Role account.Role `db:"role"`
}

func (r orgRoleRow) membership() account.Membership {
	return account.Membership{Org: r.organization(), Role: r.Role}
}

func (s *Store) Memberships(ctx context.Context, userID string) ([]account.Membership, error) {
	return listMemberships(ctx, s.db, userID)
}

func listMemberships(ctx context.Context, q db.Querier, userID string) ([]account.Membership, error) {
	rows, err := db.Select[orgRoleRow](ctx, q, "list memberships", `
		SELECT `+orgColumns+`, m.role FROM memberships m
		JOIN organizations o ON o.id = m.org_id JOIN users u ON u.id = m.user_id
		WHERE m.user_id = ? ORDER BY CASE WHEN o.id = u.last_org_id THEN 0 ELSE 1 END, o.name_key`, userID)
	return domain.Map(rows, orgRoleRow.membership), err
}

func (s *Store) CreateSignIn(ctx context.Context, signIn account.SignIn, passwordHash string) error {
	// The lock orders this against SetPassword, so that no sign-in with the old password survives a change.
	return s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		return db.Exec(ctx, tx, "create a sign-in", `
			INSERT INTO sign_ins (token_hash, user_id, org_id, expires_at)
			SELECT ?, id, ?, ? FROM users WHERE id = ? AND password_hash = ?`,
			signIn.TokenHash, signIn.OrgID, db.UnixMillis(signIn.ExpiresAt), signIn.User.ID, passwordHash)
	})
}

type signInRow struct {
	userFields
	OrgID     string        `db:"org_id"`
	ExpiresAt db.UnixMillis `db:"expires_at"`
}

func (s *Store) SignIn(ctx context.Context, tokenHash string, now time.Time) (*account.SignIn, error) {
	row, found, err := db.Find[signInRow](ctx, s.db, "find a sign-in", `
		SELECT s.user_id, u.email, s.org_id, s.expires_at FROM sign_ins s JOIN users u ON u.id = s.user_id
		WHERE s.token_hash = ? AND s.expires_at > ?`, tokenHash, db.UnixMillis(now))
	if !found {
		return nil, err
	}
	return &account.SignIn{TokenHash: tokenHash, User: row.user(), OrgID: row.OrgID, ExpiresAt: row.ExpiresAt.Time()}, nil
}

func (s *Store) ChooseOrganization(ctx context.Context, signIn account.SignIn, orgID string) error {
	return s.db.Write(ctx, func(tx db.Tx) error {
		err := db.Exec(ctx, tx, "remember a user's organization", `UPDATE users SET last_org_id = ? WHERE id = ?`, orgID, signIn.User.ID)
		if err != nil {
			return err
		}
		return db.Exec(ctx, tx, "switch a sign-in's organization",
			`UPDATE sign_ins SET org_id = ? WHERE token_hash = ?`, orgID, signIn.TokenHash)
	})
}

func (s *Store) DeleteSignIn(ctx context.Context, tokenHash string) error {
	return db.Exec(ctx, s.db, "delete a sign-in", `DELETE FROM sign_ins WHERE token_hash = ?`, tokenHash)
}

func (s *Store) SetPassword(ctx context.Context, userID, passwordHash string) error {
	return s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		err := db.Exec(ctx, tx, "set a password", `UPDATE users SET password_hash = ? WHERE id = ?`, passwordHash, userID)
		if err != nil {
			return err
		}
		return db.Exec(ctx, tx, "delete a user's sign-ins", `DELETE FROM sign_ins WHERE user_id = ?`, userID)
	})
}
