package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Fault makes some calls go wrong. Set one of Hang, SecondaryLimit and Status; SecondaryLimit may have a Status too.
type Fault struct {
	Path  string // text that a call's path and query must contain; every call matches if it is empty
	Skip  int    // matching calls to leave alone first
	Times int    // calls to spoil; all of them if 0

	Status         int           // such as 502
	SecondaryLimit bool          // refuses with Status, or 403, while the primary limit still has room
	RetryAfter     time.Duration // no Retry-After header is sent if 0
	Hang           bool          // holds a call until its client leaves, or the fault is removed and it is answered
	Acts           bool          // with a Status, the call takes effect all the same, as when its answer is lost on the way

	seen    int
	removed chan struct{}
}

// Inject adds a fault, and returns the function that removes it.
func (s *Server) Inject(fault Fault) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()

	fault.removed = make(chan struct{})
	s.faults = append(s.faults, &fault)
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()

		s.faults = slices.DeleteFunc(s.faults, func(f *Fault) bool { return f == &fault })
		close(fault.removed)
	})
}

func (s *Server) takeFault(path string) *Fault {
	for _, f := range s.faults {
		if !f.Acts && f.strikes(path) {
			return f
		}
	}
	return nil
}

// strikes counts a call, and reports whether the fault spoils it.
func (f *Fault) strikes(path string) bool {
	if !strings.Contains(path, f.Path) {
		return false
	}
	f.seen++
	return f.seen > f.Skip && (f.Times == 0 || f.seen <= f.Skip+f.Times)
}

// losingAnswers applies the faults that act.
func (s *Server) losingAnswers(respond func(*request) answer) func(*request) answer {
	return func(r *request) answer {
		result := respond(r)
		for _, f := range s.faults {
			if f.Acts && f.strikes(r.URL.RequestURI()) {
				return f.answer(r.header)
			}
		}
		return result
	}
}

// hang reports whether the call should be answered after all.
func (s *Server) hang(r *request, f *Fault) bool {
	select {
	case <-f.removed:
		return true
	case <-r.Context().Done():
		return false
	case <-s.closing:
		return false
	}
}

func (f *Fault) answer(header http.Header) answer {
	if f.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(f.RetryAfter.Seconds())))
	}
	if f.SecondaryLimit {
		return failure(cmp.Or(f.Status, http.StatusForbidden), "You have exceeded a secondary rate limit.")
	}
	status := cmp.Or(f.Status, http.StatusInternalServerError)
	return failure(status, http.StatusText(status))
}

// RateLimit is the primary limit, which each user and each installation has to itself. A 304 does not count.
type RateLimit struct {
	Calls  int           // with 0 there is no limit and no header, as on GitHub Enterprise Server
	Window time.Duration // an hour if 0
	Status int           // of a refusal; 403 if 0
}

// SetRateLimit replaces the primary limit, and forgets what has been used of it. At first there is none.
func (s *Server) SetRateLimit(limit RateLimit) {
	s.mu.Lock()
	defer s.mu.Unlock()

	limit.Window = cmp.Or(limit.Window, time.Hour)
	limit.Status = cmp.Or(limit.Status, http.StatusForbidden)
	s.rateLimit = limit
	clear(s.quotas)
}

// quota is one caller's use of the primary limit in the current window.
type quota struct {
	RateLimit
	used  int
	reset time.Time
}

func (s *Server) quotaOf(r *request) *quota {
	if r.token == nil {
		return &quota{}
	}
	holder := r.token.holder()
	if q := s.quotas[holder]; q == nil || !r.now.Before(q.reset) {
		s.quotas[holder] = &quota{RateLimit: s.rateLimit, reset: r.now.Add(s.rateLimit.Window).Truncate(time.Second)}
	}
	return s.quotas[holder]
}

func (q *quota) spent() bool {
	return q.Calls > 0 && q.used >= q.Calls
}

func (q *quota) use() {
	q.used++
}

func (q *quota) describe(header http.Header) {
	if q.Calls == 0 {
		return
	}
	header.Set("X-RateLimit-Limit", strconv.Itoa(q.Calls))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(q.Calls-q.used))
	header.Set("X-RateLimit-Used", strconv.Itoa(q.used))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(q.reset.Unix(), 10))
	header.Set("X-RateLimit-Resource", "core")
}
