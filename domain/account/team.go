package account

import (
	"context"
	"slices"
	"time"

	"autopilot/domain"
)

// ErrNameTaken is what a store returns when another organization has the name.
var ErrNameTaken = domain.Invalid("name", "another organization has this name")

// TeamMember is one entry in an organization's list of members.
type TeamMember struct {
	User     User
	Role     Role
	JoinedAt time.Time
}

// MemberChange is a new role or a removal, and what follows from it.
type MemberChange struct {
	Member    TeamMember   // as they were before
	NewRole   Role         // empty if they are removed
	Withdrawn []Invitation // the open invitations that they made, and could not make afterwards
}

// IsDemotion reports whether the member can do less afterwards.
func (c MemberChange) IsDemotion() bool {
	return !c.NewRole.AtLeast(c.Member.Role)
}

// MemberChangePlanner decides on a change, given an organization's members and open invitations.
type MemberChangePlanner func([]TeamMember, []Invitation) (MemberChange, error)

// TeamStore keeps organizations and who is in them.
type TeamStore interface {
	// Members returns an organization's members in order of email.
	Members(ctx context.Context, orgID string) ([]TeamMember, error)
	Invitations(ctx context.Context, orgID string, now time.Time) ([]Invitation, error)
	// ChangeMember plans a change and makes it, in one transaction. A removal also deletes the member's keys, and moves
	// their sign-ins to another of their organizations or, if they have none, ends them.
	ChangeMember(ctx context.Context, orgID string, now time.Time, plan MemberChangePlanner) (MemberChange, error)
	UpdateOrganization(ctx context.Context, org Organization) error
}

// Team manages an organization and its members.
type Team struct {
	store TeamStore
	keys  *Keys
	now   domain.Clock
}

// Members lists the members of the caller's organization.
func (t *Team) Members(ctx context.Context, caller Caller) ([]TeamMember, error) {
	if err := caller.RequireMember(); err != nil {
		return nil, err
	}
	return t.store.Members(ctx, caller.Org.ID)
}

// Member returns one member of the caller's organization.
func (t *Team) Member(ctx context.Context, caller Caller, userID string) (TeamMember, error) {
	members, err := t.Members(ctx, caller)
	if err != nil {
		return TeamMember{}, err
	}
	return findMember(members, userID)
}

func findMember(members []TeamMember, userID string) (TeamMember, error) {
	i := slices.IndexFunc(members, func(m TeamMember) bool { return m.User.ID == userID })
	if i < 0 {
		return TeamMember{}, domain.Errorf(domain.CodeNotFound, "That person is no longer in this organization. Reload the page to see who is.")
	}
	return members[i], nil
}

// PreviewRole returns what SetRole would do, and changes nothing.
func (t *Team) PreviewRole(ctx context.Context, caller Caller, userID, roleName string) (MemberChange, error) {
	plan, err := planRole(caller, userID, roleName)
	if err != nil {
		return MemberChange{}, err
	}
	members, err := t.store.Members(ctx, caller.Org.ID)
	if err != nil {
		return MemberChange{}, err
	}
	invitations, err := t.store.Invitations(ctx, caller.Org.ID, t.now())
	if err != nil {
		return MemberChange{}, err
	}
	return plan(members, invitations)
}

// SetRole changes a member's role.
func (t *Team) SetRole(ctx context.Context, caller Caller, userID, roleName string) (MemberChange, error) {
	plan, err := planRole(caller, userID, roleName)
	if err != nil {
		return MemberChange{}, err
	}
	return t.store.ChangeMember(ctx, caller.Org.ID, t.now(), plan)
}

// Remove takes a member out of the organization. Anyone may remove themselves.
func (t *Team) Remove(ctx context.Context, caller Caller, userID string) (MemberChange, error) {
	require := caller.RequireOwner
	if userID == caller.User.ID {
		require = caller.RequireMember
	}
	if err := require(); err != nil {
		return MemberChange{}, err
	}
	defer t.keys.invalidate(caller.Org.ID)
	return t.store.ChangeMember(ctx, caller.Org.ID, t.now(), planChange(userID, ""))
}

func planRole(caller Caller, userID, roleName string) (MemberChangePlanner, error) {
	if err := caller.RequireOwner(); err != nil {
		return nil, err
	}
	var problems domain.FieldErrors
	role := parseRole(roleName, &problems)
	return planChange(userID, role), problems.Err()
}

// planChange rejects a change that would leave no owner. An empty newRole means that the user is removed.
func planChange(userID string, newRole Role) MemberChangePlanner {
	return func(members []TeamMember, invitations []Invitation) (MemberChange, error) {
		member, err := findMember(members, userID)
		if err != nil {
			return MemberChange{}, err
		}
		anotherOwner := slices.ContainsFunc(members, func(m TeamMember) bool { return m.Role == Owner && m.User.ID != userID })
		if member.Role == Owner && newRole != Owner && !anotherOwner {
			return MemberChange{}, domain.Errorf(domain.CodeInvalid, "An organization needs an owner. Make someone else an owner first.")
		}

		// Whoever made a link still knows it, and could use it to get back the role that they lost.
		change := MemberChange{Member: member, NewRole: newRole}
		for _, invitation := range invitations {
			if invitation.InvitedBy.ID == userID && !newRole.CanInvite(invitation.Role) {
				change.Withdrawn = append(change.Withdrawn, invitation)
			}
		}
		return change, nil
	}
}

// UpdateOrganization renames the caller's organization and sets its time zone. A value that stays the same is not checked,
// since it may have been saved under looser rules.
func (t *Team) UpdateOrganization(ctx context.Context, caller Caller, name, zoneName string) error {
	if err := caller.RequireSignedInAdmin(); err != nil {
		return err
	}

	org := caller.Org
	var problems domain.FieldErrors
	if name != org.Name {
		org.Name = parseName("name", name, &problems)
	}
	if zoneName != org.Zone.String() {
		zone, err := domain.LoadZone(zoneName)
		if err != nil {
			problems.Add("time_zone", "%v", err)
		}
		org.Zone = zone
	}
	if err := problems.Err(); err != nil {
		return err
	}

	defer t.keys.invalidate(org.ID)
	return t.store.UpdateOrganization(ctx, org)
}
