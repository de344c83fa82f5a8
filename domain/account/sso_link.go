package account

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"autopilot/domain"
)

// PendingLink is an account that has the email address of someone who came by single sign-on, and what linking it without
// its password would remove.
type PendingLink struct {
	Email        string
	HasPassword  bool
	PersonalKeys int
	Invitations  int // the open ones that it made
	// Organizations names those that it is in. Whoever made the account may have chosen them.
	Organizations []string
}

// offerLink links at once an account that has nothing to lose, and asks about any other.
func (s *SSO) offerLink(ctx context.Context, e edit, user Credentials, arrival Arrival, from netip.Addr) (outcome Outcome, err error) {
	pending, err := describeLink(ctx, e, user, arrival, e.at)
	if err != nil {
		return Outcome{}, err
	}
	if !pending.HasPassword && pending.PersonalKeys == 0 && pending.Invitations == 0 {
		outcome.SignInToken, err = s.takeOver(ctx, e, user, arrival, from)
		return outcome, err
	}
	token, hash := newToken("")
	return Outcome{LinkToken: token}, e.CreatePendingLink(ctx, hash, arrival, e.at.Add(ChallengeLifetime))
}

func describeLink(ctx context.Context, reader Reader, user Credentials, arrival Arrival, now time.Time) (PendingLink, error) {
	if err := checkLinkable(user, arrival); err != nil {
		return PendingLink{}, err
	}
	holdings, err := holdingsOf(ctx, reader, user.User, now)
	pending := PendingLink{Email: user.Email, HasPassword: user.HasPassword()}
	for _, held := range holdings {
		pending.Organizations = append(pending.Organizations, held.org.Name)
		pending.PersonalKeys += len(held.keys)
		pending.Invitations += len(held.invitations)
	}
	return pending, err
}

// checkLinkable refuses an account that belongs to another person at the same provider, whose address was since given away.
func checkLinkable(user Credentials, arrival Arrival) error {
	if user.External.Issuer == arrival.Identity.Issuer && user.External != arrival.Identity.ExternalID {
		return domain.Errorf(domain.CodeUnauthenticated,
			"The account %s is linked to another person at your identity provider. If it is yours, whoever runs this server can free it with autopilot user unlink.", user.Email)
	}
	return nil
}

// holding is the secrets of one organization that an account's holder knows: its personal keys, and the invitations that it made.
type holding struct {
	org         Organization
	keys        []Key
	invitations []Invitation
}

// holdingsOf returns one for each of a user's organizations, in the order of Reader.Memberships.
func holdingsOf(ctx context.Context, reader Reader, user User, now time.Time) (holdings []holding, err error) {
	memberships, err := reader.Memberships(ctx, user.ID)
	if err != nil {
		return nil, err
	}
	for _, membership := range memberships {
		keys, err := reader.Keys(ctx, membership.Org.ID)
		if err != nil {
			return nil, err
		}
		invitations, err := reader.Invitations(ctx, membership.Org.ID, now)
		if err != nil {
			return nil, err
		}
		invitations = slices.DeleteFunc(invitations, func(i Invitation) bool { return i.InvitedBy.ID != user.ID })
		holdings = append(holdings, holding{org: membership.Org, keys: heldBy(keys, user), invitations: invitations})
	}
	return holdings, nil
}

func (e edit) revokeHolding(ctx context.Context, held holding) error {
	for _, key := range held.keys {
		if err := e.revokeKey(ctx, held.org.ID, key); err != nil {
			return err
		}
	}
	for _, invitation := range held.invitations {
		if err := e.withdraw(ctx, invitation); err != nil {
			return err
		}
	}
	return nil
}

// PendingLink returns what the token of an Outcome stands for.
func (s *SSO) PendingLink(ctx context.Context, linkToken string) (PendingLink, error) {
	user, arrival, err := s.findLink(ctx, s.store, linkToken)
	if err != nil {
		return PendingLink{}, err
	}
	return describeLink(ctx, s.store, user, arrival, s.now())
}

func (s *SSO) findLink(ctx context.Context, reader Reader, linkToken string) (Credentials, Arrival, error) {
	if !s.Enabled() {
		return Credentials{}, Arrival{}, errNoSSO
	}
	arrival, err := reader.PendingLink(ctx, hashToken(linkToken), s.now())
	var user *Credentials
	if arrival != nil {
		user, err = reader.Credentials(ctx, arrival.Identity.Email)
	}
	if err != nil {
		return Credentials{}, Arrival{}, err
	}
	// Another tab may have linked the account already, and this one must not then take its password away.
	if user == nil || user.External == arrival.Identity.ExternalID {
		return Credentials{}, Arrival{}, errLostChallenge
	}
	return *user, *arrival, checkLinkable(*user, *arrival)
}

