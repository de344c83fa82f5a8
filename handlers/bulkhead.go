package handlers

import (
	"container/list"
	"sync"

	"autopilot/domain"
)

var errBusy = domain.Errorf(domain.CodeUnavailable, "The server has too many requests of this kind in hand. Try again shortly.")

// bulkhead limits the in-flight requests of one kind, and the bytes of their bodies,
// so that a flood of one kind cannot starve the others.
//
// Anyone can begin a request and then stall. So when a bulkhead is full, it makes room by evicting the requests that have no
// credentials and are waiting on their clients, the longest waiting first. A delivery is among those until its body has arrived,
// since only then can its signature be checked.
type bulkhead struct {
	mu           sync.Mutex
	freeRequests int
	freeBytes    int64
	evictable    list.List // of *slot
}

func newBulkhead(requests int, bodyBytes int64) *bulkhead {
	return &bulkhead{freeRequests: requests, freeBytes: bodyBytes}
}

// slot is one request's share of a bulkhead, whose lock guards it.
type slot struct {
	*bulkhead
	hangUp   func()
	bytes    int64
	place    *list.Element // in evictable
	released bool
}

// acquire returns nil if there is no room. If the request is evicted, another goroutine calls hangUp, and never after release.
func (b *bulkhead) acquire(hangUp func()) *slot {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.freeRequests == 0 {
		oldest := b.evictable.Front()
		if oldest == nil {
			return nil
		}
		oldest.Value.(*slot).evict()
	}
	b.freeRequests--
	return &slot{bulkhead: b, hangUp: hangUp}
}

// grow raises the slot's bytes to total. If there is no room, it gives up those that it had, and reports false.
func (s *slot) grow(total int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.released {
		return false
	}

	// A request evicts only those that have waited longer, so that a trickle cannot push out a body that is arriving at speed.
	more := total - s.bytes
	for next := s.evictable.Front(); more > s.freeBytes && next != nil && next != s.place; {
		other := next.Value.(*slot)
		next = next.Next()
		if other.bytes > 0 {
			other.evict()
		}
	}
	if more > s.freeBytes {
		s.freeBytes += s.bytes
		s.bytes = 0
		return false
	}
	s.freeBytes -= more
	s.bytes = total
	return true
}

// allowEviction keeps the slot's place in line if it has one, so that sending a byte now and then gains a client nothing.
func (s *slot) allowEviction() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.place == nil && !s.released {
		s.place = s.evictable.PushBack(s)
	}
}

// forbidEviction reports false if it comes too late.
func (s *slot) forbidEviction() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaveLine()
	return !s.released
}

// release may be called again. The first call reports whether the request was evicted.
func (s *slot) release() (evicted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.released {
		return true
	}
	s.free()
	return false
}

// evict, free and leaveLine need the lock.
func (s *slot) evict() {
	s.free()
	s.hangUp()
}

func (s *slot) free() {
	s.leaveLine()
	s.released = true
	s.freeRequests++
	s.freeBytes += s.bytes
}

func (s *slot) leaveLine() {
	if s.place != nil {
		s.evictable.Remove(s.place)
		s.place = nil
	}
}
