package account

import (
	"context"
	"time"

	"github.com/google/uuid"

	"autopilot/domain"
)

var (
	// ErrAlreadyMember is what a store returns when the user is already in the organization.
	ErrAlreadyMember = domain.Invalid("email", "is already in this organization")

	errNoSetup = domain.Errorf(domain.CodeNotFound,
		"This setup link is not valid, or was already used. Sign in, or restart a new server to print another.")
)

// NewMember is a user to add to an organization. A store also creates the user or the organization if its id is new.
type NewMember struct {
	User Credentials
	Org  Organization
	Role Role
	At   time.Time
}

// SetupStore keeps what the first run needs.
type SetupStore interface {
	HasUsers(ctx context.Context) (bool, error)
	CreateSetupLink(ctx context.Context, tokenHash string) error
	// SetupLinkWorks is false for every link once there is a user.
	SetupLinkWorks(ctx context.Context, tokenHash string) (bool, error)
	// AddFirstOwner does nothing if there is a user already.
	AddFirstOwner(ctx context.Context, member NewMember) (bool, error)
}

// NewUser is the unvalidated input for a new user.
type NewUser struct {
	Email    string
	Password string
	Org      string
}

// Setup creates the first owner of a new installation, through a one-time link that the server prints.
type Setup struct {
	store     SetupStore
	signIns   *SignIns
	passwords *passwordHasher
	now       domain.Clock
}

// Needed reports whether there is no user yet.
func (s *Setup) Needed(ctx context.Context) (bool, error) {
	has, err := s.store.HasUsers(ctx)
	return !has, err
}

// NewLink returns a token that can create the first owner, or "" if there is a user already.
func (s *Setup) NewLink(ctx context.Context) (string, error) {
	needed, err := s.Needed(ctx)
	if err != nil || !needed {
		return "", err
	}
	token, hash := newToken("")
	return token, s.store.CreateSetupLink(ctx, hash)
}

// CheckLink rejects a token that cannot create the first owner.
func (s *Setup) CheckLink(ctx context.Context, token string) error {
	works, err := s.store.SetupLinkWorks(ctx, hashToken(token))
	if err == nil && !works {
		return errNoSetup
	}
	return err
}

// Complete creates the first owner and organization, and returns the token of a sign-in.
func (s *Setup) Complete(ctx context.Context, link string, input NewUser) (token string, err error) {
	if err := s.CheckLink(ctx, link); err != nil {
		return "", err
	}
	var problems domain.FieldErrors
	org := newOrganization(parseName("org", input.Org, &problems))
	user, err := s.passwords.newUser(ctx, parseEmail(input.Email, &problems), input.Password, problems)
	if err != nil {
		return "", err
	}
	added, err := s.store.AddFirstOwner(ctx, NewMember{User: user, Org: org, Role: Owner, At: s.now()})
	if err != nil {
		return "", err
	}
	if !added {
		return "", errNoSetup
	}
	return s.signIns.issue(ctx, user, org.ID)
}

func newOrganization(name string) Organization {
	return Organization{ID: uuid.NewString(), Name: name, Zone: time.UTC}
}

// newUser hashes a new user's password, unless the password is invalid or problems already holds an error.
func (p *passwordHasher) newUser(ctx context.Context, email, password string, problems domain.FieldErrors) (Credentials, error) {
	checkPassword(password, &problems)
	if len(problems) > 0 {
		return Credentials{}, problems.Err()
	}
	hash, err := p.hash(ctx, password)
	return Credentials{User: User{ID: uuid.NewString(), Email: email}, PasswordHash: hash}, err
}
