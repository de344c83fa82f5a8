package account

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/netip"
	"strings"
	"time"

	"autopilot/domain"
)

// ChallengeLifetime is how long someone has to sign in at the provider, and then again to link their account.
const ChallengeLifetime = 15 * time.Minute

var (
	errNoSSO         = domain.Errorf(domain.CodeNotFound, "Single sign-on is not set up on this server.")
	errLostChallenge = domain.Errorf(domain.CodeUnauthenticated, "That sign-in was already used, took too long, or began in another browser. Try again.")
)

// ExternalID is who a person is at a provider of single sign-on. Unlike an email address, it is never given to someone else.
type ExternalID struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

// Identity is what the provider says of the person who signed in.
type Identity struct {
	ExternalID
	Email         string   `json:"email"`
	EmailVerified bool     `json:"email_verified"`
	Groups        []string `json:"groups"`
}

// Challenge ties the provider's answer to the browser that asked for it. Only that browser keeps it.
type Challenge struct {
	State       string
	Nonce       string
	Verifier    string // for PKCE
	RedirectURL string
	ExpiresAt   time.Time
	// InvitationHash is set if the sign-in also accepts an invitation.
	InvitationHash string
}

// IdentityProvider is a provider of single sign-on. Its errors are for the person who is signing in.
type IdentityProvider interface {
	AuthorizationURL(ctx context.Context, challenge Challenge) (string, error)
	// Identify redeems a code, and accepts only an answer that was made for this server and this challenge.
	Identify(ctx context.Context, challenge Challenge, code string) (Identity, error)
}

// SSOOptions are what the operator decides about single sign-on.
type SSOOptions struct {
	Provider     IdentityProvider
	Mappings     []Mapping
	PasswordsOff bool
	// SignInLifetime is short, because the provider is asked about a person only when they sign in.
	SignInLifetime time.Duration
}

// SSO signs people in through an identity provider.
type SSO struct {
	*editor
	signIns *SignIns
	options SSOOptions
	orgs    []mappedOrg
}

// Enable turns single sign-on on. Call it before serving. It does not call the provider, which may be down.
func (s *SSO) Enable(ctx context.Context, options SSOOptions) error {
	s.options = options
	s.signIns.passwordsOff = options.PasswordsOff
	return s.write(ctx, bySSO, func(e edit) (err error) {
		if s.orgs, err = e.bindMappings(ctx, options.Mappings); err != nil {
			return err
		}
		hasUsers, err := e.HasUsers(ctx)
		if err == nil && options.PasswordsOff && !hasUsers && len(s.orgs) == 0 {
			return domain.Errorf(domain.CodeInvalid, "Nobody could sign in: there is no user, and passwords are off. Map someone as an owner.")
		}
		return err
	})
}

// Enabled reports whether there is a provider.
func (s *SSO) Enabled() bool {
	return s.options.Provider != nil
}

// Begin returns the address at which to sign in, and the challenge that Complete needs. The invitation's token may be empty.
// It stores nothing, since anyone can call it.
func (s *SSO) Begin(ctx context.Context, redirectURL, invitationToken string) (address string, challenge Challenge, err error) {
	if !s.Enabled() {
		return "", Challenge{}, errNoSSO
	}
	challenge = Challenge{
		State:       rand.Text(),
		Nonce:       rand.Text(),
		Verifier:    rand.Text() + rand.Text(),
		RedirectURL: redirectURL,
		ExpiresAt:   s.now().Add(ChallengeLifetime),
	}
	if invitationToken != "" {
		challenge.InvitationHash = hashToken(invitationToken)
	}
	address, err = s.options.Provider.AuthorizationURL(ctx, challenge)
	return address, challenge, err
}

// Callback is what the provider sent a browser back with.
type Callback struct {
	State string
	Code  string
	// Refusal is the provider's code for why it signed nobody in.
	Refusal string
	From    netip.Addr
}

// Outcome holds one of two tokens.
type Outcome struct {
	SignInToken string
	// LinkToken is for someone who must first say how to link the account that has their email address.
	LinkToken string
}

// Arrival is a person whom the provider has vouched for.
type Arrival struct {
	Identity       Identity `json:"identity"`
	InvitationHash string   `json:"invitation_hash,omitempty"`
}

// Complete ends a sign-in that Begin began. The challenge is zero if the browser has none.
func (s *SSO) Complete(ctx context.Context, challenge Challenge, callback Callback) (outcome Outcome, err error) {
	identity, err := s.identify(ctx, challenge, callback)
	if err != nil {
		return Outcome{}, err
	}
	arrival := Arrival{Identity: identity, InvitationHash: challenge.InvitationHash}

	err = s.write(ctx, identity.Email, func(e edit) error {
		isFirstUse, err := e.UseNonce(ctx, hashToken(challenge.Nonce), challenge.ExpiresAt)
		if err != nil {
			return err
		}
		if !isFirstUse {
			return errLostChallenge
		}
		outcome, err = s.receive(ctx, e, arrival, callback.From)
		return err
	})
	if err == nil && outcome == (Outcome{}) {
		err = errNotAdmitted(identity)
	}
	return outcome, err
}

