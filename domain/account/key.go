package account

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/background"
	"autopilot/domain/cache"
)

const (
	keyPrefix     = "ap_"
	keyHintLength = len(keyPrefix) + 4
)

var errNoKey = domain.Errorf(domain.CodeNotFound, "That key was already revoked, or is not yours. Reload the page to see the keys.")

// Key is an API key, without its secret.
type Key struct {
	ID     string
	Name   string
	Hint   string // enough of the secret to tell keys apart
	Scopes []Scope
	// Holder is zero for a key of the organization, which outlasts whoever made it.
	Holder     User
	CreatedBy  string // whoever was shown the secret
	CreatedAt  time.Time
	ExpiresAt  time.Time // zero if never
	LastUsedAt time.Time // zero if never
}

// Label tells a key from others of the same name.
func (k Key) Label() string {
	return k.Name + " (" + k.Hint + "…)"
}

// IsPersonal reports whether the key stops when its holder leaves.
func (k Key) IsPersonal() bool {
	return k.Holder.ID != ""
}

// HasExpired reports whether the key no longer works at now.
func (k Key) HasExpired(now time.Time) bool {
	return !k.ExpiresAt.IsZero() && !now.Before(k.ExpiresAt)
}

// LastDay returns the start of the last day on which the key works, if it expires at a midnight in zone.
func (k Key) LastDay(zone *time.Location) (day time.Time, ok bool) {
	end := k.ExpiresAt.In(zone)
	if k.ExpiresAt.IsZero() || !end.Equal(domain.DayOffset(end, 0)) {
		return time.Time{}, false
	}
	return domain.DayOffset(end, -1), true
}

// NewKey is the unvalidated input for a key.
type NewKey struct {
	Name            string
	Scopes          []string
	ForOrganization bool
	// Expires is a last day, a time, a number of days such as 90d, or empty for never.
	Expires string
}

// Keys creates, revokes and authenticates API keys.
type Keys struct {
	*editor
	known *cache.Cache[string, knownKey] // by token hash
	used  chan string                    // token hashes, for Run to mark as used
}

func newKeys(shared *editor, workers *background.Group) *Keys {
	keys := &Keys{editor: shared, used: make(chan string, usageQueueSize)}
	options := keyCacheOptions
	options.Silence = shared.store.Silence
	keys.known = cache.New(workers, shared.now, options, keys.load)
	return keys
}

// Create returns a new key's secret, which is shown only once because only its hash is stored.
func (k *Keys) Create(ctx context.Context, caller Caller, input NewKey) (secret string, err error) {
	require, holder := caller.RequireMember, caller.User
	if input.ForOrganization {
		require, holder = caller.RequireSignedInAdmin, User{}
	}
	if err := require(); err != nil {
		return "", err
	}

	var problems domain.FieldErrors
	secret, hash := newToken(keyPrefix)
	key := Key{
		ID:        uuid.NewString(),
		Name:      parseName("name", input.Name, &problems),
		Hint:      secret[:keyHintLength],
		Scopes:    parseScopes(input.Scopes, &problems),
		Holder:    holder,
		CreatedBy: caller.Name(),
		CreatedAt: k.now(),
		ExpiresAt: parseExpiry(input.Expires, k.now().In(caller.Org.Zone), &problems),
	}
	if err := problems.Err(); err != nil {
		return "", err
	}
	for _, scope := range key.Scopes {
		if !caller.Role.CanGrant(scope) {
			return "", domain.Errorf(domain.CodeForbidden, "Only an admin or an owner can have a key with the %s scope.", scope)
		}
	}

	return secret, k.write(ctx, caller.Name(), func(e edit) error {
		if err := e.CreateKey(ctx, caller.Org.ID, key, hash); err != nil {
			return err
		}
		return e.record(ctx, caller.Org.ID, audit.Keys, key.auditSubject(), nil, key.audited())
	})
}

// List returns the keys that the caller may manage, newest first: their own or, for an admin, all of the organization's.
func (k *Keys) List(ctx context.Context, caller Caller) ([]Key, error) {
	return managedKeys(ctx, k.store, caller)
}

func managedKeys(ctx context.Context, reader Reader, caller Caller) ([]Key, error) {
	if err := caller.RequireMember(); err != nil {
		return nil, err
	}
	keys, err := reader.Keys(ctx, caller.Org.ID)
	if caller.Role.AtLeast(Admin) {
		return keys, err
	}
	return heldBy(keys, caller.User), err
}

func heldBy(keys []Key, holder User) []Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key Key) bool { return key.Holder.ID != holder.ID })
}

// Revoke deletes a key.
func (k *Keys) Revoke(ctx context.Context, caller Caller, id string) error {
	return k.change(ctx, caller, id, func(e edit, key Key) error { return e.revokeKey(ctx, caller.Org.ID, key) })
}

// GiveToOrganization makes a personal key the organization's, so that it outlasts its holder. Its secret stays the same.
func (k *Keys) GiveToOrganization(ctx context.Context, caller Caller, id string) error {
	if err := caller.RequireSignedInAdmin(); err != nil {
		return err
	}
	return k.change(ctx, caller, id, func(e edit, key Key) error {
		if !key.IsPersonal() {
			return nil
		}
		members, err := e.Members(ctx, caller.Org.ID)
		if err != nil {
			return err
		}
		holder, err := findMember(members, key.Holder.ID)
		if err != nil {
			return err
		}
		return e.giveKeyToOrganization(ctx, caller.Org.ID, key, holder.Role)
	})
}

func (k *Keys) change(ctx context.Context, caller Caller, id string, change func(edit, Key) error) error {
	return k.write(ctx, caller.Name(), func(e edit) error {
		keys, err := managedKeys(ctx, e, caller)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(keys, func(key Key) bool { return key.ID == id })
		if i < 0 {
			return errNoKey
		}
		return change(e, keys[i])
	})
}

func (e edit) revokeKey(ctx context.Context, orgID string, key Key) error {
	e.staleKeys[orgID] = true
	if err := e.DeleteKey(ctx, key.ID); err != nil {
		return err
	}
	return e.record(ctx, orgID, audit.Keys, key.auditSubject(), key.audited(), nil)
}

// giveKeyToOrganization drops any scope that the holder's role had put out of use, since they still know the secret.
func (e edit) giveKeyToOrganization(ctx context.Context, orgID string, key Key, holderRole Role) error {
	e.staleKeys[orgID] = true
	given := key
	given.Holder = User{}
	given.Scopes = slices.DeleteFunc(slices.Clone(key.Scopes), func(scope Scope) bool { return !holderRole.CanGrant(scope) })
	if err := e.GiveKeyToOrganization(ctx, key.ID, given.Scopes); err != nil {
		return err
	}
	return e.record(ctx, orgID, audit.Keys, key.auditSubject(), key.audited(), given.audited())
}

type auditedKey struct {
	Holder    string    `json:"holder"`
	Scopes    []Scope   `json:"scopes"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

func (k Key) auditSubject() string {
	return "Key " + k.Label()
}

func (k Key) audited() auditedKey {
	audited := auditedKey{Holder: "organization", Scopes: k.Scopes, ExpiresAt: k.ExpiresAt.UTC()}
	if k.IsPersonal() {
		audited.Holder = k.Holder.Email
	}
	return audited
}
