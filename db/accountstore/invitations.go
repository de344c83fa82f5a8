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
	InvitedBy *string       `db:"invited_by"`
	Email     string        `db:"email"`
	Role      account.Role  `db:"role"`
	TokenHash string        `db:"token_hash"`
	ExpiresAt db.UnixMillis `db:"expires_at"`
}

var invitationsTable = db.NewTable[invitationRow]("invitations", "org_id", "email")

const selectPendingInvitations = `
	SELECT ` + orgColumns + `, i.id, i.email, i.role, i.expires_at,
		COALESCE(i.invited_by, '') AS invited_by, COALESCE(u.email, '') AS inviter_email
	FROM invitations i JOIN organizations o ON o.id = i.org_id LEFT JOIN users u ON u.id = i.invited_by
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

func (t accountTx) SaveInvitation(ctx context.Context, invitation account.Invitation, tokenHash string) error {
	return invitationsTable.Upsert(ctx, t.tx, invitationRow{
		ID:        invitation.ID,
		OrgID:     invitation.Org.ID,
		InvitedBy: domain.OrNil(invitation.InvitedBy.ID),
		Email:     invitation.Email,
		Role:      invitation.Role,
		TokenHash: tokenHash,
		ExpiresAt: db.UnixMillis(invitation.ExpiresAt),
	})
}

func (r reader) Invitations(ctx context.Context, orgID string, now time.Time) ([]account.Invitation, error) {
	rows, err := db.Select[pendingInvitationRow](ctx, r.q, "list invitations",
		selectPendingInvitations+` AND i.org_id = ? ORDER BY i.email`, db.UnixMillis(now), orgID)
	return domain.Map(rows, pendingInvitationRow.invitation), err
}

func (r reader) Invitation(ctx context.Context, tokenHash string, now time.Time) (*account.Invitation, error) {
	return findOne(ctx, r.q, "find an invitation", pendingInvitationRow.invitation,
		selectPendingInvitations+` AND i.token_hash = ?`, db.UnixMillis(now), tokenHash)
}

func (t accountTx) DeleteInvitation(ctx context.Context, orgID, email string) error {
	return db.Exec(ctx, t.tx, "delete an invitation", `DELETE FROM invitations WHERE org_id = ? AND email = ?`, orgID, email)
}
