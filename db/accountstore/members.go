package accountstore

import (
	"context"
	"slices"
	"time"

	"autopilot/db"
	"autopilot/domain"
	"autopilot/domain/account"
)

type organizationRow struct {
	ID        string        `db:"id"`
	Name      string        `db:"name"`
	NameKey   string        `db:"name_key"`
	TimeZone  string        `db:"time_zone"`
	CreatedAt db.UnixMillis `db:"created_at"`
}

type userRow struct {
	ID           string        `db:"id"`
	Email        string        `db:"email"`
	PasswordHash string        `db:"password_hash"`
	LastOrgID    string        `db:"last_org_id"`
	CreatedAt    db.UnixMillis `db:"created_at"`
}

type membershipRow struct {
	OrgID     string        `db:"org_id"`
	UserID    string        `db:"user_id"`
	Role      account.Role  `db:"role"`
	CreatedAt db.UnixMillis `db:"created_at"`
}

var (
	organizationsTable = db.NewTable[organizationRow]("organizations")
	usersTable         = db.NewTable[userRow]("users")
	membershipsTable   = db.NewTable[membershipRow]("memberships")
)

func (s *Store) AddMember(ctx context.Context, member account.NewMember) (account.Organization, error) {
	err := s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		org, err := organizationNamed(ctx, tx, member.Org.Name)
		if err != nil {
			return err
		}
		if org != nil {
			member.Org = *org
		}
		return addMember(ctx, tx, member)
	})
	return member.Org, err
}

// addMember creates the membership, and the organization and the user if their ids are new.
func addMember(ctx context.Context, tx db.Tx, member account.NewMember) error {
	// Only a known id is skipped. A new id with a name or an email that is taken must fail.
	const skipKnownID = "ON CONFLICT (id) DO NOTHING"
	at := db.UnixMillis(member.At)

	_, err := organizationsTable.InsertOr(ctx, tx, skipKnownID, organizationRow{
		ID:        member.Org.ID,
		Name:      member.Org.Name,
		NameKey:   domain.Normalize(member.Org.Name),
		TimeZone:  member.Org.Zone.String(),
		CreatedAt: at,
	})
	if err != nil {
		return err
	}

	_, err = usersTable.InsertOr(ctx, tx, skipKnownID, userRow{
		ID:           member.User.ID,
		Email:        member.User.Email,
		PasswordHash: member.User.PasswordHash,
		LastOrgID:    member.Org.ID,
		CreatedAt:    at,
	})
	if err != nil {
		return err
	}

	membership := membershipRow{OrgID: member.Org.ID, UserID: member.User.ID, Role: member.Role, CreatedAt: at}
	added, err := membershipsTable.InsertNew(ctx, tx, membership)
	if err != nil {
		return err
	}
	if added == 0 {
		return account.ErrAlreadyMember
	}

	// An invitation that was left open would let them back in after they were removed.
	return db.Exec(ctx, tx, "delete a new member's invitation",
		`DELETE FROM invitations WHERE org_id = ? AND email = ?`, member.Org.ID, member.User.Email)
}

type teamMemberRow struct {
	userFields
	Role     account.Role  `db:"role"`
	JoinedAt db.UnixMillis `db:"created_at"`
}

func (r teamMemberRow) member() account.TeamMember {
	return account.TeamMember{User: r.user(), Role: r.Role, JoinedAt: r.JoinedAt.Time()}
}

func (s *Store) Members(ctx context.Context, orgID string) ([]account.TeamMember, error) {
	return listMembers(ctx, s.db, orgID)
}

func listMembers(ctx context.Context, q db.Querier, orgID string) ([]account.TeamMember, error) {
	rows, err := db.Select[teamMemberRow](ctx, q, "list members", `
		SELECT m.user_id, u.email, m.role, m.created_at FROM memberships m JOIN users u ON u.id = m.user_id
		WHERE m.org_id = ? ORDER BY u.email`, orgID)
	return domain.Map(rows, teamMemberRow.member), err
}

func (s *Store) ChangeMember(
	ctx context.Context, orgID string, now time.Time, plan account.MemberChangePlanner,
) (change account.MemberChange, err error) {
	err = s.db.WriteLocked(ctx, accountsLock, func(tx db.Tx) error {
		members, err := listMembers(ctx, tx, orgID)
		if err != nil {
			return err
		}
		invitations, err := listInvitations(ctx, tx, orgID, now)
		if err != nil {
			return err
		}
		change, err = plan(members, invitations)
		if err != nil {
			return err
		}

		if change.NewRole == "" {
			return removeMember(ctx, tx, orgID, change.Member.User.ID)
		}
		return setRole(ctx, tx, orgID, change)
	})
	return change, err
}

func setRole(ctx context.Context, tx db.Tx, orgID string, change account.MemberChange) error {
	for _, invitation := range change.Withdrawn {
		if err := db.Exec(ctx, tx, "withdraw an invitation", `DELETE FROM invitations WHERE id = ?`, invitation.ID); err != nil {
			return err
		}
	}
	return db.Exec(ctx, tx, "change a role",
		`UPDATE memberships SET role = ? WHERE org_id = ? AND user_id = ?`, change.NewRole, orgID, change.Member.User.ID)
}

func removeMember(ctx context.Context, tx db.Tx, orgID, userID string) error {
	memberships, err := listMemberships(ctx, tx, userID)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(memberships, func(m account.Membership) bool { return m.Org.ID != orgID }); i >= 0 {
		err := db.Exec(ctx, tx, "move sign-ins to another organization",
			`UPDATE sign_ins SET org_id = ? WHERE org_id = ? AND user_id = ?`, memberships[i].Org.ID, orgID, userID)
		if err != nil {
			return err
		}
	}

	// The delete cascades to the member's keys and invitations, and to any sign-in that was not moved.
	return db.Exec(ctx, tx, "remove a member", `DELETE FROM memberships WHERE org_id = ? AND user_id = ?`, orgID, userID)
}
