package account

import (
	"context"
	"slices"

	"autopilot/domain"
)

// OperatorStore keeps what the operator's commands need.
type OperatorStore interface {
	Credentials(ctx context.Context, email string) (*Credentials, error)
	Memberships(ctx context.Context, userID string) ([]Membership, error)
	SetPassword(ctx context.Context, userID, passwordHash string) error
	// AddMember uses the organization of that name if there is one, whatever its id, and returns the one that it used.
	AddMember(ctx context.Context, member NewMember) (Organization, error)
	Members(ctx context.Context, orgID string) ([]TeamMember, error)
}

// Operator holds the use cases of the command line. They take no Caller: whoever can open the database may use them.
type Operator struct {
	store     OperatorStore
	passwords *passwordHasher
	now       domain.Clock
}

// AddedUser is what AddUser did.
type AddedUser struct {
	User        User
	Org         Organization
	Role        Role
	HadAccount  bool
	CreatedOrg  bool
	OrgHasOwner bool
}

// AddUser adds a user to an organization, creating either if it is new. An existing user keeps their password.
func (o *Operator) AddUser(ctx context.Context, input NewUser, roleName string) (AddedUser, error) {
	var problems domain.FieldErrors
	email := parseEmail(input.Email, &problems)
	member := NewMember{
		Org:  newOrganization(parseName("org", input.Org, &problems)),
		Role: parseRole(roleName, &problems),
		At:   o.now(),
	}
	if err := problems.Err(); err != nil {
		return AddedUser{}, err
	}

	existing, err := o.store.Credentials(ctx, email)
	switch {
	case existing != nil:
		member.User = *existing
	case err == nil:
		member.User, err = o.passwords.newUser(ctx, email, input.Password, nil)
	}
	if err != nil {
		return AddedUser{}, err
	}

	org, err := o.store.AddMember(ctx, member)
	if err != nil {
		return AddedUser{}, err
	}
	members, err := o.store.Members(ctx, org.ID)
	return AddedUser{
		User:        member.User.User,
		Org:         org,
		Role:        member.Role,
		HadAccount:  existing != nil,
		CreatedOrg:  org.ID == member.Org.ID,
		OrgHasOwner: slices.ContainsFunc(members, func(m TeamMember) bool { return m.Role == Owner }),
	}, err
}

// ResetPassword sets a user's password and ends their sign-ins.
func (o *Operator) ResetPassword(ctx context.Context, email, password string) error {
	user, err := o.findUser(ctx, email)
	if err != nil {
		return err
	}
	var problems domain.FieldErrors
	checkPassword(password, &problems)
	if len(problems) > 0 {
		return problems.Err()
	}
	hash, err := o.passwords.hash(ctx, password)
	if err != nil {
		return err
	}
	return o.store.SetPassword(ctx, user.ID, hash)
}

// ActAs returns a user as if signed in to the named organization.
func (o *Operator) ActAs(ctx context.Context, email, orgName string) (Caller, error) {
	user, err := o.findUser(ctx, email)
	if err != nil {
		return Caller{}, err
	}
	memberships, err := o.store.Memberships(ctx, user.ID)
	if err != nil {
		return Caller{}, err
	}
	for _, m := range memberships {
		if domain.Normalize(cleanName(m.Org.Name)) == domain.Normalize(cleanName(orgName)) {
			return Caller{User: user.User, Org: m.Org, Role: m.Role}, nil
		}
	}
	return Caller{}, domain.Invalid("org", "%s is in no organization named %q", user.Email, orgName)
}

func (o *Operator) findUser(ctx context.Context, email string) (*Credentials, error) {
	user, err := o.store.Credentials(ctx, domain.Normalize(email))
	if err == nil && user == nil {
		return nil, domain.Invalid("email", "there is no user %q", email)
	}
	return user, err
}
