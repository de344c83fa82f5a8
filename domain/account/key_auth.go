package account

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/cache"
)

var keyCacheOptions = cache.Options{
	MaxAge:      2 * time.Second, // bounds how long another server accepts a revoked key
	MaxStale:    24 * time.Hour,
	StaleWait:   200 * time.Millisecond, // under the 300 ms that the wrapper waits for a route
	MissWait:    2 * time.Second,        // generous, since giving up refuses a key that may be good
	LoadTimeout: 5 * time.Second,
}

const (
	// lastUsedResolution keeps a busy key from causing more than one write a minute.
	lastUsedResolution = time.Minute
	usageQueueSize     = 256
	maxPreloadedKeys   = 5000
)

var errUnknownKey = domain.Errorf(domain.CodeUnauthenticated,
	"The API key is not valid. It may be mistyped or revoked. X-API-Key is read first, then Authorization: Bearer.")

// KeyIdentity is a key and its organization.
type KeyIdentity struct {
	Key        Key
	Org        Organization
	HolderRole Role // empty for a key of the organization
}

// knownKey is what the cache keeps of a KeyIdentity.
type knownKey struct {
	key    Key
	caller Caller
}

// KeyRequest is the credentials that an API request presents.
type KeyRequest struct {
	Secret   string
	TenantID string // optional
	// AllowStale accepts a recently used key from the cache when the database is slow or down.
	// It is for calls that creating a sandbox waits on, and that reveal nothing stored.
	AllowStale bool
}

// Admit returns the caller that the key belongs to, unless the request names another organization.
func (r KeyRequest) Admit(caller Caller) (Caller, error) {
	tenantID := domain.Normalize(r.TenantID)
	if tenantID != "" && tenantID != caller.Org.ID {
		return Caller{}, ErrOtherTenant
	}
	return caller, nil
}

// LooksLikeKey tells an API key, valid or not, from another system's token.
func LooksLikeKey(token string) bool {
	return strings.HasPrefix(token, keyPrefix)
}

// Authenticate returns the caller that a key belongs to.
func (k *Keys) Authenticate(ctx context.Context, request KeyRequest) (Caller, error) {
	lookup := k.known.Fresh
	if request.AllowStale {
		lookup = k.known.Get
	}
	known, err := lookup(ctx, hashToken(request.Secret))
	switch {
	case errors.Is(err, cache.ErrNotFound):
		return Caller{}, errUnknownKey
	case err != nil:
		return Caller{}, err
	case known.key.HasExpired(k.now()):
		return Caller{}, domain.Errorf(domain.CodeUnauthenticated,
			"The API key expired at %s. Create another under Settings, API keys.", known.key.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return request.Admit(known.caller)
}

// load is the cache's loader. Only a request causes a load, so a load also counts as a use of the key.
func (k *Keys) load(ctx context.Context, hash string) (knownKey, error) {
	identity, err := k.store.KeyIdentity(ctx, hash)
	if err != nil {
		return knownKey{}, err
	}
	if identity == nil {
		return knownKey{}, cache.ErrNotFound
	}

	key := identity.Key
	if k.now().Sub(key.LastUsedAt) >= lastUsedResolution && !key.HasExpired(k.now()) {
		select {
		case k.used <- hash:
		default: // the queue is full, and the next load tries again
		}
	}
	return identity.known(), nil
}

func (i KeyIdentity) known() knownKey {
	caller := Caller{User: i.Key.Holder, Org: i.Org, Role: i.HolderRole, ByKey: true, KeyLabel: i.Key.Label(), Scopes: i.Key.Scopes}
	return knownKey{key: i.Key, caller: caller}
}

// Preload gives a server that has not begun to serve the keys that it would know had it been running, and returns their organizations.
func (k *Keys) Preload(ctx context.Context) (orgIDs []string, err error) {
	now := k.now()
	identities, err := k.store.RecentKeys(ctx, now.Add(-keyCacheOptions.MaxStale), maxPreloadedKeys)
	if err != nil {
		return nil, err
	}
	for hash, identity := range identities {
		k.known.Seed(hash, identity.known(), now)
		orgIDs = append(orgIDs, identity.Org.ID)
	}
	slices.Sort(orgIDs)
	return slices.Compact(orgIDs), nil
}

func (k *Keys) invalidate(orgID string) {
	k.known.DeleteFunc(func(known knownKey) bool { return known.caller.Org.ID == orgID })
}

// Run saves when each key was last used, so that no request waits for that write. It returns when ctx ends.
func (k *Keys) Run(ctx context.Context) {
	for {
		select {
		case hash := <-k.used:
			if err := k.store.MarkKeyUsed(ctx, hash, k.now()); err != nil && ctx.Err() == nil {
				slog.WarnContext(ctx, "could not record a key's use", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}
