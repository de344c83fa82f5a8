// Package cache keeps short-lived copies of stored values, for calls that must answer when the database is slow or down.
package cache

import (
	"context"
	"log/slog"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"autopilot/domain"
)

const (
	capacity    = 10_000
	loadTimeout = 30 * time.Second
	minRest     = time.Second
	// restFactor spaces out loads by what they cost, so that refreshing takes a small share of the machine.
	restFactor = 200
	// patience is how long after a load began a caller still waits for it, rather than take an outdated copy.
	patience = 40 * time.Millisecond
)

// Cache refreshes a value in the background while it is in use. A copy older than maxAge is used only if a new one is slow or fails.
type Cache[K comparable, V any] struct {
	load    func(context.Context, K) (V, error)
	maxAge  time.Duration
	minRest time.Duration
	now     domain.Clock
	entries *lru.Cache[K, *entry[V]]
}

type entry[V any] struct {
	mu       sync.Mutex
	value    V
	held     bool
	err      error
	loadedAt time.Time
	triedAt  time.Time
	rest     time.Duration
	loading  *load
}

type load struct {
	began time.Time
	done  chan struct{}
}

// New returns an empty Cache.
func New[K comparable, V any](maxAge time.Duration, now domain.Clock, load func(context.Context, K) (V, error)) *Cache[K, V] {
	entries, _ := lru.New[K, *entry[V]](capacity) // fails only for a capacity below 1
	return &Cache[K, V]{load: load, maxAge: maxAge, minRest: minRest, now: now, entries: entries}
}

// Resting makes a new Cache leave at least rest between loads of a value, and returns it.
func (c *Cache[K, V]) Resting(rest time.Duration) *Cache[K, V] {
	c.minRest = rest
	return c
}

// Get returns key's value. It fails only if the value has never been loaded.
func (c *Cache[K, V]) Get(ctx context.Context, key K) (V, error) {
	return c.get(ctx, key, patience)
}

// Await is Get for a caller that would rather wait than act on an outdated copy. It takes one only if the load fails.
func (c *Cache[K, V]) Await(ctx context.Context, key K) (V, error) {
	return c.get(ctx, key, loadTimeout)
}

func (c *Cache[K, V]) get(ctx context.Context, key K, patience time.Duration) (V, error) {
	e := c.entry(key)
	now := c.now()
	e.mu.Lock()
	if e.loading == nil && (!e.held || now.Sub(e.triedAt).Abs() >= e.rest) {
		e.loading = &load{began: time.Now(), done: make(chan struct{})}
		go c.refresh(context.WithoutCancel(ctx), key, e, now)
	}
	value := e.value
	held := e.held
	loading := e.loading
	usable := held && now.Sub(e.loadedAt).Abs() < c.maxAge
	e.mu.Unlock()
	if usable || loading == nil {
		return value, nil
	}

	var impatient <-chan time.Time
	if held {
		impatient = time.After(time.Until(loading.began.Add(patience)))
	}
	select {
	case <-impatient:
		return value, nil
	case <-ctx.Done():
		return value, ctx.Err()
	case <-loading.done:
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.held {
		return e.value, nil
	}
	return value, e.err
}

// Reload replaces key's value now, so that a change just made on this server shows at once.
func (c *Cache[K, V]) Reload(ctx context.Context, key K) {
	now := c.now()
	// If this fails, the copy in hand is replaced in the usual way within maxAge.
	if value, err := c.load(ctx, key); err == nil {
		c.entries.Add(key, &entry[V]{value: value, held: true, loadedAt: now, triedAt: now, rest: c.minRest})
	}
}

func (c *Cache[K, V]) entry(key K) *entry[V] {
	if e, ok := c.entries.Get(key); ok {
		return e
	}
	e := &entry[V]{}
	if raced, ok, _ := c.entries.PeekOrAdd(key, e); ok {
		return raced
	}
	return e
}

func (c *Cache[K, V]) refresh(ctx context.Context, key K, e *entry[V], now time.Time) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	value, err := c.load(ctx, key)

	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil {
		e.value = value
		e.held = true
		e.loadedAt = now
	} else if e.held && e.err == nil {
		slog.WarnContext(ctx, "answering from memory until the database is back", "error", err)
	}
	e.err = err
	e.triedAt = now
	e.rest = max(c.minRest, min(time.Since(e.loading.began)*restFactor, c.maxAge/2))
	close(e.loading.done)
	e.loading = nil
}
