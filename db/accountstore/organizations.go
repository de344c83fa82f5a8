package accountstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

func (t accountTx) SaveOrganization(ctx context.Context, org account.Organization, at time.Time) error {
	return db.Exec(ctx, t.tx, "save an organization", `
		INSERT INTO organizations (id, name, name_key, time_zone, created_at) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET name = excluded.name, name_key = excluded.name_key, time_zone = excluded.time_zone`,
		org.ID, org.Name, domain.Normalize(org.Name), org.Zone.String(), db.UnixMillis(at))
}

// Organizations returns all of the installation's.
func (s *Store) Organizations(ctx context.Context) ([]account.Organization, error) {
	rows, err := db.Select[orgFields](ctx, s.db, "list organizations", `SELECT `+orgColumns+` FROM organizations o ORDER BY o.name_key`)
	return domain.Map(rows, orgFields.organization), err
}

func (r reader) OrganizationNamed(ctx context.Context, name string) (*account.Organization, error) {
	return findOne(ctx, r.q, "find an organization", orgFields.organization,
		`SELECT `+orgColumns+` FROM organizations o WHERE o.name_key = ?`, domain.Normalize(name))
}
