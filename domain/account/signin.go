package account

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"autopilot/domain"
)

// SignInLifetime is how long a sign-in lasts.
const SignInLifetime = 30 * 24 * time.Hour

var (
	errWrongSignIn = domain.Errorf(domain.CodeUnauthenticated, "That email and password do not match an account.")
	errSignedOut   = domain.Errorf(domain.CodeUnauthenticated,
		"Sign in, or send an API key, which begins with %s, in the X-API-Key header or as Authorization: Bearer.", keyPrefix)

	// ErrOtherTenant refuses a request that names an organization that its caller is not in.
	ErrOtherTenant = domain.Errorf(domain.CodeForbidden,
		"X-CostGraph-Tenant-ID names an organization that you are not in. Correct it or leave it out.")
)

// Credentials are a user and the hash of their password.
type Credentials struct {
	User
	PasswordHash string
}

// Membership is a user's role in one organization.
type Membership struct {
	Org  Organization
	Role Role
}

// SignIn is the stored record behind a browser's sign-in cookie.
type SignIn struct {
	TokenHash string
	User      User
	OrgID     string // the organization last chosen
	ExpiresAt time.Time
}

// SignInStore keeps passwords and sign-ins.
type SignInStore interface {
	Credentials(ctx context.Context, email string) (*Credentials, error)
	// Memberships puts the organization last chosen first, and the rest in order of name.
	Memberships(ctx context.Context, userID string) ([]Membership, error)
	// CreateSignIn stores nothing if the user's password is no longer passwordHash.
	CreateSignIn(ctx context.Context, signIn SignIn, passwordHash string) error
	SignIn(ctx context.Context, tokenHash string, now time.Time) (*SignIn, error)
	ChooseOrganization(ctx context.Context, signIn SignIn, orgID string) error
	DeleteSignIn(ctx context.Context, tokenHash string) error
	// SetPassword also ends all of the user's sign-ins.
	SetPassword(ctx context.Context, userID, passwordHash string) error
}

// Session is a signed-in caller, and every organization they could switch to.
type Session struct {
	Caller      Caller
	Memberships []Membership
	signIn      SignIn
}

// CallerIn returns the caller in the organization that tenantID names, or in the session's current one if it is empty.
func (s Session) CallerIn(tenantID string) (Caller, error) {
	tenantID = domain.Normalize(tenantID)
	if tenantID == "" {
		return s.Caller, nil
	}
	i := slices.IndexFunc(s.Memberships, func(m Membership) bool { return m.Org.ID == tenantID })
	if i < 0 {
		return Caller{}, ErrOtherTenant
	}
	return Caller{User: s.signIn.User, Org: s.Memberships[i].Org, Role: s.Memberships[i].Role}, nil
}

// SignIns signs people in and out.
type SignIns struct {
	store     SignInStore
	passwords *passwordHasher
	now       domain.Clock
}

// Start checks a password and returns the token of a new sign-in.
func (s *SignIns) Start(ctx context.Context, attempt PasswordAttempt) (token string, err error) {
	user, err := s.verify(ctx, attempt, errWrongSignIn)
	if err != nil {
		return "", err
	}
	memberships, err := s.store.Memberships(ctx, user.ID)
	if err != nil {
		return "", err
	}
	if len(memberships) == 0 {
		return "", domain.Errorf(domain.CodeUnauthenticated, "This account is in no organization. Ask an admin for an invitation.")
	}
	return s.issue(ctx, user, memberships[0].Org.ID)
}

func (s *SignIns) verify(ctx context.Context, attempt PasswordAttempt, errWrong error) (Credentials, error) {
	found, err := s.store.Credentials(ctx, domain.Truncate(domain.Normalize(attempt.Email), maxEmailBytes+1))
	if err != nil {
		return Credentials{}, err
	}
	if found == nil {
		found = &Credentials{}
	}
	return *found, s.passwords.verify(ctx, attempt, found.PasswordHash, errWrong)
}

func (s *SignIns) issue(ctx context.Context, user Credentials, orgID string) (string, error) {
	token, hash := newToken("")
	signIn := SignIn{TokenHash: hash, User: user.User, OrgID: orgID, ExpiresAt: s.now().Add(SignInLifetime)}
	return token, s.store.CreateSignIn(ctx, signIn, user.PasswordHash)
}

// Resume returns the session of a sign-in's token.
func (s *SignIns) Resume(ctx context.Context, token string) (Session, error) {
	if token == "" {
		return Session{}, errSignedOut
	}
	signIn, err := s.store.SignIn(ctx, hashToken(token), s.now())
	if err != nil {
		return Session{}, err
	}
	if signIn == nil {
		return Session{}, errSignedOut
	}

	session := Session{signIn: *signIn}
	session.Memberships, err = s.store.Memberships(ctx, signIn.User.ID)
	if err != nil {
		return Session{}, err
	}
	session.Caller, err = session.CallerIn(signIn.OrgID)
	if err != nil {
		return Session{}, errSignedOut
	}
	return session, nil
}

// Switch moves a session to another of its organizations.
func (s *SignIns) Switch(ctx context.Context, session Session, orgID string) error {
	caller, err := session.CallerIn(orgID)
	if err != nil {
		return err
	}
	return s.store.ChooseOrganization(ctx, session.signIn, caller.Org.ID)
}

// End signs a session out.
func (s *SignIns) End(ctx context.Context, session Session) error {
	return s.store.DeleteSignIn(ctx, session.signIn.TokenHash)
}

// ChangePassword ends all of the caller's sign-ins, and returns the token of a new one.
func (s *SignIns) ChangePassword(ctx context.Context, caller Caller, from netip.Addr, current, next string) (token string, err error) {
	if err := caller.RequireMember(); err != nil {
		return "", err
	}
	attempt := PasswordAttempt{Email: caller.User.Email, Password: current, From: from}
	user, err := s.verify(ctx, attempt, domain.Invalid("current_password", "is not your password"))
	problems := domain.FieldErrorsOf(err)
	if err != nil && problems == nil {
		return "", err
	}
	checkPassword(next, &problems)
	if len(problems) > 0 {
		return "", problems.Err()
	}

	user.PasswordHash, err = s.passwords.hash(ctx, next)
	if err != nil {
		return "", err
	}
	if err := s.store.SetPassword(ctx, user.ID, user.PasswordHash); err != nil {
		return "", err
	}
	return s.issue(ctx, user, caller.Org.ID)
}
