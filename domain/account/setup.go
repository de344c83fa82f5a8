package account

import (
	"context"
	"net/netip"

	"autopilot/domain"
)

var errNoSetup = domain.Errorf(domain.CodeNotFound,
	"This setup link is not valid, or was already used. Sign in, or restart a new server to print another.")

// Setup creates the first owner of a new installation, through a one-time link that the server prints.
type Setup struct {
	*editor
	signIns   *SignIns
	passwords *passwordHasher
}

// Needed reports whether there is no user yet. With passwords off it is false, since the first user comes by single sign-on.
func (s *Setup) Needed(ctx context.Context) (bool, error) {
	has, err := s.store.HasUsers(ctx)
	return !has && s.signIns.PasswordsOn(), err
}

// NewLink returns a token that can create the first owner, or "" if none is needed.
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
	if err == nil && (!works || !s.signIns.PasswordsOn()) {
		return errNoSetup
	}
	return err
}

// Complete creates the first owner and organization, and returns the token of a sign-in.
func (s *Setup) Complete(ctx context.Context, link string, input NewUser, from netip.Addr) (token string, err error) {
	if err := s.CheckLink(ctx, link); err != nil {
		return "", err
	}
	var problems domain.FieldErrors
	orgName := parseName("org", input.Org, &problems)
	user, err := s.passwords.newUser(ctx, parseEmail(input.Email, &problems), input.Password, problems)
	if err != nil {
		return "", err
	}

	err = s.write(ctx, user.Email, func(e edit) error {
		hasUsers, err := e.HasUsers(ctx)
		if err != nil {
			return err
		}
		if hasUsers {
			return errNoSetup
		}
		org, _, err := e.organizationNamed(ctx, orgName)
		if err != nil {
			return err
		}
		if err := e.createUser(ctx, user); err != nil {
			return err
		}
		if err := e.addMember(ctx, org, user.User, Owner, throughSetup); err != nil {
			return err
		}
		token, err = e.signInWithPassword(ctx, user, org.ID, from)
		return err
	})
	return token, err
}
