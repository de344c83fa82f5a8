package account

import (
	"context"
	"time"

	"github.com/google/uuid"

	"autopilot/domain"
	"autopilot/domain/background"
	"autopilot/domain/cache"
)

const (
	keyPrefix     = "ap_"
	keyHintLength = len(keyPrefix) + 4
)

// Key is a Personal API Key, without its secret.
type Key struct {
	ID         string
	Name       string
	Hint       string // enough of the secret to tell keys apart
	Scopes     []Scope
	CreatedAt  time.Time
	LastUsedAt time.Time // zero if never
}

// Label tells a key from others of the same name.
func (k Key) Label() string {
	return k.Name + " (" + k.Hint + "…)"
}

// KeyStore keeps keys by the hash of their secret.
type KeyStore interface {
	CreateKey(ctx context.Context, owner Caller, key Key, tokenHash string) error
	// Keys returns the owner's keys in their organization, newest first.
	Keys(ctx context.Context, owner Caller) ([]Key, error)
	DeleteKey(ctx context.Context, owner Caller, id string) (bool, error)
	KeyIdentity(ctx context.Context, tokenHash string) (*KeyIdentity, error)
	MarkKeyUsed(ctx context.Context, tokenHash string, at time.Time) error
}

// Keys creates, revokes and authenticates Personal API Keys.
type Keys struct {
	store   KeyStore
	now     domain.Clock
	callers *cache.Cache[string, Caller] // by token hash
	used    chan string                  // token hashes, for Run to mark as used
}

func newKeys(store KeyStore, workers *background.Group, now domain.Clock) *Keys {
	keys := &Keys{store: store, now: now, used: make(chan string, usageQueueSize)}
	keys.callers = cache.New(workers, now, keyCacheOptions, keys.loadCaller)
	return keys
}

// Create returns a new key's secret, which is shown only once because only its hash is stored.
func (k *Keys) Create(ctx context.Context, caller Caller, name string, scopes []string) (secret string, err error) {
	if err := caller.RequireMember(); err != nil {
		return "", err
	}
	var problems domain.FieldErrors
	secret, hash := newToken(keyPrefix)
	key := Key{
		ID:        uuid.NewString(),
		Name:      parseName("name", name, &problems),
		Hint:      secret[:keyHintLength],
		Scopes:    parseScopes(scopes, &problems),
		CreatedAt: k.now(),
	}
	if err := problems.Err(); err != nil {
		return "", err
	}
	return secret, k.store.CreateKey(ctx, caller, key, hash)
}

// List returns the caller's keys, newest first.
func (k *Keys) List(ctx context.Context, caller Caller) ([]Key, error) {
	if err := caller.RequireMember(); err != nil {
		return nil, err
	}
	return k.store.Keys(ctx, caller)
}

// Revoke deletes one of the caller's keys.
func (k *Keys) Revoke(ctx context.Context, caller Caller, id string) error {
	if err := caller.RequireMember(); err != nil {
		return err
	}
	deleted, err := k.store.DeleteKey(ctx, caller, id)
	if err != nil {
		return err
	}
	if !deleted {
		return domain.Errorf(domain.CodeNotFound, "That key was already revoked, or is not yours. Reload the page to see your keys.")
	}
	k.invalidate(caller.Org.ID)
	return nil
}
