package account

import (
	"context"
	"time"

	"autopilot/domain/audit"
)

// Reader reads accounts, inside a transaction or outside one. A method that finds nothing returns nil or false, not an error.
type Reader interface {
	HasUsers(ctx context.Context) (bool, error)
	Credentials(ctx context.Context, email string) (*Credentials, error)
	OrganizationNamed(ctx context.Context, name string) (*Organization, error)
	// Memberships puts the organization last chosen first, and the rest in order of name.
	Memberships(ctx context.Context, userID string) ([]Membership, error)
	// Members returns an organization's members in order of email.
	Members(ctx context.Context, orgID string) ([]TeamMember, error)
	// Keys returns all of an organization's, newest first.
	Keys(ctx context.Context, orgID string) ([]Key, error)
	Invitations(ctx context.Context, orgID string, now time.Time) ([]Invitation, error)
	Invitation(ctx context.Context, tokenHash string, now time.Time) (*Invitation, error)
	PendingLink(ctx context.Context, tokenHash string, now time.Time) (*Arrival, error)
}

// Store keeps accounts. It knows a token only by its hash.
type Store interface {
	Reader
	// Write runs fn in a transaction, alone among all changes to accounts on any server.
	Write(ctx context.Context, fn func(Tx) error) error
	// Silence returns for how long the database has hung, or zero.
	Silence() time.Duration

	SignIn(ctx context.Context, tokenHash string, now time.Time) (*SignIn, error)
	ChooseOrganization(ctx context.Context, signIn SignIn, orgID string) error
	DeleteSignIn(ctx context.Context, tokenHash string) error

	KeyIdentity(ctx context.Context, tokenHash string) (*KeyIdentity, error)
	// RecentKeys returns, by hash, the keys that were last used or created since an instant, up to a limit of the latest.
	RecentKeys(ctx context.Context, since time.Time, limit int) (map[string]KeyIdentity, error)
	MarkKeyUsed(ctx context.Context, tokenHash string, at time.Time) error

	CreateSetupLink(ctx context.Context, tokenHash string) error
	// SetupLinkWorks is false for every link once there is a user.
	SetupLinkWorks(ctx context.Context, tokenHash string) (bool, error)
}

// Tx changes accounts.
type Tx interface {
	Reader
	TeamTx
	KeyTx
	SignInTx
	SSOTx
	Audit(ctx context.Context, changes []audit.Change) error
}

// TeamTx changes organizations and who is in them.
type TeamTx interface {
	// SaveOrganization creates or updates one. Only a new one takes the time.
	SaveOrganization(ctx context.Context, org Organization, at time.Time) error
	// SaveUser creates or updates one. Only a new one takes the time.
	SaveUser(ctx context.Context, user Credentials, at time.Time) error
	SaveMember(ctx context.Context, orgID string, member TeamMember) error
	// DeleteMember also deletes the member's keys and invitations, and moves their sign-ins to another of their organizations
	// or, if they have none, ends them.
	DeleteMember(ctx context.Context, orgID, userID string) error
	// SaveInvitation replaces the organization's earlier one for the same address.
	SaveInvitation(ctx context.Context, invitation Invitation, tokenHash string) error
	DeleteInvitation(ctx context.Context, orgID, email string) error
}

// KeyTx changes API keys.
type KeyTx interface {
	CreateKey(ctx context.Context, orgID string, key Key, tokenHash string) error
	// GiveKeyToOrganization takes a key from its holder, and sets its scopes.
	GiveKeyToOrganization(ctx context.Context, id string, scopes []Scope) error
	// RenameKeyCreator replaces a CreatedBy in every organization.
	RenameKeyCreator(ctx context.Context, from, to string) error
	DeleteKey(ctx context.Context, id string) error
}

// SignInTx changes sign-ins.
type SignInTx interface {
	CreateSignIn(ctx context.Context, signIn SignIn) error
	DeleteSignIns(ctx context.Context, userID string) error
	// RememberOrganization sets the one that the user last chose.
	RememberOrganization(ctx context.Context, userID, orgID string) error
}

// SSOTx keeps what single sign-on needs.
type SSOTx interface {
	LinkedUser(ctx context.Context, id ExternalID) (*Credentials, error)
	// MappedOrganization returns the one that a name was bound to, or else the one that has it as its id.
	MappedOrganization(ctx context.Context, name string) (*Organization, error)
	BindOrganization(ctx context.Context, name, orgID string) error
	// UseNonce reports false if the nonce was used before.
	UseNonce(ctx context.Context, nonceHash string, expiresAt time.Time) (bool, error)
	CreatePendingLink(ctx context.Context, tokenHash string, arrival Arrival, expiresAt time.Time) error
	DeletePendingLink(ctx context.Context, tokenHash string) error
}
