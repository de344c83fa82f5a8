package accountstore

import (
	"context"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

type invitationRow struct {
	ID        string        `db:"id"`
	OrgID     string        `db:"org_id"`
	InvitedBy string        `db:"invited_by"`
	Email     string        `db:"email"`
	Role      account.Role  `db:"role"`
	TokenHash string        `db:"token_hash"`
	ExpiresAt db.UnixMillis `db:"expires_at"`
}

var invitationsTable = db.NewTable[invitationRow]("invitations", "org_id", "email")

const selectPendingInvitations = `
	SELECT ` + orgColumns + `, i.id, i.email, i.role, i.invited_by, u.email AS inviter_email, i.expires_at
	FROM invitations i JOIN organizations o ON o.id = i.org_id JOIN users u ON u.id = i.invited_by
	WHERE i.expires_at > ?`

type pendingInvitationRow struct {
	orgFields
	ID           string        `db:"id"`
	Email        string        `db:"email"`
	Role         account.Role  `db:"role"`
	InvitedBy    string        `db:"invited_by"`
	InviterEmail string        `db:"inviter_email"`
	ExpiresAt    db.UnixMillis `db:"expires_at"`
}

func (r pendingInvitationRow) invitation() account.Invitation {
	return account.Invitation{
		ID:        r.ID,
		Org:       r.organization(),
		Email:     r.Email,
		Role:      r.Role,
		InvitedBy: account.User{ID: r.InvitedBy, Email: r.InviterEmail},
		ExpiresAt: r.ExpiresAt.Time(),
	}
}

func (s *Store) CreateInvitation(ctx context.Context, invitation account.Invitation, tokenHash string) error {
	return s.db.Write(ctx, func(tx db.Tx) error {
		return invitationsTable.Upsert(ctx, tx, invitationRow{
			ID:        invitation.ID,
			OrgID:     invitation.Org.ID,
			InvitedBy: invitation.InvitedBy.ID,
			Email:     invitation.Email,
			Role:      invitation.Role,
			TokenHash: tokenHash,
			ExpiresAt: db.UnixMillis(invitation.ExpiresAt),
		})
	})
}

func (s *Store) Invitations(ctx context.Context, orgID string, now time.Time) ([]account.Invitation, error) {
	return listInvitations(ctx, s.db, orgID, now)
}

func listInvitations(ctx context.Context, q db.Querier, orgID string, now time.Time) ([]account.Invitation, error) {
	rows, err := db.Select[pendingInvitationRow](ctx, q, "list invitations",
		selectPendingInvitations+` AND i.org_id = ? ORDER BY i.email`, db.UnixMillis(now), orgID)
	return domain.Map(rows, pendingInvitationRow.invitation), err
}

func (s *Store) Invitation(ctx context.Context, tokenHash string, now time.Time) (*account.Invitation, error) {
	row, found, err := db.Find[pendingInvitationRow](ctx, s.db, "find an invitation",
		selectPendingInvitations+` AND i.token_hash = ?`, db.UnixMillis(now), tokenHash)
	if !found {
		return nil, err
	}
	return new(row.invitation()), nil
}

func (s *Store) DeleteInvitation(ctx context.Context, orgID, id string) (bool, error) {
	deleted, err := db.ExecCount(ctx, s.db, "delete an invitation", `DELETE FROM invitations WHERE org_id = ? AND id = ?`, orgID, id)
	return deleted > 0, err
}

func (s *Store) AcceptInvitation(ctx context.Context, id string, member account.NewMember) (accepted bool, err error) {
	err = s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		deleted, err := db.ExecCount(ctx, tx, "accept an invitation", `DELETE FROM invitations WHERE id = ?`, id)
		accepted = deleted > 0
		if !accepted {
			return err
		}
		return addMember(ctx, tx, member)
	})
	return accepted, err
}
