// Package accountstore keeps organizations, users, sign-ins, keys and invitations.
package accountstore

import (
	"context"
	"crypto/rand"
	"time"

	"autopilot/db"
	"autopilot/db/auditstore"
	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// accountsLock serializes changes to users, memberships and sign-ins. They are rare, so one lock serves them all.
const accountsLock = "accounts"

// Store is an account.Store.
type Store struct {
	reader
	db *db.DB
}

// reader is an account.Reader.
type reader struct {
	q db.Querier
}

// accountTx is an account.Tx.
type accountTx struct {
	reader
	tx db.Tx
}

// New returns a Store over database.
func New(database *db.DB) *Store {
	return &Store{reader: reader{q: database}, db: database}
}

func (s *Store) Write(ctx context.Context, fn func(account.Tx) error) error {
	return s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error { return fn(accountTx{reader: reader{q: tx}, tx: tx}) })
}

func (t accountTx) Audit(ctx context.Context, changes []audit.Change) error {
	return auditstore.Insert(ctx, t.tx, changes)
}

// CookieSecret returns the key that signs this installation's cookies, creating it on first use.
func (s *Store) CookieSecret(ctx context.Context) (string, error) {
	const (
		name  = "cookie"
		query = `SELECT value FROM secrets WHERE name = ?`
	)
	stored, found, err := db.Find[string](ctx, s.db, "find the cookie secret", query, name)
	if err == nil && !found {
		// If several servers start together, the first insert wins and all of them read it back.
		err = s.db.Write(ctx, func(tx db.Tx) error {
			sealed, err := db.SharedSecret.Seal(ctx, tx, rand.Text()+rand.Text(), name)
			if err != nil {
				return err
			}
			err = db.Exec(ctx, tx, "create the cookie secret", `INSERT INTO secrets (name, value) VALUES (?, ?) ON CONFLICT DO NOTHING`, name, sealed)
			if err != nil {
				return err
			}
			stored, err = db.Get[string](ctx, tx, "read the cookie secret", query, name)
			return err
		})
	}
	if err != nil {
		return "", err
	}
	return db.SharedSecret.Open(s.db, stored, name)
}

// DeleteExpired removes the sign-ins and invitations that have expired. Reads already ignore them, so this only frees space.
func (s *Store) DeleteExpired(ctx context.Context, now time.Time) error {
	return s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		for _, table := range []string{"sign_ins", "invitations", "sso_used_nonces", "sso_pending_links"} {
			if err := db.Exec(ctx, tx, "delete expired "+table, `DELETE FROM `+table+` WHERE expires_at <= ?`, db.UnixMillis(now)); err != nil {
				return err
			}
		}
		return nil
	})
}

// orgColumns selects orgFields from organizations o.
const orgColumns = `o.id AS org_id, o.name AS org_name, o.time_zone AS org_zone`

// orgFields and userFields are embedded in the rows of queries that join those tables.
type orgFields struct {
	OrgID   string `db:"org_id"`
	OrgName string `db:"org_name"`
	OrgZone string `db:"org_zone"`
}

func (r orgFields) organization() account.Organization {
	return account.Organization{ID: r.OrgID, Name: r.OrgName, Zone: domain.StoredZone(r.OrgZone)}
}

type userFields struct {
	UserID string `db:"user_id"`
	Email  string `db:"email"`
}

func (r userFields) user() account.User {
	return account.User{ID: r.UserID, Email: r.Email}
}

// findOne returns the row that a query finds as a domain value, or nil.
func findOne[R, V any](ctx context.Context, q db.Querier, op string, convert func(R) V, query string, args ...any) (*V, error) {
	row, found, err := db.Find[R](ctx, q, op, query, args...)
	if !found {
		return nil, err
	}
	return new(convert(row)), nil
}
