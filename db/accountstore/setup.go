package accountstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain/account"
)

const anyUser = `EXISTS (SELECT 1 FROM users)`

func (s *Store) HasUsers(ctx context.Context) (bool, error) {
	return hasUsers(ctx, s.db)
}

func hasUsers(ctx context.Context, q db.Querier) (bool, error) {
	return db.Get[bool](ctx, q, "check for users", `SELECT `+anyUser)
}

func (s *Store) CreateSetupLink(ctx context.Context, tokenHash string) error {
	return db.Exec(ctx, s.db, "create a setup link", `INSERT INTO setup_links (token_hash) VALUES (?)`, tokenHash)
}

func (s *Store) SetupLinkWorks(ctx context.Context, tokenHash string) (bool, error) {
	return db.Get[bool](ctx, s.db, "check a setup link",
		`SELECT EXISTS (SELECT 1 FROM setup_links WHERE token_hash = ?) AND NOT `+anyUser, tokenHash)
}

func (s *Store) AddFirstOwner(ctx context.Context, member account.NewMember) (added bool, err error) {
	err = s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		exists, err := hasUsers(ctx, tx)
		added = err == nil && !exists
		if !added {
			return err
		}
		return addMember(ctx, tx, member)
	})
	return added, err
}
