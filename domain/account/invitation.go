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
	ExpiresAt time.Time
}

// InvitationStore keeps invitations by the hash of their token.
type InvitationStore interface {
	Credentials(ctx context.Context, email string) (*Credentials, error)
	Members(ctx context.Context, orgID string) ([]TeamMember, error)
	// CreateInvitation replaces the organization's earlier one for the same address.
	CreateInvitation(ctx context.Context, invitation Invitation, invitedBy, tokenHash string) error
	Invitations(ctx context.Context, orgID string, now time.Time) ([]Invitation, error)
	Invitation(ctx context.Context, tokenHash string, now time.Time) (*Invitation, error)
	DeleteInvitation(ctx context.Context, orgID, id string) (bool, error)
	// AcceptInvitation uses it up and enrols the user, or does neither if it is gone.
	AcceptInvitation(ctx context.Context, id string, member NewMember) (bool, error)
}

// Invitations brings people into an organization.
type Invitations struct {
	store     InvitationStore
	signIns   *SignIns
	passwords *passwords
	now       domain.Clock
}

// Create returns the token of a new invitation, which cannot be had again.
func (v *Invitations) Create(ctx context.Context, caller Caller, email, role string) (token string, err error) {
	if err := caller.RequireAdmin(); err != nil {
		return "", err
	}
	people, err := v.store.Members(ctx, caller.Org.ID)
	if err != nil {
		return "", err
	}
	var problems domain.FieldErrors
	invitation := Invitation{
		ID:        uuid.NewString(),
		Org:       caller.Org,
		Email:     parseEmail(email, &problems),
		Role:      parseRole(role, &problems),
		ExpiresAt: v.now().Add(invitationLifetime),
	}
	if !caller.Role.AtLeast(invitation.Role) {
		return "", caller.RequireOwner()
	}
	if slices.ContainsFunc(people, func(p TeamMember) bool { return p.User.Email == invitation.Email }) {
		problems.Add("email", "is already in this organization")
	}
	if err := problems.Err(); err != nil {
		return "", err
	}
	token, hash := newToken("")
	return token, v.store.CreateInvitation(ctx, invitation, caller.User.ID, hash)
}

// Pending lists the invitations that can still be accepted.
func (v *Invitations) Pending(ctx context.Context, caller Caller) ([]Invitation, error) {
	if err := caller.RequireMember(); err != nil {
		return nil, err
	}
	return v.store.Invitations(ctx, caller.Org.ID, v.now())
}

// Withdraw makes an invitation's link useless.
func (v *Invitations) Withdraw(ctx context.Context, caller Caller, id string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	deleted, err := v.store.DeleteInvitation(ctx, caller.Org.ID, id)
	if err == nil && !deleted {
		return domain.Errorf(domain.CodeNotFound, "That invitation was already used or withdrawn.")
	}
	return err
}

// InvitationDetails is an invitation as its holder sees it.
type InvitationDetails struct {
	Invitation
	HasAccount bool // accepting asks for that account's password, not for a new one
}

// Find returns what a token invites its holder to.
func (v *Invitations) Find(ctx context.Context, token string) (InvitationDetails, error) {
	invitation, err := v.store.Invitation(ctx, hashToken(token), v.now())
	if err != nil {
		return InvitationDetails{}, err
	}
	if invitation == nil {
		return InvitationDetails{}, errNoInvitation
	}
	user, err := v.store.Credentials(ctx, invitation.Email)
	return InvitationDetails{Invitation: *invitation, HasAccount: user != nil}, err
}

// Accept joins the organization and returns the token of a sign-in there.
func (v *Invitations) Accept(ctx context.Context, details InvitationDetails, password string, from netip.Addr) (token string, err error) {
	var user Credentials
	if details.HasAccount {
		// The admin who made the link has it too, so it must never open or reset an account.
		attempt := PasswordAttempt{Email: details.Email, Password: password, From: from}
		user, err = v.signIns.verify(ctx, attempt, domain.Invalid("password", "is not this account's password"))
	} else {
		user, err = v.passwords.newUser(ctx, details.Email, password, nil)
	}
	if err != nil {
		return "", err
	}
	accepted, err := v.store.AcceptInvitation(ctx, details.ID, NewMember{User: user, Org: details.Org, Role: details.Role, At: v.now()})
	if err != nil {
		return "", err
	}
	if !accepted {
		return "", errNoInvitation
	}
	return v.signIns.issue(ctx, user, details.Org.ID)
}
