package monitor

import (
	"maps"
	"sync"
	"time"

	"autopilot/domain"
)

// memo keeps values for a while. Unlike cache.Cache it goes by the injected clock, which may be set to any time.
// The zero value is empty.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]memoEntry[V]
}

type memoEntry[V any] struct {
	value V
	valid domain.Period
}

func (m *memo[K, V]) get(key K, now time.Time) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry, found := m.entries[key]
	return entry.value, found && entry.valid.Contains(now)
}

func (m *memo[K, V]) put(key K, value V, now time.Time, lifetime time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries == nil {
		m.entries = map[K]memoEntry[V]{}
	}
	maps.DeleteFunc(m.entries, func(_ K, entry memoEntry[V]) bool { return !entry.valid.Contains(now) })
	m.entries[key] = memoEntry[V]{value: value, valid: domain.Period{From: now, To: now.Add(lifetime)}}
}
