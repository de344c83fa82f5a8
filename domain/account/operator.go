package account

import (
	"context"
	"net/netip"
	"slices"

	"autopilot/domain"
	"autopilot/domain/audit"
)

// Operator holds the use cases of the command line. They take no Caller: whoever can open the database may use them.
type Operator struct {
	*editor
	passwords *passwordHasher
}

// AddedUser is what AddUser did.
type AddedUser struct {
	User        User
	Org         Organization
	Role        Role
	HadAccount  bool
	CreatedOrg  bool
	OrgHasOwner bool
	// InvitationToken is set if the user was invited instead of added. See Credentials.EmailUnproven.
	InvitationToken string
}

// AddUser adds a user to an organization, creating either if it is new. An existing user keeps their password.
func (o *Operator) AddUser(ctx context.Context, input NewUser, roleName string) (AddedUser, error) {
	return o.add(ctx, input, roleName, func(email string) (Credentials, error) {
		return o.passwords.newUser(ctx, email, input.Password, nil)
	})
}

// AddUserWithoutPassword is AddUser for someone who will use single sign-on.
func (o *Operator) AddUserWithoutPassword(ctx context.Context, input NewUser, roleName string) (AddedUser, error) {
	return o.add(ctx, input, roleName, func(email string) (Credentials, error) { return newUser(email), nil })
}

func (o *Operator) add(ctx context.Context, input NewUser, roleName string, create func(email string) (Credentials, error)) (AddedUser, error) {
	var problems domain.FieldErrors
	email := parseEmail(input.Email, &problems)
	orgName := parseName("org", input.Org, &problems)
	added := AddedUser{Role: parseRole(roleName, &problems)}
	if err := problems.Err(); err != nil {
		return AddedUser{}, err
	}

	existing, err := o.store.Credentials(ctx, email)
	user := domain.OrZero(existing)
	if existing == nil && err == nil {
		user, err = create(email)
	}
	if err != nil {
		return AddedUser{}, err
	}
	added.User, added.HadAccount = user.User, existing != nil

	err = o.write(ctx, audit.CommandLine, func(e edit) (err error) {
		if added.Org, added.CreatedOrg, err = e.organizationNamed(ctx, orgName); err != nil {
			return err
		}
		if !added.HadAccount {
			if err := e.createUser(ctx, user); err != nil {
				return err
			}
		}
		added.InvitationToken, err = e.addOrInvite(ctx, added.Org, user, added.Role)
		return err
	})
	if err != nil {
		return AddedUser{}, err
	}
	members, err := o.store.Members(ctx, added.Org.ID)
	added.OrgHasOwner = slices.ContainsFunc(members, func(m TeamMember) bool { return m.Role == Owner })
	return added, err
}

func (e edit) addOrInvite(ctx context.Context, org Organization, user Credentials, role Role) (invitationToken string, err error) {
	if !user.EmailUnproven {
		return "", e.addMember(ctx, org, user.User, role, throughOperator)
	}
	if err := e.requireNotMember(ctx, org.ID, user.User); err != nil {
		return "", err
	}
	return e.invite(ctx, Invitation{Org: org, Email: user.Email, Role: role})
}

// ResetPassword sets a user's password and ends their sign-ins.
func (o *Operator) ResetPassword(ctx context.Context, email, password string) error {
	if _, err := findUser(ctx, o.store, email); err != nil {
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
	return o.write(ctx, audit.CommandLine, func(e edit) error {
		user, err := findUser(ctx, e, email)
		if err != nil {
			return err
		}
		user.PasswordHash = hash
		return e.replaceCredentials(ctx, user, passwordReset, netip.Addr{})
	})
}

// Unlink parts an account from its identity at the provider of single sign-on, and ends its sign-ins.
func (o *Operator) Unlink(ctx context.Context, email string) error {
	return o.write(ctx, audit.CommandLine, func(e edit) error {
		user, err := findUser(ctx, e, email)
		if err != nil {
			return err
		}
		if user.External == (ExternalID{}) {
			return domain.Invalid("email", "%s is not linked to single sign-on", user.Email)
		}
		user.External = ExternalID{}
		return e.replaceCredentials(ctx, user, ssoUnlinked, netip.Addr{})
	})
}

// In returns the operator as an owner of the named organization.
func (o *Operator) In(ctx context.Context, orgName string) (Caller, error) {
	org, err := o.store.OrganizationNamed(ctx, cleanName(orgName))
	if org == nil && err == nil {
		// A name from before such spaces were dropped may still hold them.
		org, err = o.store.OrganizationNamed(ctx, orgName)
	}
	if err != nil {
		return Caller{}, err
	}
	if org == nil {
		return Caller{}, domain.Invalid("org", "there is no organization named %q", orgName)
	}
	return Caller{Org: *org, Role: Owner, ByOperator: true}, nil
}

// ActAs returns a user as if signed in to the named organization.
func (o *Operator) ActAs(ctx context.Context, email, orgName string) (Caller, error) {
	user, err := findUser(ctx, o.store, email)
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

func findUser(ctx context.Context, reader Reader, email string) (Credentials, error) {
	user, err := reader.Credentials(ctx, domain.Normalize(email))
	if user == nil && err == nil {
		err = domain.Invalid("email", "there is no user %q", email)
	}
	return domain.OrZero(user), err
}
