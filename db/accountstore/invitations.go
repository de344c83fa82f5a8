package accountstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain/account"
)

const selectOpenInvitations = `
	SELECT ` + orgColumns + `, i.id, i.email, i.role, i.expires_at
	FROM invitations i JOIN organizations o ON o.id = i.org_id WHERE i.expires_at > ?`

type invitationRow struct {
	orgRow
	ID        string       `db:"id"`
	Email     string       `db:"email"`
	Role      account.Role `db:"role"`
	ExpiresAt int64        `db:"expires_at"`
}

func (r invitationRow) invitation() account.Invitation {
	return account.Invitation{ID: r.ID, Org: r.organization(), Email: r.Email, Role: r.Role, ExpiresAt: time.UnixMilli(r.ExpiresAt)}
}

func (s *Store) CreateInvitation(ctx context.Context, v account.Invitation, invitedBy, tokenHash string) error {
	_, err := s.db.Exec(ctx, `
		INSERT INTO invitations (id, org_id, invited_by, email, role, token_hash, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (org_id, email) DO UPDATE SET `+db.Replacing("id, invited_by, role, token_hash, expires_at"),
		v.ID, v.Org.ID, invitedBy, v.Email, v.Role, tokenHash, v.ExpiresAt.UnixMilli())
	return err
}

func (s *Store) Invitations(ctx context.Context, orgID string, now time.Time) ([]account.Invitation, error) {
	var rows []invitationRow
	err := s.db.Select(ctx, &rows, selectOpenInvitations+` AND i.org_id = ? ORDER BY i.email`, now.UnixMilli(), orgID)
	invitations := make([]account.Invitation, len(rows))
	for i, row := range rows {
		invitations[i] = row.invitation()
	}
	return invitations, err
}

func (s *Store) Invitation(ctx context.Context, tokenHash string, now time.Time) (*account.Invitation, error) {
	var row invitationRow
	if found, err := s.db.Find(ctx, &row, selectOpenInvitations+` AND i.token_hash = ?`, now.UnixMilli(), tokenHash); !found {
		return nil, err
	}
	return new(row.invitation()), nil
}

func (s *Store) DeleteInvitation(ctx context.Context, orgID, id string) (bool, error) {
	deleted, err := s.db.Exec(ctx, `DELETE FROM invitations WHERE org_id = ? AND id = ?`, orgID, id)
	return deleted > 0, err
}

func (s *Store) AcceptInvitation(ctx context.Context, id string, enrolment account.Enrolment) (accepted bool, err error) {
	err = s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		deleted, err := tx.Exec(ctx, `DELETE FROM invitations WHERE id = ?`, id)
		accepted = deleted > 0
		if !accepted {
			return err
		}
		return enrol(ctx, tx, enrolment)
	})
	return accepted, err
}
