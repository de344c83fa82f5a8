package accountstore

import (
	"context"

	"autopilot/db"
)

const anyUser = `EXISTS (SELECT 1 FROM users)`

func (r reader) HasUsers(ctx context.Context) (bool, error) {
	return db.Get[bool](ctx, r.q, "check for users", `SELECT `+anyUser)
}

func (s *Store) CreateSetupLink(ctx context.Context, tokenHash string) error {
	return db.Exec(ctx, s.db, "create a setup link", `INSERT INTO setup_links (token_hash) VALUES (?)`, tokenHash)
}

func (s *Store) SetupLinkWorks(ctx context.Context, tokenHash string) (bool, error) {
	return db.Get[bool](ctx, s.db, "check a setup link",
		`SELECT EXISTS (SELECT 1 FROM setup_links WHERE token_hash = ?) AND NOT `+anyUser, tokenHash)
}
