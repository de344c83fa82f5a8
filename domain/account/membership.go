package account

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"autopilot/domain"
	"autopilot/domain/audit"
)

var (
	// ErrAlreadyMember refuses to add someone twice.
	ErrAlreadyMember = domain.Invalid("email", "is already in this organization")

	errLastOwner = domain.Errorf(domain.CodeInvalid, "An organization needs an owner. Make someone else an owner first.")
)

// TeamMember is one entry in an organization's list of members.
type TeamMember struct {
	User     User
	Role     Role
	JoinedAt time.Time
	// Mapped says that single sign-on sets the role, and ends the membership once no mapping matches.
	Mapped bool
}

// MemberChange is a new role or a removal, and what follows from it.
type MemberChange struct {
	Member    TeamMember   // as they were before
	NewRole   Role         // empty if they are removed
	Withdrawn []Invitation // the open invitations that they made, and could not make afterwards
	// Known is the organization's keys that they made, and whose secrets they may still have, if they leave or stop being an admin.
	Known []Key

	// The rest is for a removal.
	Stopped []Key // their personal keys that stop
	Kept    []Key // their personal keys that become the organization's
}

// IsDemotion reports whether the member can do less afterwards.
func (c MemberChange) IsDemotion() bool {
	return !c.NewRole.AtLeast(c.Member.Role)
}

// memberRequest asks for a MemberChange.
type memberRequest struct {
	orgID    string
	userID   string
	newRole  Role     // empty for a removal
	keepKeys []string // by id
}

// plan rejects a change that would leave no owner.
func (r memberRequest) plan(ctx context.Context, reader Reader, now time.Time) (MemberChange, error) {
	members, err := reader.Members(ctx, r.orgID)
	if err != nil {
		return MemberChange{}, err
	}
	member, err := findMember(members, r.userID)
	if err != nil {
		return MemberChange{}, err
	}
	anotherOwner := slices.ContainsFunc(members, func(m TeamMember) bool { return m.Role == Owner && m.User.ID != r.userID })
	if member.Role == Owner && r.newRole != Owner && !anotherOwner {
		return MemberChange{}, errLastOwner
	}

	// Whoever made a link still knows it, and could use it to get back the role that they lost.
	invitations, err := reader.Invitations(ctx, r.orgID, now)
	if err != nil {
		return MemberChange{}, err
	}
	change := MemberChange{Member: member, NewRole: r.newRole}
	for _, invitation := range invitations {
		if invitation.InvitedBy.ID == r.userID && !r.newRole.CanInvite(invitation.Role) {
			change.Withdrawn = append(change.Withdrawn, invitation)
		}
	}
	isRemoval := r.newRole == ""
	stopsBeingAdmin := member.Role.AtLeast(Admin) && !r.newRole.AtLeast(Admin)
	if !isRemoval && !stopsBeingAdmin {
		return change, nil
	}

	keys, err := reader.Keys(ctx, r.orgID)
	for _, key := range keys {
		switch isAtStake := isRemoval && key.Holder.ID == r.userID; {
		case isAtStake && slices.Contains(r.keepKeys, key.ID):
			change.Kept = append(change.Kept, key)
		case isAtStake:
			change.Stopped = append(change.Stopped, key)
		case !key.IsPersonal() && key.CreatedBy == member.User.Email:
			change.Known = append(change.Known, key)
		}
	}
	return change, err
}

func findMember(members []TeamMember, userID string) (TeamMember, error) {
	i := slices.IndexFunc(members, func(m TeamMember) bool { return m.User.ID == userID })
	if i < 0 {
		return TeamMember{}, domain.Errorf(domain.CodeNotFound, "That person is no longer in this organization. Reload the page to see who is.")
	}
	return members[i], nil
}

func (e edit) changeMember(ctx context.Context, request memberRequest) (MemberChange, error) {
	change, err := request.plan(ctx, e, e.at)
	if err != nil {
		return MemberChange{}, err
	}
	for _, invitation := range change.Withdrawn {
		if err := e.withdraw(ctx, invitation); err != nil {
			return MemberChange{}, err
		}
	}

	e.staleKeys[request.orgID] = true
	if change.NewRole == "" {
		return change, e.removeMember(ctx, request.orgID, change)
	}
	member := change.Member
	member.Role = change.NewRole
	if err := e.SaveMember(ctx, request.orgID, member); err != nil {
		return MemberChange{}, err
	}
	return change, e.recordRole(ctx, request.orgID, member.User, change.Member.Role, auditedRole{Role: member.Role})
}

func (e edit) removeMember(ctx context.Context, orgID string, change MemberChange) error {
	member := change.Member
	for _, key := range change.Kept {
		if err := e.giveKeyToOrganization(ctx, orgID, key, member.Role); err != nil {
			return err
		}
	}
	for _, key := range change.Stopped {
		if err := e.revokeKey(ctx, orgID, key); err != nil {
			return err
		}
	}
	if err := e.DeleteMember(ctx, orgID, member.User.ID); err != nil {
		return err
	}
	return e.recordRole(ctx, orgID, member.User, member.Role, auditedRole{})
}

// A joinMethod is how someone came to be a member.
type joinMethod string

const (
	throughSetup      joinMethod = "setup"
	throughInvitation joinMethod = "invitation"
	throughOperator   joinMethod = "command line"
	throughSSO        joinMethod = "single sign-on"
)

// addMember takes a user who is already stored.
func (e edit) addMember(ctx context.Context, org Organization, user User, role Role, through joinMethod) error {
	if err := e.requireNotMember(ctx, org.ID, user); err != nil {
		return err
	}
	if err := e.SaveMember(ctx, org.ID, TeamMember{User: user, Role: role, JoinedAt: e.at, Mapped: through == throughSSO}); err != nil {
		return err
	}
	// An invitation that was left open would let them back in after they were removed.
	if err := e.DeleteInvitation(ctx, org.ID, user.Email); err != nil {
		return err
	}
	return e.recordRole(ctx, org.ID, user, "", auditedRole{Role: role, Through: through})
}

func (e edit) requireNotMember(ctx context.Context, orgID string, user User) error {
	memberships, err := e.Memberships(ctx, user.ID)
	if findMembership(memberships, orgID) != nil {
		return ErrAlreadyMember
	}
	return err
}

// organizationNamed creates the organization if none has the name.
func (e edit) organizationNamed(ctx context.Context, name string) (org Organization, created bool, err error) {
	existing, err := e.OrganizationNamed(ctx, name)
	if existing != nil || err != nil {
		return domain.OrZero(existing), false, err
	}
	org = Organization{ID: uuid.NewString(), Name: name, Zone: time.UTC}
	return org, true, e.SaveOrganization(ctx, org, e.at)
}

type auditedRole struct {
	Role    Role       `json:"role,omitempty"`
	Through joinMethod `json:"through,omitempty"`
}

func (e edit) recordRole(ctx context.Context, orgID string, user User, before Role, after auditedRole) error {
	return e.record(ctx, orgID, audit.People, "Member "+user.Email, auditedRole{Role: before}, after)
}
