package accountstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/account"
)

func (s *Store) Credentials(ctx context.Context, email string) (*account.Credentials, error) {
	var row struct {
		userRow
		PasswordHash string `db:"password_hash"`
	}
	if found, err := s.db.Find(ctx, &row, `SELECT id AS user_id, email, password_hash FROM users WHERE email = ?`, email); !found {
		return nil, err
	}
	return &account.Credentials{User: row.user(), PasswordHash: row.PasswordHash}, nil
}

func (s *Store) Memberships(ctx context.Context, userID string) ([]account.Membership, error) {
	var rows []struct {
		orgRow
		Role account.Role `db:"role"`
	}
	err := s.db.Select(ctx, &rows, `
		SELECT `+orgColumns+`, m.role FROM memberships m
		JOIN organizations o ON o.id = m.org_id JOIN users u ON u.id = m.user_id
		WHERE m.user_id = ? ORDER BY CASE WHEN o.id = u.last_org_id THEN 0 ELSE 1 END, o.name_key`, userID)
	memberships := make([]account.Membership, len(rows))
	for i, row := range rows {
		memberships[i] = account.Membership{Org: row.organization(), Role: row.Role}
	}
	return memberships, err
}

func (s *Store) CreateSignIn(ctx context.Context, signIn account.SignIn, passwordHash string, now time.Time) error {
	return s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM sign_ins WHERE user_id = ? AND expires_at <= ?`, signIn.User.ID, now.UnixMilli()); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `
			INSERT INTO sign_ins (token_hash, user_id, org_id, expires_at)
			SELECT ?, id, ?, ? FROM users WHERE id = ? AND password_hash = ?`,
			signIn.TokenHash, signIn.OrgID, signIn.ExpiresAt.UnixMilli(), signIn.User.ID, passwordHash)
		return err
	})
}

func (s *Store) SignIn(ctx context.Context, tokenHash string, now time.Time) (*account.SignIn, error) {
	var row struct {
		userRow
		OrgID     string `db:"org_id"`
		ExpiresAt int64  `db:"expires_at"`
	}
	found, err := s.db.Find(ctx, &row, `
		SELECT s.user_id, u.email, s.org_id, s.expires_at FROM sign_ins s JOIN users u ON u.id = s.user_id
		WHERE s.token_hash = ? AND s.expires_at > ?`, tokenHash, now.UnixMilli())
	if !found {
		return nil, err
	}
	return &account.SignIn{TokenHash: tokenHash, User: row.user(), OrgID: row.OrgID, ExpiresAt: time.UnixMilli(row.ExpiresAt)}, nil
}

func (s *Store) ChooseOrganization(ctx context.Context, signIn account.SignIn, orgID string) error {
	return s.db.Write(ctx, func(tx db.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE users SET last_org_id = ? WHERE id = ?`, orgID, signIn.User.ID); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE sign_ins SET org_id = ? WHERE token_hash = ?`, orgID, signIn.TokenHash)
		return err
	})
}

func (s *Store) DeleteSignIn(ctx context.Context, tokenHash string) error {
	_, err := s.db.Exec(ctx, `DELETE FROM sign_ins WHERE token_hash = ?`, tokenHash)
	return err
}

func (s *Store) SetPassword(ctx context.Context, userID, passwordHash string) error {
	return s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE users SET password_hash = ? WHERE id = ?`, passwordHash, userID); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `DELETE FROM sign_ins WHERE user_id = ?`, userID)
		return err
	})
}
