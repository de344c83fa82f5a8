package account

import (
	"fmt"
	"math"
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

// ThrottledError refuses a password, right or wrong, because too many wrong ones came before it.
type ThrottledError struct {
	Seconds int // until the next attempt is allowed
}

func (e ThrottledError) Error() string {
	if e.Seconds == 1 {
		return "Too many wrong passwords. Try again in 1 second."
	}
	return fmt.Sprintf("Too many wrong passwords. Try again in %d seconds.", e.Seconds)
}

// Unwrap gives the error its code.
func (e ThrottledError) Unwrap() error {
	return domain.Errorf(domain.CodeRateLimited, "%s", e.Error())
}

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
	var wait time.Duration
	for source := range failureLimits(attempt) {
		if limiter, ok := t.sources.Get(source); ok {
			missing := 1 - limiter.TokensAt(t.now())
			wait = max(wait, time.Duration(missing/float64(limiter.Limit())*float64(time.Second)))
		}
	}
	if wait == 0 {
		return nil
	}
	return ThrottledError{Seconds: int(math.Ceil(wait.Seconds()))}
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
