package account

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/background"
)

// SignInLifetime is how long a sign-in with a password lasts, and the most that any does.
const SignInLifetime = 30 * 24 * time.Hour

var (
	errWrongSignIn = domain.Errorf(domain.CodeUnauthenticated, "That email and password do not match an account.")
	errSignedOut   = domain.Errorf(domain.CodeUnauthenticated,
		"Sign in, or send an API key, which begins with %s, in the X-API-Key header or as Authorization: Bearer.", keyPrefix)

	// ErrOtherTenant refuses a request that names an organization that its caller is not in.
	ErrOtherTenant = domain.Errorf(domain.CodeForbidden,
		"X-CostGraph-Tenant-ID names an organization that you are not in. Correct it or leave it out.")
)

// Membership is a user's role in one organization.
type Membership struct {
	Org    Organization
	Role   Role
	Mapped bool // see TeamMember
}

func findMembership(memberships []Membership, orgID string) *Membership {
	i := slices.IndexFunc(memberships, func(m Membership) bool { return m.Org.ID == orgID })
	if i < 0 {
		return nil
	}
	return &memberships[i]
}

// SignIn is the stored record behind a browser's sign-in cookie.
type SignIn struct {
	TokenHash string
	User      User
	OrgID     string // the organization last chosen
	BySSO     bool
	ExpiresAt time.Time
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
	membership := findMembership(s.Memberships, tenantID)
	if membership == nil {
		return Caller{}, ErrOtherTenant
	}
	return Caller{User: s.signIn.User, Org: membership.Org, Role: membership.Role}, nil
}

// SignIns signs people in and out.
type SignIns struct {
	*editor
	passwords    *passwordHasher
	passwordsOff bool
	workers      *background.Group
}

// PasswordsOn is false if the operator allows only single sign-on.
func (s *SignIns) PasswordsOn() bool {
	return !s.passwordsOff
}

func (s *SignIns) requirePasswordsOn() error {
	if s.passwordsOff {
		return domain.Errorf(domain.CodeForbidden, "Passwords are turned off on this server. Use single sign-on, or an API key for a script.")
	}
	return nil
}

// Start checks a password and returns the token of a new sign-in.
func (s *SignIns) Start(ctx context.Context, attempt PasswordAttempt) (token string, err error) {
	if err := s.requirePasswordsOn(); err != nil {
		return "", err
	}
	user, err := s.verify(ctx, attempt, errWrongSignIn)
	if err != nil {
		return "", err
	}
	err = s.write(ctx, user.Email, func(e edit) error {
		memberships, err := e.Memberships(ctx, user.ID)
		if err != nil {
			return err
		}
		if len(memberships) == 0 {
			return domain.Errorf(domain.CodeUnauthenticated, "This account is in no organization. Ask an admin for an invitation.")
		}
		token, err = e.signInWithPassword(ctx, user, memberships[0].Org.ID, attempt.From)
		return err
	})
	return token, err
}

func (s *SignIns) verify(ctx context.Context, attempt PasswordAttempt, errWrong error) (Credentials, error) {
	found, err := s.store.Credentials(ctx, domain.Truncate(domain.Normalize(attempt.Email), maxEmailBytes+1))
	if err != nil {
		return Credentials{}, err
	}
	user := domain.OrZero(found)
	err = s.passwords.verify(ctx, attempt, user.PasswordHash, errWrong)
	if found != nil && errors.Is(err, errWrong) {
		s.recordWrongPassword(user.User, attempt.From)
	}
	return user, err
}

// recordWrongPassword works in the background, since a slower answer would tell that the account exists.
func (s *SignIns) recordWrongPassword(user User, from netip.Addr) {
	s.workers.Go("wrong password recorder", func(ctx context.Context) {
		err := s.write(ctx, audit.NotSignedIn, func(e edit) error { return e.recordEvent(ctx, user, wrongPassword, from) })
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "could not record a wrong password", "error", err)
		}
	})
}

func (e edit) signInWithPassword(ctx context.Context, verified Credentials, orgID string, from netip.Addr) (token string, err error) {
	if _, err := e.reload(ctx, verified); err != nil {
		return "", err
	}
	if err := e.recordEvent(ctx, verified.User, signedInWithPassword, from); err != nil {
		return "", err
	}
	return e.issue(ctx, SignIn{User: verified.User, OrgID: orgID, ExpiresAt: e.at.Add(SignInLifetime)})
}

// issue gives a sign-in its token.
func (e edit) issue(ctx context.Context, signIn SignIn) (token string, err error) {
	token, signIn.TokenHash = newToken("")
	return token, e.CreateSignIn(ctx, signIn)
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
	if signIn == nil || s.passwordsOff && !signIn.BySSO {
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

// CanChangePassword is false for someone who has no password, or no use for one.
func (s *SignIns) CanChangePassword(ctx context.Context, caller Caller) (bool, error) {
	user, err := s.store.Credentials(ctx, caller.User.Email)
	return s.PasswordsOn() && domain.OrZero(user).HasPassword(), err
}

// ChangePassword ends all of the caller's sign-ins, and returns the token of a new one.
func (s *SignIns) ChangePassword(ctx context.Context, caller Caller, from netip.Addr, current, next string) (token string, err error) {
	if err := cmp.Or(caller.RequireMember(), s.requirePasswordsOn()); err != nil {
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

	hash, err := s.passwords.hash(ctx, next)
	if err != nil {
		return "", err
	}
	err = s.write(ctx, user.Email, func(e edit) error {
		user, err := e.reload(ctx, user)
		if err != nil {
			return err
		}
		user.PasswordHash = hash
		if err := e.replaceCredentials(ctx, user, passwordChanged, from); err != nil {
			return err
		}
		token, err = e.issue(ctx, SignIn{User: user.User, OrgID: caller.Org.ID, ExpiresAt: e.at.Add(SignInLifetime)})
		return err
	})
	return token, err
}
