// Package cache keeps short-lived copies of stored values, for calls that must answer when the database is slow or down.
package cache

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"autopilot/domain"
	"autopilot/domain/background"
)

const (
	capacity = 10_000

	defaultRefreshInterval = time.Second
	defaultStaleWait       = 40 * time.Millisecond
	defaultLoadTimeout     = 30 * time.Second

	// costFactor spaces out refreshes by what they cost, so that refreshing takes a small share of the machine.
	costFactor = 200
)

// ErrNotFound is what a loader returns for a key that has no value. Any copy is dropped, and nothing is cached.
var ErrNotFound = errors.New("cache: no value for this key")

var (
	errStopping = domain.Errorf(domain.CodeUnavailable, "The server is stopping. Try again shortly.")
	errSlow     = domain.Errorf(domain.CodeUnavailable, "The database is slow to answer. Try again shortly.")
)

// Options say how old a copy may be. Only MaxAge is required.
type Options struct {
	// MaxAge is the age at which a copy becomes stale.
	MaxAge time.Duration
	// MaxStale is the age past which a stale copy is never served. Zero means no limit.
	MaxStale time.Duration
	// RefreshInterval is the least time between two background loads of a value. The default is one second.
	RefreshInterval time.Duration
	// StaleWait is how long after a load began Get still waits for it, before it serves a stale copy. The default is 40 ms.
	StaleWait time.Duration
	// MissWait is how long after a load began Get still waits for it when there is no copy. Zero means until it ends.
	MissWait time.Duration
	// LoadTimeout limits one load. The default is 30 seconds.
	LoadTimeout time.Duration
	// Silence returns for how long the source has hung. That time counts toward StaleWait and MissWait.
	Silence func() time.Duration
}

// Loader reads the stored value of a key.
type Loader[K comparable, V any] func(context.Context, K) (V, error)

// Cache is a stale-while-revalidate cache. It refreshes a value in the background while the value is in use,
// and concurrent callers share one load.
type Cache[K comparable, V any] struct {
	options Options
	load    Loader[K, V]
	now     domain.Clock
	workers *background.Group

	mu      sync.Mutex
	entries *simplelru.LRU[K, entry[V]] // only loaded values enter, so unknown keys cannot evict real ones
	loads   map[K]*flight[V]
}

type entry[V any] struct {
	value    V
	loadedAt time.Time
	triedAt  time.Time
	interval time.Duration // from triedAt to the next refresh
	failing  bool
}

// flight is a load in progress. Its value and err are set before done is closed.
type flight[V any] struct {
	began time.Time
	done  chan struct{}
	value V
	err   error
}

// New returns an empty Cache whose loads run in workers.
func New[K comparable, V any](workers *background.Group, now domain.Clock, options Options, load Loader[K, V]) *Cache[K, V] {
	options.RefreshInterval = cmp.Or(options.RefreshInterval, defaultRefreshInterval)
	options.StaleWait = cmp.Or(options.StaleWait, defaultStaleWait)
	options.LoadTimeout = cmp.Or(options.LoadTimeout, defaultLoadTimeout)
	entries, _ := simplelru.NewLRU[K, entry[V]](capacity, nil) // fails only for a capacity below 1
	return &Cache[K, V]{options: options, load: load, now: now, workers: workers, entries: entries, loads: map[K]*flight[V]{}}
}

// staleRule says when a caller accepts a stale copy.
type staleRule int

const (
	staleNever staleRule = iota
	staleIfFailed
	staleIfSlow
)

// Get returns key's value, or a stale copy if the load is slow or fails.
func (c *Cache[K, V]) Get(ctx context.Context, key K) (V, error) {
	return c.get(ctx, key, staleIfSlow)
}

// Await waits for a slow load, and returns a stale copy only if the load fails.
func (c *Cache[K, V]) Await(ctx context.Context, key K) (V, error) {
	return c.get(ctx, key, staleIfFailed)
}

// Fresh never returns a stale copy.
func (c *Cache[K, V]) Fresh(ctx context.Context, key K) (V, error) {
	return c.get(ctx, key, staleNever)
}

