package idtoken

import (
	"context"
	"crypto"
	"fmt"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"autopilot/domain"
	"autopilot/domain/background"
)

const (
	// maxKeyAge is how long a key that the issuer has withdrawn is still trusted. While the issuer is down there is no limit.
	maxKeyAge = time.Hour

	// Anyone can send a token with an unknown key id, so fetches are rationed.
	fetchInterval = 10 * time.Second
	fetchBurst    = 3
)

// keyCache keeps an issuer's signing keys. It stands in for oidc.RemoteKeySet, which fetches for every token that it cannot
// verify, and never drops a withdrawn key otherwise.
type keyCache struct {
	issuer  string
	wait    time.Duration
	now     domain.Clock
	limiter *rate.Limiter
	flight  singleflight.Group

	mu        sync.Mutex
	keys      []jose.JSONWebKey
	fetchedAt time.Time
	fetchErr  error // of the latest try
}

func newKeyCache(issuer string, wait time.Duration, now domain.Clock) *keyCache {
	return &keyCache{issuer: issuer, wait: wait, now: now, limiter: rate.NewLimiter(rate.Every(fetchInterval), fetchBurst)}
}

// find returns the keys that have an id, which are none if the issuer does not list it. A cached key never waits for a fetch.
func (c *keyCache) find(ctx context.Context, id string) ([]crypto.PublicKey, error) {
	if keys, fetchedAt, _ := c.cached(id); len(keys) > 0 {
		if c.now().Sub(fetchedAt) >= maxKeyAge {
			c.refresh(ctx)
		}
		return keys, nil
	}

	select {
	case <-c.refresh(ctx):
	case <-time.After(c.wait):
		return nil, fmt.Errorf("%w: no answer within %v", ErrUnavailable, c.wait)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	keys, _, err := c.cached(id)
	if len(keys) == 0 && err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return keys, nil
}

// cached returns every key for a token that names none.
func (c *keyCache) cached(id string) (keys []crypto.PublicKey, fetchedAt time.Time, fetchErr error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	for _, key := range c.keys {
		if id == "" || key.KeyID == id {
			keys = append(keys, key.Key)
		}
	}
	return keys, c.fetchedAt, c.fetchErr
}

// refresh starts a fetch or joins the one under way, and returns a channel that tells when it has ended. Over the ration it ends at once.
func (c *keyCache) refresh(ctx context.Context) <-chan singleflight.Result {
	return c.flight.DoChan(c.issuer, func() (any, error) {
		if c.limiter.AllowN(c.now(), 1) {
			// A fetch serves every caller that waits for it, so one that leaves must not abort it.
			c.fetch(context.WithoutCancel(ctx))
		}
		return nil, nil
	})
}

func (c *keyCache) fetch(ctx context.Context) {
	var keys []jose.JSONWebKey
	err := background.Recover(func() (err error) {
		keys, err = fetchKeys(ctx, c.issuer)
		return err
	})

	c.mu.Lock()
	defer c.mu.Unlock()

	c.fetchErr = err
	if err == nil {
		c.keys = keys
		c.fetchedAt = c.now()
	}
}
