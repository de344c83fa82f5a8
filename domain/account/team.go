package account

import (
	"context"

	"autopilot/domain"
	"autopilot/domain/audit"
)

// ErrNameTaken refuses a name that another organization has.
var ErrNameTaken = domain.Invalid("name", "another organization has this name")

// Team manages an organization and its members.
type Team struct {
	*editor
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

// PreviewRole returns what SetRole would do, and changes nothing.
func (t *Team) PreviewRole(ctx context.Context, caller Caller, userID, roleName string) (MemberChange, error) {
	request, err := requestRole(caller, userID, roleName)
	if err != nil {
		return MemberChange{}, err
	}
	return request.plan(ctx, t.store, t.now())
}

// SetRole changes a member's role.
func (t *Team) SetRole(ctx context.Context, caller Caller, userID, roleName string) (MemberChange, error) {
	request, err := requestRole(caller, userID, roleName)
	if err != nil {
		return MemberChange{}, err
	}
	return t.apply(ctx, caller, request)
}

// PreviewRemoval returns what Remove would do if it kept no key, and changes nothing.
func (t *Team) PreviewRemoval(ctx context.Context, caller Caller, userID string) (MemberChange, error) {
	request, err := requestRemoval(caller, userID, nil)
	if err != nil {
		return MemberChange{}, err
	}
	return request.plan(ctx, t.store, t.now())
}

// Remove takes a member out of the organization. Anyone may remove themselves. Their keys stop, except those whose ids an
// admin lists, which become the organization's.
func (t *Team) Remove(ctx context.Context, caller Caller, userID string, keepKeys ...string) (MemberChange, error) {
	request, err := requestRemoval(caller, userID, keepKeys)
	if err != nil {
		return MemberChange{}, err
	}
	return t.apply(ctx, caller, request)
}

func (t *Team) apply(ctx context.Context, caller Caller, request memberRequest) (change MemberChange, err error) {
	err = t.write(ctx, caller.Name(), func(e edit) (err error) {
		change, err = e.changeMember(ctx, request)
		return err
	})
	return change, err
}

func requestRole(caller Caller, userID, roleName string) (memberRequest, error) {
	if err := caller.RequireOwner(); err != nil {
		return memberRequest{}, err
	}
	var problems domain.FieldErrors
	request := memberRequest{orgID: caller.Org.ID, userID: userID, newRole: parseRole(roleName, &problems)}
	return request, problems.Err()
}

func requestRemoval(caller Caller, userID string, keepKeys []string) (memberRequest, error) {
	request := memberRequest{orgID: caller.Org.ID, userID: userID, keepKeys: keepKeys}
	switch {
	case userID != caller.User.ID:
		return request, caller.RequireOwner()
	case len(keepKeys) > 0:
		return request, caller.RequireSignedInAdmin()
	default:
		return request, caller.RequireMember()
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

	return t.write(ctx, caller.Name(), func(e edit) error {
		namesake, err := e.OrganizationNamed(ctx, org.Name)
		if err != nil {
			return err
		}
		if namesake != nil && namesake.ID != org.ID {
			return ErrNameTaken
		}
		e.staleKeys[org.ID] = true
		if err := e.SaveOrganization(ctx, org, e.at); err != nil {
			return err
		}
		return e.record(ctx, org.ID, audit.Organization, "Organization", caller.Org.audited(), org.audited())
	})
}

func (o Organization) audited() map[string]string {
	return map[string]string{"name": o.Name, "time_zone": o.Zone.String()}
}