// identify returns only someone with a verified email address, in its stored form.
func (s *SSO) identify(ctx context.Context, challenge Challenge, callback Callback) (Identity, error) {
	switch {
	case !s.Enabled():
		return Identity{}, errNoSSO
	case !s.now().Before(challenge.ExpiresAt) || subtle.ConstantTimeCompare([]byte(challenge.State), []byte(callback.State)) != 1:
		return Identity{}, errLostChallenge
	case callback.Refusal != "":
		return Identity{}, domain.Errorf(domain.CodeUnauthenticated, "Your identity provider did not sign you in. It said %q.", domain.Truncate(callback.Refusal, 60))
	}
	identity, err := s.options.Provider.Identify(ctx, challenge, callback.Code)
	if err != nil {
		return Identity{}, err
	}

	// In lower case the Kelvin sign and the dotted I become plain letters, which would make one address another.
	isLookalike := strings.ContainsAny(identity.Email, "\u212a\u0130")
	var problems domain.FieldErrors
	identity.Email = parseEmail(identity.Email, &problems)
	if len(problems) > 0 || isLookalike {
		return Identity{}, domain.Errorf(domain.CodeUnauthenticated, "Your identity provider sent no email address that can be used. Ask whoever runs it to send one.")
	}
	if !identity.EmailVerified {
		return Identity{}, domain.Errorf(domain.CodeUnauthenticated, "Your identity provider has not verified %s. Verify it there, and try again.", identity.Email)
	}
	for _, org := range s.orgs {
		org.warnOfNearMisses(ctx, identity)
	}
	return identity, nil
}

// receive finds, links or creates the account of an arrival. Its outcome is zero if they end up in no organization.
func (s *SSO) receive(ctx context.Context, e edit, arrival Arrival, from netip.Addr) (outcome Outcome, err error) {
	identity := arrival.Identity
	linked, err := e.LinkedUser(ctx, identity.ExternalID)
	if err != nil {
		return Outcome{}, err
	}
	namesake, err := e.Credentials(ctx, identity.Email)
	if err != nil {
		return Outcome{}, err
	}

	var user Credentials
	switch {
	case linked == nil && namesake != nil:
		return s.offerLink(ctx, e, *namesake, arrival, from)
	case linked == nil && arrival.InvitationHash == "" && !s.isMapped(identity):
		return Outcome{}, nil
	case linked == nil:
		user = newUser(identity.Email)
		user.External = identity.ExternalID
		err = e.SaveUser(ctx, user, e.at)
	case namesake == nil:
		user, err = e.changeEmail(ctx, *linked, identity.Email)
	default:
		user = *linked // If another account has their new address, they keep the old one.
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome.SignInToken, err = s.admit(ctx, e, user.User, arrival, from)
	return outcome, err
}

func (s *SSO) isMapped(identity Identity) bool {
	for _, org := range s.orgs {
		if org.roleOf(identity) != "" {
			return true
		}
	}
	return false
}

// admit accepts any invitation, applies the mappings and signs the user in. For someone who is then in no organization it
// returns no token and no error, since the transaction that removed them must commit.
func (s *SSO) admit(ctx context.Context, e edit, user User, arrival Arrival, from netip.Addr) (token string, err error) {
	var invitedTo string
	if arrival.InvitationHash != "" {
		if invitedTo, err = e.acceptBySSO(ctx, user, arrival); err != nil {
			return "", err
		}
	}
	if err := e.as(bySSO).applyMappings(ctx, s.orgs, user, arrival.Identity); err != nil {
		return "", err
	}

	memberships, err := e.Memberships(ctx, user.ID)
	if err != nil || len(memberships) == 0 {
		return "", err
	}
	signIn := SignIn{User: user, OrgID: memberships[0].Org.ID, BySSO: true, ExpiresAt: e.at.Add(s.options.SignInLifetime)}
	if invitedTo != "" {
		signIn.OrgID = invitedTo
	}
	if err := e.recordEvent(ctx, user, signedInWithSSO, from); err != nil {
		return "", err
	}
	return e.issue(ctx, signIn)
}

func (e edit) acceptBySSO(ctx context.Context, user User, arrival Arrival) (orgID string, err error) {
	invitation, err := findInvitation(ctx, e, arrival.InvitationHash, e.at)
	if err != nil {
		return "", err
	}
	if invitation.Email != arrival.Identity.Email {
		return "", domain.Errorf(domain.CodeUnauthenticated,
			"The invitation is for %s, but you signed in as %s. Sign in as that person, or ask for another invitation.", invitation.Email, arrival.Identity.Email)
	}
	// The account may still have an earlier address, so addMember would not find this invitation.
	if err := e.DeleteInvitation(ctx, invitation.Org.ID, invitation.Email); err != nil {
		return "", err
	}
	return invitation.Org.ID, e.addMember(ctx, invitation.Org, user, invitation.Role, throughInvitation)
}

// changeEmail follows a change of address at the provider.
func (e edit) changeEmail(ctx context.Context, user Credentials, email string) (Credentials, error) {
	before := user.Email
	user.Email = email
	if err := e.SaveUser(ctx, user, e.at); err != nil {
		return Credentials{}, err
	}
	// A removal finds the organization's keys that someone made by their address.
	if err := e.RenameKeyCreator(ctx, before, email); err != nil {
		return Credentials{}, err
	}
	return user, e.as(bySSO).recordAccount(ctx, user.User, map[string]string{"email": before}, map[string]string{"email": email})
}

func errNotAdmitted(identity Identity) error {
	return domain.Errorf(domain.CodeUnauthenticated,
		"You signed in as %s, who is in no organization here. Ask an admin for an invitation, or to be added to a group that has access.", identity.Email)
}
