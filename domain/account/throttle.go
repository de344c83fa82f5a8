package account

import (
	"net/netip"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"autopilot/domain"
)

const (
	failuresPerAccount = 10
	failuresPerAddress = 50
	failureWindow      = 10 * time.Minute
	maxTrackedSources  = 10_000
)

// throttle limits wrong passwords by where they come from. It never counts an account alone,
// which would let anyone lock its owner out.
type throttle struct {
	now     domain.Clock
	sources *lru.Cache[source, *rate.Limiter]
}

type source struct {
	network netip.Prefix
	email   string // empty for the network as a whole
}

func newThrottle(now domain.Clock) *throttle {
	sources, _ := lru.New[source, *rate.Limiter](maxTrackedSources) // fails only for a size below 1
	return &throttle{now: now, sources: sources}
}

func failureLimits(attempt PasswordAttempt) map[source]int {
	// One IPv6 customer has a whole /64.
	address := attempt.From.Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	email := domain.Truncate(domain.Normalize(attempt.Email), maxEmailBytes)
	return map[source]int{
		{network: network}:               failuresPerAddress,
		{network: network, email: email}: failuresPerAccount,
	}
}

func (t *throttle) check(attempt PasswordAttempt) error {
	for source := range failureLimits(attempt) {
		limiter, ok := t.sources.Get(source)
		if ok && limiter.TokensAt(t.now()) < 1 {
			return domain.Errorf(domain.CodeRateLimited, "Too many wrong passwords. Wait a minute, then try again.")
		}
	}
	return nil
}

func (t *throttle) record(attempt PasswordAttempt) {
	for source, allowed := range failureLimits(attempt) {
		limiter := rate.NewLimiter(rate.Every(failureWindow/time.Duration(allowed)), allowed)
		if known, ok, _ := t.sources.PeekOrAdd(source, limiter); ok {
			limiter = known
		}
		limiter.AllowN(t.now(), 1)
	}
}
