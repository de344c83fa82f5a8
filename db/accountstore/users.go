package accountstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/account"
)

const selectCredentials = `SELECT id AS user_id, email, password_hash, sso_issuer, sso_subject, email_unproven FROM users`

type credentialsRow struct {
	userFields
	PasswordHash  string `db:"password_hash"`
	Issuer        string `db:"sso_issuer"`
	Subject       string `db:"sso_subject"`
	EmailUnproven bool   `db:"email_unproven"`
}

func (r credentialsRow) credentials() account.Credentials {
	return account.Credentials{
		User:          r.user(),
		PasswordHash:  r.PasswordHash,
		External:      account.ExternalID{Issuer: r.Issuer, Subject: r.Subject},
		EmailUnproven: r.EmailUnproven,
	}
}

func (r reader) Credentials(ctx context.Context, email string) (*account.Credentials, error) {
	return findOne(ctx, r.q, "find a user", credentialsRow.credentials, selectCredentials+` WHERE email = ?`, email)
}

func (t accountTx) LinkedUser(ctx context.Context, id account.ExternalID) (*account.Credentials, error) {
	return findOne(ctx, t.q, "find a linked user", credentialsRow.credentials,
		selectCredentials+` WHERE sso_issuer = ? AND sso_subject = ? AND sso_subject <> ''`, id.Issuer, id.Subject)
}

func (t accountTx) SaveUser(ctx context.Context, user account.Credentials, at time.Time) error {
	return db.Exec(ctx, t.tx, "save a user", `
		INSERT INTO users (id, email, password_hash, sso_issuer, sso_subject, email_unproven, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET email = excluded.email, password_hash = excluded.password_hash,
			sso_issuer = excluded.sso_issuer, sso_subject = excluded.sso_subject, email_unproven = excluded.email_unproven`,
		user.ID, user.Email, user.PasswordHash, user.External.Issuer, user.External.Subject, user.EmailUnproven, db.UnixMillis(at))
}
