package settings

import (
	"fmt"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/views/entry"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// Members is the Members page.
type Members struct {
	Caller      account.Caller
	Members     []account.TeamMember
	Invitations []account.Invitation
	Keys        []account.Key // those that the caller can see

	Form        ui.Form               // to invite someone
	Link        string                // of the invitation just made
	RefusedRole ui.Form               // its ID is the member's
	Unconfirmed *account.MemberChange // the caller's own demotion, or a removal that stops keys
	Keep        []string              // the ids of the keys that were checked in a removal which must be confirmed again
	KeysChanged bool                  // which is why
	Done        *account.MemberChange
}

// RoleForm is the form that changes a member's role.
func RoleForm(member account.TeamMember) ui.Form {
	form := ui.EditForm("role", string(member.Role))
	form.ID = member.User.ID
	return form
}

// DescribeMemberChange says what a change did to the member.
func DescribeMemberChange(change account.MemberChange) string {
	email := change.Member.User.Email
	switch change.NewRole {
	case "":
		return fmt.Sprintf("Removed %s.", email)
	case change.Member.Role:
		return fmt.Sprintf("Nothing changed: %s is %s.", email, entry.RoleName(change.NewRole))
	default:
		return fmt.Sprintf("Role changed: %s is now %s.", email, entry.RoleName(change.NewRole))
	}
}

func (v Members) roleForm(member account.TeamMember) ui.Form {
	if v.RefusedRole.ID == member.User.ID {
		return v.RefusedRole
	}
	return RoleForm(member)
}

// grantable lists the roles that the caller can give.
func (v Members) grantable() []ui.Option {
	var options []ui.Option
	for _, role := range account.Roles {
		if v.Caller.Role.CanInvite(role) {
			options = append(options, ui.Option{Value: string(role), Label: roleLabel(role)})
		}
	}
	return options
}

func (v Members) askToRemove(user account.User) string {
	if user == v.Caller.User {
		return "Leave " + v.Caller.Org.Name + "?"
	}
	return "Remove " + user.Email + "?"
}

// warnOfReturn is for a member whose role single sign-on sets.
func (v Members) warnOfReturn(user account.User) string {
	if user == v.Caller.User {
		return "You come back at your next sign-in while a single sign-on mapping matches you."
	}
	return "They come back at their next sign-in while a single sign-on mapping matches them, so first take them out of the group or disable them at the provider."
}

// removalQuestion asks whether to remove a member, and says what goes with them. It is empty for one who has keys, since the
// next page asks about those.
func (v Members) removalQuestion(member account.TeamMember) string {
	user := member.User
	if slices.ContainsFunc(v.Keys, func(key account.Key) bool { return key.Holder == user }) {
		return ""
	}

	question := v.askToRemove(user)
	if member.Mapped {
		question += " " + v.warnOfReturn(user)
	}
	var invited []string
	for _, invitation := range v.Invitations {
		if invitation.InvitedBy == user {
			invited = append(invited, invitation.Email)
		}
	}
	if invited == nil {
		return question
	}
	return question + " These invitations will be withdrawn: " + strings.Join(invited, ", ") + "."
}

func (v Members) describeKey(key account.Key) string {
	return key.Label() + ", with " + domain.Join(key.Scopes) + ". " + describeLastUse(key, v.Caller.Org.Zone) + "."
}

func roleLabel(role account.Role) string {
	return format.Capital(string(role))
}

func memberPath(user account.User) string {
	return "/settings/members/" + user.ID
}
