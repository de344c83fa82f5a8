package account

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/google/uuid"

	"autopilot/domain"
)

const invitationLifetime = 7 * 24 * time.Hour

var errNoInvitation = domain.Errorf(domain.CodeNotFound, "This invitation was used, withdrawn or has expired. Ask an admin for a new one.")

// Invitation lets whoever holds its link join an organization under one email address, once.
type Invitation struct {
	ID        string
	Org       Organization
	Email     string
	Role      Role
	InvitedBy User
	ExpiresAt time.Time
}

// CanInvite reports whether someone with role r may make, replace or withdraw an invitation for another role.
func (r Role) CanInvite(invited Role) bool {
	return r.AtLeast(Admin) && r.AtLeast(invited)
}

// InvitationStore keeps invitations by the hash of their token.
type InvitationStore interface {
	Credentials(ctx context.Context, email string) (*Credentials, error)
	Members(ctx context.Context, orgID string) ([]TeamMember, error)
	// CreateInvitation replaces the organization's earlier one for the same address.
	CreateInvitation(ctx context.Context, invitation Invitation, tokenHash string) error
	Invitations(ctx context.Context, orgID string, now time.Time) ([]Invitation, error)
	Invitation(ctx context.Context, tokenHash string, now time.Time) (*Invitation, error)
	DeleteInvitation(ctx context.Context, orgID, id string) (bool, error)
	// AcceptInvitation deletes the invitation and adds the member. If the invitation is gone, it does neither.
	AcceptInvitation(ctx context.Context, id string, member NewMember) (bool, error)
}

// Invitations brings people into an organization.
type Invitations struct {
	store     InvitationStore
	signIns   *SignIns
	passwords *passwordHasher
	now       domain.Clock
}

// Create returns the token of a new invitation, which is shown only once because only its hash is stored.
func (s *Invitations) Create(ctx context.Context, caller Caller, email, role string) (token string, err error) {
	if err := caller.RequireSignedInAdmin(); err != nil {
		return "", err
	}
	members, err := s.store.Members(ctx, caller.Org.ID)
	if err != nil {
		return "", err
	}
	pending, err := s.Pending(ctx, caller)
	if err != nil {
		return "", err
	}

	var problems domain.FieldErrors
	invitation := Invitation{
		ID:        uuid.NewString(),
		Org:       caller.Org,
		Email:     parseEmail(email, &problems),
		Role:      parseRole(role, &problems),
		InvitedBy: caller.User,
		ExpiresAt: s.now().Add(invitationLifetime),
	}
	if !caller.Role.CanInvite(invitation.Role) {
		return "", caller.RequireOwner()
	}
	if slices.ContainsFunc(members, func(p TeamMember) bool { return p.User.Email == invitation.Email }) {
		problems.Add("email", "is already in this organization")
	}
	if slices.ContainsFunc(pending, func(i Invitation) bool { return i.Email == invitation.Email && !caller.Role.CanInvite(i.Role) }) {
		problems.Add("email", "is already invited as an owner, which only an owner can change")
	}
	if err := problems.Err(); err != nil {
		return "", err
	}

	token, hash := newToken("")
	return token, s.store.CreateInvitation(ctx, invitation, hash)
}

// Pending lists the invitations that can still be accepted.
func (s *Invitations) Pending(ctx context.Context, caller Caller) ([]Invitation, error) {
	if err := caller.RequireMember(); err != nil {
		return nil, err
	}
	return s.store.Invitations(ctx, caller.Org.ID, s.now())
}

// Withdraw deletes an invitation, so that its link stops working.
func (s *Invitations) Withdraw(ctx context.Context, caller Caller, id string) error {
	if err := caller.RequireSignedInAdmin(); err != nil {
		return err
	}
	pending, err := s.Pending(ctx, caller)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(pending, func(i Invitation) bool { return i.ID == id && !caller.Role.CanInvite(i.Role) }) {
		return domain.Errorf(domain.CodeForbidden, "Only an owner can withdraw an invitation to become an owner.")
	}

	deleted, err := s.store.DeleteInvitation(ctx, caller.Org.ID, id)
	if err == nil && !deleted {
		return domain.Errorf(domain.CodeNotFound, "That invitation was already used, replaced or withdrawn. Reload the page to see the open ones.")
	}
	return err
}

// InvitationDetails is an invitation, and what its page needs to know about the invited user.
type InvitationDetails struct {
	Invitation
	HasAccount bool // accepting asks for that account's password, not for a new one
}

// Find returns the pending invitation that token belongs to.
func (s *Invitations) Find(ctx context.Context, token string) (InvitationDetails, error) {
	invitation, err := s.store.Invitation(ctx, hashToken(token), s.now())
	if err != nil {
		return InvitationDetails{}, err
	}
	if invitation == nil {
		return InvitationDetails{}, errNoInvitation
	}
	user, err := s.store.Credentials(ctx, invitation.Email)
	return InvitationDetails{Invitation: *invitation, HasAccount: user != nil}, err
}

// Accept joins the organization and returns the token of a sign-in there.
func (s *Invitations) Accept(ctx context.Context, details InvitationDetails, password string, from netip.Addr) (token string, err error) {
	var user Credentials
	if details.HasAccount {
		// The admin who created the link knows it too, so the link alone must never open or reset an existing account.
		attempt := PasswordAttempt{Email: details.Email, Password: password, From: from}
		user, err = s.signIns.verify(ctx, attempt, domain.Invalid("password", "is not this account's password"))
	} else {
		user, err = s.passwords.newUser(ctx, details.Email, password, nil)
	}
	if err != nil {
		return "", err
	}

	member := NewMember{User: user, Org: details.Org, Role: details.Role, At: s.now()}
	accepted, err := s.store.AcceptInvitation(ctx, details.ID, member)
	if err != nil {
		return "", err
	}
	if !accepted {
		return "", errNoInvitation
	}
	return s.signIns.issue(ctx, user, details.Org.ID)
}
