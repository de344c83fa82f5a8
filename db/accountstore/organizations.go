package accountstore

import (
	"context"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

func (s *Store) UpdateOrganization(ctx context.Context, org account.Organization) error {
	return s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		existing, err := organizationNamed(ctx, tx, org.Name)
		if err != nil {
			return err
		}
		if existing != nil && existing.ID != org.ID {
			return account.ErrNameTaken
		}
		return db.Exec(ctx, tx, "update an organization",
			`UPDATE organizations SET name = ?, name_key = ?, time_zone = ? WHERE id = ?`,
			org.Name, domain.Normalize(org.Name), org.Zone.String(), org.ID)
	})
}

// Organizations returns all of the installation's.
func (s *Store) Organizations(ctx context.Context) ([]account.Organization, error) {
	rows, err := db.Select[orgFields](ctx, s.db, "list organizations", `SELECT `+orgColumns+` FROM organizations o ORDER BY o.name_key`)
	return domain.Map(rows, orgFields.organization), err
}

func organizationNamed(ctx context.Context, q db.Querier, name string) (*account.Organization, error) {
	row, found, err := db.Find[orgFields](ctx, q, "find an organization",
		`SELECT `+orgColumns+` FROM organizations o WHERE o.name_key = ?`, domain.Normalize(name))
	if !found {
		return nil, err
	}
	return new(row.organization()), nil
}
