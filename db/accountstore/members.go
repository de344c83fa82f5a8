package accountstore

import (
	"context"
	"slices"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

type membershipRow struct {
	OrgID     string        `db:"org_id"`
	UserID    string        `db:"user_id"`
	Role      account.Role  `db:"role"`
	Mapped    bool          `db:"mapped"`
	CreatedAt db.UnixMillis `db:"created_at"`
}

var membershipsTable = db.NewTable[membershipRow]("memberships", "org_id", "user_id")

func (t accountTx) SaveMember(ctx context.Context, orgID string, member account.TeamMember) error {
	row := membershipRow{OrgID: orgID, UserID: member.User.ID, Role: member.Role, Mapped: member.Mapped, CreatedAt: db.UnixMillis(member.JoinedAt)}
	if err := membershipsTable.Upsert(ctx, t.tx, row); err != nil {
		return err
	}
	return db.Exec(ctx, t.tx, "remember a user's first organization",
		`UPDATE users SET last_org_id = ? WHERE id = ? AND last_org_id IS NULL`, orgID, member.User.ID)
}

type teamMemberRow struct {
	userFields
	Role     account.Role  `db:"role"`
	Mapped   bool          `db:"mapped"`
	JoinedAt db.UnixMillis `db:"created_at"`
}

func (r teamMemberRow) member() account.TeamMember {
	return account.TeamMember{User: r.user(), Role: r.Role, JoinedAt: r.JoinedAt.Time(), Mapped: r.Mapped}
}

func (r reader) Members(ctx context.Context, orgID string) ([]account.TeamMember, error) {
	rows, err := db.Select[teamMemberRow](ctx, r.q, "list members", `
		SELECT m.user_id, u.email, m.role, m.mapped, m.created_at FROM memberships m JOIN users u ON u.id = m.user_id
		WHERE m.org_id = ? ORDER BY u.email`, orgID)
	return domain.Map(rows, teamMemberRow.member), err
}

type orgRoleRow struct {
	orgFields
	Role   account.Role `db:"role"`
	Mapped bool         `db:"mapped"`
}

func (r orgRoleRow) membership() account.Membership {
	return account.Membership{Org: r.organization(), Role: r.Role, Mapped: r.Mapped}
}

func (r reader) Memberships(ctx context.Context, userID string) ([]account.Membership, error) {
	rows, err := db.Select[orgRoleRow](ctx, r.q, "list memberships", `
		SELECT `+orgColumns+`, m.role, m.mapped FROM memberships m
		JOIN organizations o ON o.id = m.org_id JOIN users u ON u.id = m.user_id
		WHERE m.user_id = ? ORDER BY CASE WHEN o.id = u.last_org_id THEN 0 ELSE 1 END, o.name_key`, userID)
	return domain.Map(rows, orgRoleRow.membership), err
}

func (t accountTx) DeleteMember(ctx context.Context, orgID, userID string) error {
	memberships, err := t.Memberships(ctx, userID)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(memberships, func(m account.Membership) bool { return m.Org.ID != orgID }); i >= 0 {
		err := db.Exec(ctx, t.tx, "move sign-ins to another organization",
			`UPDATE sign_ins SET org_id = ? WHERE org_id = ? AND user_id = ?`, memberships[i].Org.ID, orgID, userID)
		if err != nil {
			return err
		}
	}

	// The delete cascades to the member's keys and invitations, and to any sign-in that was not moved.
	return db.Exec(ctx, t.tx, "remove a member", `DELETE FROM memberships WHERE org_id = ? AND user_id = ?`, orgID, userID)
}
