package account

import (
	"context"
	"log/slog"
	"time"

	"autopilot/domain"
)

const (
	keyFreshFor      = 2 * time.Second // bounds how long another server honours a revoked key
	keyRecentFor     = 24 * time.Hour
	keyLookupTimeout = 5 * time.Second
	keyPatience      = 200 * time.Millisecond // under the 300 ms that the wrapper waits for a route
	lastUsedStep     = time.Minute
)

var errUnknownKey = domain.Errorf(domain.CodeUnauthenticated, "The X-API-Key header holds no valid key. It may be mistyped or revoked.")

// KeyIdentity is the caller that a key stands for.
type KeyIdentity struct {
	Caller     Caller
	LastUsedAt time.Time
}

type checkedKey struct {
	caller Caller
	at     time.Time
}

// KeyRequest is what a request presents.
type KeyRequest struct {
	Secret   string
	TenantID string // optional
	// AllowStale accepts a key in recent use when the database cannot vouch for it in time.
	// It is for calls that sit on a create's path and reveal nothing stored.
	AllowStale bool
}

// Authenticate returns the caller that a key stands for.
func (k *Keys) Authenticate(ctx context.Context, check KeyRequest) (Caller, error) {
	caller, err := k.holder(ctx, hashToken(check.Secret), check.AllowStale)
	if err != nil {
		return Caller{}, err
	}
	if tenantID := domain.Normalize(check.TenantID); tenantID != "" && tenantID != caller.Org.ID {
		return Caller{}, errOtherTenant
	}
	return caller, nil
}

func (k *Keys) holder(ctx context.Context, hash string, allowStale bool) (Caller, error) {
	entry, _ := k.known.Load(hash)
	last, known := entry.(checkedKey)
	age := k.now().Sub(last.at)
	if known && age.Abs() < keyFreshFor {
		return last.caller, nil
	}

	var impatient <-chan time.Time
	canFallBack := allowStale && known && age < keyRecentFor
	if canFallBack {
		impatient = time.After(keyPatience)
	}
	// The lookup serves every request that waits on it, so it outlives this one.
	lookup := k.lookups.DoChan(hash, func() (any, error) { return k.lookUp(context.WithoutCancel(ctx), hash) })
	select {
	case result := <-lookup:
		if canFallBack && result.Err != nil && domain.CodeOf(result.Err) != domain.CodeUnauthenticated {
			return last.caller, nil
		}
		return result.Val.(Caller), result.Err
	case <-impatient:
		return last.caller, nil
	case <-ctx.Done():
		return Caller{}, ctx.Err()
	}
}

func (k *Keys) lookUp(ctx context.Context, hash string) (Caller, error) {
	ctx, cancel := context.WithTimeout(ctx, keyLookupTimeout)
	defer cancel()
	askedAt := k.now()
	holder, err := k.store.KeyIdentity(ctx, hash)
	if err != nil {
		return Caller{}, err
	}
	if holder == nil {
		k.known.Delete(hash)
		return Caller{}, errUnknownKey
	}
	k.known.Store(hash, checkedKey{caller: holder.Caller, at: askedAt})
	if askedAt.Sub(holder.LastUsedAt) >= lastUsedStep {
		select {
		case k.used <- hash:
		default: // the next lookup tries again
		}
	}
	return holder.Caller, nil
}

// forget makes a change to an organization or its keys take effect at once on this server.
func (k *Keys) forget(orgID string) {
	k.known.Range(func(hash, entry any) bool {
		if entry.(checkedKey).caller.Org.ID == orgID {
			k.known.Delete(hash)
		}
		return true
	})
}

// Run records when keys are used, off the path of requests, until ctx ends.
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
