package account

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/google/uuid"

	"autopilot/domain"
	"autopilot/domain/audit"
)

const invitationLifetime = 7 * 24 * time.Hour

var errNoInvitation = domain.Errorf(domain.CodeNotFound, "This invitation was used, withdrawn or has expired. Ask an admin for a new one.")

// Invitation lets whoever holds its link join an organization under one email address, once.
type Invitation struct {
	ID        string
	Org       Organization
	Email     string
	Role      Role
	InvitedBy User // zero for one from the command line
	ExpiresAt time.Time
}

// CanInvite reports whether someone with role r may make, replace or withdraw an invitation for another role.
func (r Role) CanInvite(invited Role) bool {
	return r.AtLeast(Admin) && r.AtLeast(invited)
}

// Invitations brings people into an organization.
type Invitations struct {
	*editor
	signIns   *SignIns
	passwords *passwordHasher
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
	invitation := Invitation{Org: caller.Org, Email: parseEmail(email, &problems), Role: parseRole(role, &problems), InvitedBy: caller.User}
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

	err = s.write(ctx, caller.Name(), func(e edit) (err error) {
		token, err = e.invite(ctx, invitation)
		return err
	})
	return token, err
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
	return s.write(ctx, caller.Name(), func(e edit) error {
		pending, err := e.Invitations(ctx, caller.Org.ID, e.at)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(pending, func(i Invitation) bool { return i.ID == id })
		if i < 0 {
			return domain.Errorf(domain.CodeNotFound, "That invitation was already used, replaced or withdrawn. Reload the page to see the open ones.")
		}
		if !caller.Role.CanInvite(pending[i].Role) {
			return domain.Errorf(domain.CodeForbidden, "Only an owner can withdraw an invitation to become an owner.")
		}
		return e.withdraw(ctx, pending[i])
	})
}

// InvitationDetails is an invitation, and what its page needs to know about the invited user.
type InvitationDetails struct {
	Invitation
	HasAccount  bool // accepting asks for that account's password, not for a new one
	HasPassword bool
	tokenHash   string
}

// Find returns the pending invitation that token belongs to.
func (s *Invitations) Find(ctx context.Context, token string) (InvitationDetails, error) {
	hash := hashToken(token)
	invitation, err := findInvitation(ctx, s.store, hash, s.now())
	if err != nil {
		return InvitationDetails{}, err
	}
	user, err := s.store.Credentials(ctx, invitation.Email)
	return InvitationDetails{Invitation: invitation, HasAccount: user != nil, HasPassword: domain.OrZero(user).HasPassword(), tokenHash: hash}, err
}

func findInvitation(ctx context.Context, reader Reader, tokenHash string, now time.Time) (Invitation, error) {
	invitation, err := reader.Invitation(ctx, tokenHash, now)
	if invitation == nil && err == nil {
		err = errNoInvitation
	}
	return domain.OrZero(invitation), err
}

// Accept joins the organization with a password, and returns the token of a sign-in there.
func (s *Invitations) Accept(ctx context.Context, details InvitationDetails, password string, from netip.Addr) (token string, err error) {
	if err := s.signIns.requirePasswordsOn(); err != nil {
		return "", err
	}
	var user Credentials
	if details.HasAccount {
		// The admin who created the link knows it too, so the link alone must never open or reset an existing account.
		attempt := PasswordAttempt{Email: details.Email, Password: password, From: from}
		user, err = s.signIns.verify(ctx, attempt, domain.Invalid("password", "is not this account's password"))
	} else {
		user, err = s.passwords.newUser(ctx, details.Email, password, nil)
		user.EmailUnproven = true
	}
	if err != nil {
		return "", err
	}

	err = s.write(ctx, user.Email, func(e edit) error {
		invitation, err := findInvitation(ctx, e, details.tokenHash, e.at)
		if err != nil {
			return err
		}
		if !details.HasAccount {
			if err := e.createUser(ctx, user); err != nil {
				return err
			}
		}
		if err := e.addMember(ctx, invitation.Org, user.User, invitation.Role, throughInvitation); err != nil {
			return err
		}
		token, err = e.signInWithPassword(ctx, user, invitation.Org.ID, from)
		return err
	})
	return token, err
}

// invite gives an invitation its id and its expiry, and returns its token.
func (e edit) invite(ctx context.Context, invitation Invitation) (string, error) {
	invitation.ID = uuid.NewString()
	invitation.ExpiresAt = e.at.Add(invitationLifetime)
	token, hash := newToken("")
	if err := e.SaveInvitation(ctx, invitation, hash); err != nil {
		return "", err
	}
	return token, e.record(ctx, invitation.Org.ID, audit.People, invitation.auditSubject(), nil, auditedRole{Role: invitation.Role})
}

func (e edit) withdraw(ctx context.Context, invitation Invitation) error {
	if err := e.DeleteInvitation(ctx, invitation.Org.ID, invitation.Email); err != nil {
		return err
	}
	return e.record(ctx, invitation.Org.ID, audit.People, invitation.auditSubject(), auditedRole{Role: invitation.Role}, nil)
}

func (i Invitation) auditSubject() string {
	return "Invitation for " + i.Email
}
