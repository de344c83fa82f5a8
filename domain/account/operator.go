package account

import (
	"context"

	"autopilot/domain"
)

// AddUser enrols a person, creating the organization if it is new. A known user keeps their password.
func (s *Setup) AddUser(ctx context.Context, input NewUser, roleName string) (wasKnown bool, err error) {
	var problems domain.FieldErrors
	email := parseEmail(input.Email, &problems)
	enrolment := Enrolment{
		Org:  newOrganization(parseName("org", input.Org, &problems)),
		Role: parseRole(roleName, &problems),
		At:   s.now(),
	}
	if err := problems.Err(); err != nil {
		return false, err
	}

	user, err := s.store.Credentials(ctx, email)
	if err != nil {
		return false, err
	}
	if user != nil {
		enrolment.User = *user
	} else if enrolment.User, err = s.passwords.newUser(ctx, email, input.Password, nil); err != nil {
		return false, err
	}
	return user != nil, s.store.Enrol(ctx, enrolment)
}

// ResetPassword sets a user's password and ends their sign-ins.
func (s *Setup) ResetPassword(ctx context.Context, email, password string) error {
	user, err := s.user(ctx, email)
	if err != nil {
		return err
	}
	var problems domain.FieldErrors
	checkPassword(password, &problems)
	if len(problems) > 0 {
		return problems.Err()
	}
	hash, err := s.passwords.hash(ctx, password)
	if err != nil {
		return err
	}
	return s.store.SetPassword(ctx, user.ID, hash)
}

// ActAs returns a user as if signed in to the named organization.
func (s *Setup) ActAs(ctx context.Context, email, orgName string) (Caller, error) {
	user, err := s.user(ctx, email)
	if err != nil {
		return Caller{}, err
	}
	memberships, err := s.store.Memberships(ctx, user.ID)
	if err != nil {
		return Caller{}, err
	}
	name := parseName("org", orgName, &domain.FieldErrors{})
	for _, m := range memberships {
		if domain.Normalize(m.Org.Name) == domain.Normalize(name) {
			return Caller{User: user.User, Org: m.Org, Role: m.Role}, nil
		}
	}
	return Caller{}, domain.Invalid("org", "%s is in no organization named %q", user.Email, orgName)
}

func (s *Setup) user(ctx context.Context, email string) (*Credentials, error) {
	user, err := s.store.Credentials(ctx, domain.Normalize(email))
	if err == nil && user == nil {
		return nil, domain.Invalid("email", "there is no user %q", email)
	}
	return user, err
}
