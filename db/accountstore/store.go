// Package accountstore keeps organizations, users, sign-ins, keys and invitations.
package accountstore

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

// accountsLock orders changes to who exists and who is where. They are rare, so one lock serves them all.
const accountsLock = "accounts"

// Store is an account.Store.
type Store struct {
	db *db.DB
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{db: database}
}

// CookieSecret returns the key that signs this installation's cookies, making it on first use.
func (s *Store) CookieSecret(ctx context.Context) (secret string, err error) {
	const read = `SELECT value FROM secrets WHERE name = 'cookie'`
	if found, err := s.db.Find(ctx, &secret, read); found || err != nil {
		return secret, err
	}
	if _, err := s.db.Exec(ctx, `INSERT INTO secrets (name, value) VALUES ('cookie', ?) ON CONFLICT DO NOTHING`, rand.Text()+rand.Text()); err != nil {
		return "", err
	}
	err = s.db.Get(ctx, &secret, read)
	return secret, err
}

// orgColumns selects an orgRow from organizations o.
const orgColumns = `o.id AS org_id, o.name AS org_name, o.time_zone AS org_zone`

type orgRow struct {
	OrgID   string `db:"org_id"`
	OrgName string `db:"org_name"`
	OrgZone zone   `db:"org_zone"`
}

func (r orgRow) organization() account.Organization {
	return account.Organization{ID: r.OrgID, Name: r.OrgName, Zone: r.OrgZone.location}
}

type zone struct {
	location *time.Location
}

func (z *zone) Scan(value any) (err error) {
	var name sql.NullString
	if err := name.Scan(value); err != nil {
		return err
	}
	if z.location, err = domain.LoadZone(name.String); err != nil {
		return fmt.Errorf("stored time zone %q: %w", name.String, err)
	}
	return nil
}

type userRow struct {
	UserID string `db:"user_id"`
	Email  string `db:"email"`
}

func (r userRow) user() account.User {
	return account.User{ID: r.UserID, Email: r.Email}
}
