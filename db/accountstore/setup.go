package accountstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

const anyUser = `EXISTS (SELECT 1 FROM users)`

func (s *Store) HasUsers(ctx context.Context) (has bool, err error) {
	err = s.db.Get(ctx, &has, `SELECT `+anyUser)
	return has, err
}

func (s *Store) CreateSetupLink(ctx context.Context, tokenHash string) error {
	_, err := s.db.Exec(ctx, `INSERT INTO setup_links (token_hash) VALUES (?)`, tokenHash)
	return err
}

func (s *Store) SetupLinkWorks(ctx context.Context, tokenHash string) (works bool, err error) {
	err = s.db.Get(ctx, &works, `SELECT EXISTS (SELECT 1 FROM setup_links WHERE token_hash = ?) AND NOT `+anyUser, tokenHash)
	return works, err
}

func (s *Store) EnrolFirst(ctx context.Context, enrolment account.Enrolment) (first bool, err error) {
	err = s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		if err := tx.Get(ctx, &first, `SELECT NOT `+anyUser); err != nil || !first {
			return err
		}
		return enrol(ctx, tx, enrolment)
	})
	return first, err
}

func (s *Store) Enrol(ctx context.Context, enrolment account.Enrolment) error {
	return s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		org, err := organizationNamed(ctx, tx.Conn, enrolment.Org.Name)
		if err != nil {
			return err
		}
		if org != nil {
			enrolment.Org = *org
		}
		return enrol(ctx, tx, enrolment)
	})
}

func enrol(ctx context.Context, tx db.Tx, e account.Enrolment) error {
	at := e.At.UnixMilli()
	_, err := tx.Exec(ctx, `
		INSERT INTO organizations (id, name, name_key, time_zone, created_at) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`,
		e.Org.ID, e.Org.Name, domain.Normalize(e.Org.Name), e.Org.Zone.String(), at)
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `
		INSERT INTO users (id, email, password_hash, last_org_id, created_at) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`,
		e.User.ID, e.User.Email, e.User.PasswordHash, e.Org.ID, at)
	if err != nil {
		return err
	}
	joined, err := tx.Exec(ctx, `INSERT INTO memberships (org_id, user_id, role, created_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		e.Org.ID, e.User.ID, e.Role, at)
	if err == nil && joined == 0 {
		return account.ErrAlreadyMember
	}
	return err
}