// LinkWithPassword links an account that keeps all that it has, and returns the token of a sign-in.
// It works with passwords off too.
func (s *SSO) LinkWithPassword(ctx context.Context, linkToken, password string, from netip.Addr) (token string, err error) {
	user, _, err := s.findLink(ctx, s.store, linkToken)
	if err != nil {
		return "", err
	}
	attempt := PasswordAttempt{Email: user.Email, Password: password, From: from}
	verified, err := s.signIns.verify(ctx, attempt, domain.Invalid("password", "is not this account's password"))
	if err != nil {
		return "", err
	}
	return s.useLink(ctx, linkToken, func(e edit, _ Credentials, arrival Arrival) (string, error) {
		user, err := e.reload(ctx, verified)
		if err != nil {
			return "", err
		}
		return s.link(ctx, e, user, arrival, from)
	})
}

// LinkWithoutPassword links an account, removes its password, sign-ins, personal keys and the invitations that it made, and
// returns the token of a sign-in.
func (s *SSO) LinkWithoutPassword(ctx context.Context, linkToken string, from netip.Addr) (token string, err error) {
	return s.useLink(ctx, linkToken, func(e edit, user Credentials, arrival Arrival) (string, error) {
		return s.takeOver(ctx, e, user, arrival, from)
	})
}

func (s *SSO) useLink(ctx context.Context, linkToken string, link func(edit, Credentials, Arrival) (string, error)) (token string, err error) {
	var identity Identity
	err = s.write(ctx, bySSO, func(e edit) error {
		user, arrival, err := s.findLink(ctx, e, linkToken)
		if err != nil {
			return err
		}
		if err := e.DeletePendingLink(ctx, hashToken(linkToken)); err != nil {
			return err
		}
		identity = arrival.Identity
		token, err = link(e.as(user.Email), user, arrival)
		return err
	})
	if err == nil && token == "" {
		err = errNotAdmitted(identity)
	}
	return token, err
}

// takeOver links an account whose earlier holder may be someone else, and so removes every way in that they had.
func (s *SSO) takeOver(ctx context.Context, e edit, user Credentials, arrival Arrival, from netip.Addr) (token string, err error) {
	holdings, err := holdingsOf(ctx, e, user.User, e.at)
	if err != nil {
		return "", err
	}
	for _, held := range holdings {
		if err := e.revokeHolding(ctx, held); err != nil {
			return "", err
		}
	}
	if err := s.chooseHome(ctx, e, user.User, arrival); err != nil {
		return "", err
	}
	if err := e.DeleteSignIns(ctx, user.ID); err != nil {
		return "", err
	}
	if user.HasPassword() {
		if err := e.recordEvent(ctx, user.User, passwordRemoved, from); err != nil {
			return "", err
		}
	}
	user.PasswordHash = ""
	return s.link(ctx, e, user, arrival, from)
}

// chooseHome makes this and later sign-ins open in the organization that invited the person, or else in one that they are
// mapped to. The account's last choice may be that of someone who took their address.
func (s *SSO) chooseHome(ctx context.Context, e edit, user User, arrival Arrival) error {
	if arrival.InvitationHash != "" {
		invitation, err := findInvitation(ctx, e, arrival.InvitationHash, e.at)
		if err != nil {
			return err
		}
		return e.RememberOrganization(ctx, user.ID, invitation.Org.ID)
	}
	for _, mapped := range s.orgs {
		if mapped.roleOf(arrival.Identity) != "" {
			return e.RememberOrganization(ctx, user.ID, mapped.org.ID)
		}
	}
	return nil
}

func (s *SSO) link(ctx context.Context, e edit, user Credentials, arrival Arrival, from netip.Addr) (token string, err error) {
	user.External = arrival.Identity.ExternalID
	user.EmailUnproven = false
	if err := e.SaveUser(ctx, user, e.at); err != nil {
		return "", err
	}
	if err := e.recordEvent(ctx, user.User, ssoLinked, from); err != nil {
		return "", err
	}
	return s.admit(ctx, e, user.User, arrival, from)
}