func (c *Cache[K, V]) get(ctx context.Context, key K, rule staleRule) (V, error) {
	now := c.now()
	c.mu.Lock()
	held, found := c.entries.Get(key)
	age := now.Sub(held.loadedAt).Abs()
	isFresh := found && age < c.options.MaxAge
	canFallBack := found && rule != staleNever && (c.options.MaxStale == 0 || age < c.options.MaxStale)
	isDue := now.Sub(held.triedAt).Abs() >= held.interval
	load := c.loads[key]
	if load == nil && (isDue || !isFresh && !canFallBack) {
		load = c.startLoad(key, now)
	}
	c.mu.Unlock()
	if isFresh || load == nil {
		return held.value, nil
	}

	wait := c.options.MissWait
	if canFallBack {
		wait = c.options.StaleWait
	}
	var tooSlow <-chan time.Time
	if rule == staleIfSlow && wait > 0 {
		waited := time.Since(load.began)
		if c.options.Silence != nil {
			waited = max(waited, c.options.Silence())
		}
		tooSlow = time.After(wait - waited)
	}
	select {
	case <-tooSlow:
		if !canFallBack {
			return held.value, errSlow
		}
		return held.value, nil
	case <-ctx.Done():
		return held.value, ctx.Err()
	case <-load.done:
	}
	if load.err != nil && canFallBack && !errors.Is(load.err, ErrNotFound) {
		return held.value, nil
	}
	return load.value, load.err
}

// startLoad needs c.mu. A load serves every caller that waits on it, so it does not use any one caller's context.
func (c *Cache[K, V]) startLoad(key K, now time.Time) *flight[V] {
	load := &flight[V]{began: time.Now(), done: make(chan struct{})}
	started := c.workers.Go("cache load", func(ctx context.Context) {
		defer close(load.done)
		ctx, cancel := context.WithTimeout(ctx, c.options.LoadTimeout)
		defer cancel()
		load.err = background.Recover(func() (err error) {
			load.value, err = c.load(ctx, key)
			return err
		})
		c.finishLoad(key, load, now)
	})
	if started {
		c.loads[key] = load
	} else {
		load.err = errStopping
		close(load.done)
	}
	return load
}

func (c *Cache[K, V]) finishLoad(key K, load *flight[V], startedAt time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loads[key] != load {
		return // the value was reloaded or deleted meanwhile, so this load may have read the old one
	}
	delete(c.loads, key)
	held, found := c.entries.Peek(key)
	switch {
	case load.err == nil:
		held = entry[V]{value: load.value, loadedAt: startedAt}
	case !found || errors.Is(load.err, ErrNotFound):
		c.entries.Remove(key)
		return
	case !held.failing && !errors.Is(load.err, context.Canceled):
		held.failing = true
		slog.Warn("answering from memory until the database is back", "error", load.err)
	}
	held.triedAt = startedAt
	held.interval = max(c.options.RefreshInterval, min(time.Since(load.began)*costFactor, c.options.MaxAge/2))
	c.entries.Add(key, held)
}

// Reload replaces key's value now, so that a change just made on this server shows at once.
// If the load fails, the copy in hand is replaced in the usual way within MaxAge.
func (c *Cache[K, V]) Reload(ctx context.Context, key K) {
	now := c.now()
	value, err := c.load(ctx, key)
	if err != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.loads, key)
	c.entries.Add(key, entry[V]{value: value, loadedAt: now, triedAt: now, interval: c.options.RefreshInterval})
}

// Seed stores a value that was read at readAt, before any use of the cache. The value's first use refreshes it.
func (c *Cache[K, V]) Seed(key K, value V, readAt time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Add(key, entry[V]{value: value, loadedAt: readAt})
}

// DeleteFunc drops the copies for which del returns true. It also discards every load in progress,
// since one of them may have read such a value already.
func (c *Cache[K, V]) DeleteFunc(del func(V) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.loads)
	for _, key := range c.entries.Keys() {
		if held, _ := c.entries.Peek(key); del(held.value) {
			c.entries.Remove(key)
		}
	}
}
