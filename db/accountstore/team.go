package accountstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

func (s *Store) People(ctx context.Context, orgID string) ([]account.Person, error) {
	return people(ctx, s.db.Conn, orgID)
}

func people(ctx context.Context, q db.Conn, orgID string) ([]account.Person, error) {
	var rows []struct {
		userRow
		Role     account.Role `db:"role"`
		JoinedAt int64        `db:"created_at"`
	}
	err := q.Select(ctx, &rows, `
		SELECT m.user_id, u.email, m.role, m.created_at FROM memberships m JOIN users u ON u.id = m.user_id
		WHERE m.org_id = ? ORDER BY u.email`, orgID)
	result := make([]account.Person, len(rows))
	for i, row := range rows {
		result[i] = account.Person{User: row.user(), Role: row.Role, JoinedAt: time.UnixMilli(row.JoinedAt)}
	}
	return result, err
}

func (s *Store) SetRole(ctx context.Context, orgID, userID string, role account.Role, allow func([]account.Person) error) error {
	return s.changePeople(ctx, orgID, allow, func(tx db.Tx) error {
		changed, err := tx.Exec(ctx, `UPDATE memberships SET role = ? WHERE org_id = ? AND user_id = ? AND role <> ?`, role, orgID, userID, role)
		if changed > 0 {
			_, err = tx.Exec(ctx, `DELETE FROM invitations WHERE org_id = ? AND invited_by = ?`, orgID, userID)
		}
		return err
	})
}

func (s *Store) RemovePerson(ctx context.Context, orgID, userID string, allow func([]account.Person) error) error {
	return s.changePeople(ctx, orgID, allow, func(tx db.Tx) error {
		// Their keys, sign-ins and invitations go with it, by cascade.
		_, err := tx.Exec(ctx, `DELETE FROM memberships WHERE org_id = ? AND user_id = ?`, orgID, userID)
		return err
	})
}

func (s *Store) changePeople(ctx context.Context, orgID string, allow func([]account.Person) error, change func(db.Tx) error) error {
	return s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		current, err := people(ctx, tx.Conn, orgID)
		if err != nil {
			return err
		}
		if err := allow(current); err != nil {
			return err
		}
		return change(tx)
	})
}

func (s *Store) UpdateOrganization(ctx context.Context, org account.Organization) error {
	return s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		namesake, err := organizationNamed(ctx, tx.Conn, org.Name)
		if err != nil {
			return err
		}
		if namesake != nil && namesake.ID != org.ID {
			return account.ErrNameTaken
		}
		_, err = tx.Exec(ctx, `UPDATE organizations SET name = ?, name_key = ?, time_zone = ? WHERE id = ?`,
			org.Name, domain.Normalize(org.Name), org.Zone.String(), org.ID)
		return err
	})
}

func organizationNamed(ctx context.Context, q db.Conn, name string) (*account.Organization, error) {
	var row orgRow
	if found, err := q.Find(ctx, &row, `SELECT `+orgColumns+` FROM organizations o WHERE o.name_key = ?`, domain.Normalize(name)); !found {
		return nil, err
	}
	return new(row.organization()), nil
}
