package account

import (
	"context"
	"net/netip"

	"github.com/google/uuid"

	"autopilot/domain"
	"autopilot/domain/audit"
)

// Credentials are a user and the ways in which they can sign in.
type Credentials struct {
	User
	PasswordHash string     // empty if they have no password
	External     ExternalID // zero unless the account is linked to single sign-on
	// EmailUnproven marks an account that came from an invitation. The inviter knew that link too, and may have chosen the
	// password. So the account joins another organization only by that one's own link.
	EmailUnproven bool
}

// HasPassword is false for an account that only single sign-on opens.
func (c Credentials) HasPassword() bool {
	return c.PasswordHash != ""
}

// NewUser is the unvalidated input for a new user.
type NewUser struct {
	Email    string
	Password string
	Org      string
}

func newUser(email string) Credentials {
	return Credentials{User: User{ID: uuid.NewString(), Email: email}}
}

// newUser hashes a new user's password, unless the password is invalid or problems already holds an error.
func (p *passwordHasher) newUser(ctx context.Context, email, password string, problems domain.FieldErrors) (user Credentials, err error) {
	checkPassword(password, &problems)
	if len(problems) > 0 {
		return Credentials{}, problems.Err()
	}
	user = newUser(email)
	user.PasswordHash, err = p.hash(ctx, password)
	return user, err
}

// createUser refuses an email address that was taken while the password was being hashed.
func (e edit) createUser(ctx context.Context, user Credentials) error {
	existing, err := e.Credentials(ctx, user.Email)
	if err != nil {
		return err
	}
	if existing != nil {
		return domain.Errorf(domain.CodeConflict, "An account for %s was made a moment ago. Try again.", user.Email)
	}
	return e.SaveUser(ctx, user, e.at)
}

// reload returns a user whose password was checked outside the transaction, unless that password has changed since.
func (e edit) reload(ctx context.Context, verified Credentials) (Credentials, error) {
	current, err := e.Credentials(ctx, verified.Email)
	if err == nil && (current == nil || current.ID != verified.ID || current.PasswordHash != verified.PasswordHash) {
		err = errWrongSignIn
	}
	return domain.OrZero(current), err
}

// replaceCredentials saves a change to how a user signs in, and ends their sign-ins.
func (e edit) replaceCredentials(ctx context.Context, user Credentials, event accountEvent, from netip.Addr) error {
	if err := e.SaveUser(ctx, user, e.at); err != nil {
		return err
	}
	if err := e.DeleteSignIns(ctx, user.ID); err != nil {
		return err
	}
	return e.recordEvent(ctx, user.User, event, from)
}

// An accountEvent is something that happened to an account, as the audit log stores it.
type accountEvent string

const (
	signedInWithPassword accountEvent = "signed_in_with_password"
	signedInWithSSO      accountEvent = "signed_in_with_sso"
	wrongPassword        accountEvent = "wrong_password"
	passwordChanged      accountEvent = "password_changed"
	passwordReset        accountEvent = "password_reset"
	passwordRemoved      accountEvent = "password_removed"
	ssoLinked            accountEvent = "sso_linked"
	ssoUnlinked          accountEvent = "sso_unlinked"
)

func (e edit) recordEvent(ctx context.Context, user User, event accountEvent, from netip.Addr) error {
	return e.recordAccount(ctx, user, nil, struct {
		Event   accountEvent `json:"event"`
		Address netip.Addr   `json:"address,omitzero"`
	}{event, from.Unmap()})
}

// recordAccount writes to the log of each of the user's organizations, since one account opens them all.
func (e edit) recordAccount(ctx context.Context, user User, before, after any) error {
	memberships, err := e.Memberships(ctx, user.ID)
	if err != nil {
		return err
	}
	for _, membership := range memberships {
		if err := e.record(ctx, membership.Org.ID, audit.SignIns, "Account "+user.Email, before, after); err != nil {
			return err
		}
	}
	return nil
}
