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

// TeamStore keeps organizations and who is in them.
type TeamStore interface {
	// Members returns an organization's members in order of email.
	Members(ctx context.Context, orgID string) ([]TeamMember, error)
	// SetRole and RemoveMember go ahead only if allow accepts the current members, in the same transaction.
	// Both withdraw the member's pending invitations, and RemoveMember also deletes their keys and sign-ins.
	SetRole(ctx context.Context, orgID, userID string, role Role, allow func([]TeamMember) error) error
	RemoveMember(ctx context.Context, orgID, userID string, allow func([]TeamMember) error) error
	UpdateOrganization(ctx context.Context, org Organization) error
}

// Team manages an organization and its members.
type Team struct {
	store TeamStore
	keys  *Keys
}

// Members lists the members of the caller's organization.
func (t *Team) Members(ctx context.Context, caller Caller) ([]TeamMember, error) {
	if err := caller.RequireMember(); err != nil {
		return nil, err
	}
	return t.store.Members(ctx, caller.Org.ID)
}

// SetRole changes a member's role.
func (t *Team) SetRole(ctx context.Context, caller Caller, userID, roleName string) error {
	if err := caller.RequireOwner(); err != nil {
		return err
	}
	var problems domain.FieldErrors
	role := parseRole(roleName, &problems)
	if err := problems.Err(); err != nil {
		return err
	}
	return t.store.SetRole(ctx, caller.Org.ID, userID, role, requireRemainingOwner(userID, role))
}

// Remove takes a member out of the organization. Anyone may remove themselves.
func (t *Team) Remove(ctx context.Context, caller Caller, userID string) error {
	require := caller.RequireOwner
	if userID == caller.User.ID {
		require = caller.RequireMember
	}
	if err := require(); err != nil {
		return err
	}
	defer t.keys.invalidate(caller.Org.ID)
	return t.store.RemoveMember(ctx, caller.Org.ID, userID, requireRemainingOwner(userID, ""))
}

// requireRemainingOwner rejects a change that would leave no owner. An empty newRole means that the user is removed.
func requireRemainingOwner(userID string, newRole Role) func([]TeamMember) error {
	return func(members []TeamMember) error {
		i := slices.IndexFunc(members, func(m TeamMember) bool { return m.User.ID == userID })
		if i < 0 {
			return domain.Errorf(domain.CodeNotFound, "That person is not in this organization.")
		}
		anotherOwner := slices.ContainsFunc(members, func(m TeamMember) bool { return m.Role == Owner && m.User.ID != userID })
		if members[i].Role == Owner && newRole != Owner && !anotherOwner {
			return domain.Errorf(domain.CodeInvalid, "An organization needs an owner. Make someone else an owner first.")
		}
		return nil
	}
}

// UpdateOrganization renames the caller's organization and sets its time zone.
func (t *Team) UpdateOrganization(ctx context.Context, caller Caller, name, zoneName string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	var problems domain.FieldErrors
	name = parseName("name", name, &problems)
	zone, err := domain.LoadZone(zoneName)
	if err != nil {
		problems.Add("time_zone", "%v", err)
	}
	if err := problems.Err(); err != nil {
		return err
	}
	defer t.keys.invalidate(caller.Org.ID)
	return t.store.UpdateOrganization(ctx, Organization{ID: caller.Org.ID, Name: name, Zone: zone})
}
