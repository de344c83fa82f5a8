package account

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"autopilot/domain"
)

const (
	concurrentHashes = 2
	maxHashWait      = 5 * time.Second
	paramsFormat     = "m=%d,t=%d,p=%d"
)

// hashParams are stored with each hash, so that they can be raised without locking anyone out.
type hashParams struct {
	memoryKiB uint32
	passes    uint32
	threads   uint8
}

// currentParams are OWASP's recommendation for Argon2id.
var currentParams = hashParams{memoryKiB: 19 * 1024, passes: 2, threads: 1}

// hash returns the PHC string. Normalizing makes a password the same on every keyboard.
func (c hashParams) hash(password string, salt []byte) string {
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, c.passes, c.memoryKiB, c.threads, 32)
	return fmt.Sprintf("$argon2id$v=%d$"+paramsFormat+"$%s$%s", argon2.Version, c.memoryKiB, c.passes, c.threads,
		base64.RawStdEncoding.EncodeToString(salt), base64.RawStdEncoding.EncodeToString(key))
}

func passwordMatches(password, hash string) bool {
	var c hashParams
	parts := strings.Split(hash, "$")
	if len(parts) != 6 {
		// There is no such user. Hashing anyway keeps the response time from revealing that.
		currentParams.hash(password, nil)
		return false
	}
	_, paramsErr := fmt.Sscanf(parts[3], paramsFormat, &c.memoryKiB, &c.passes, &c.threads)
	salt, saltErr := base64.RawStdEncoding.DecodeString(parts[4])
	if paramsErr != nil || saltErr != nil {
		return false
	}
	return subtle.ConstantTimeCompare([]byte(c.hash(password, salt)), []byte(hash)) == 1
}

// PasswordAttempt is a password that someone submitted, and the address that it came from.
type PasswordAttempt struct {
	Email    string
	Password string
	From     netip.Addr
}

// passwordHasher limits concurrent hashing, so that a flood of sign-ins cannot take the memory or the cores that routing needs.
type passwordHasher struct {
	slots    chan struct{}
	failures *throttle
}

func newPasswordHasher(now domain.Clock) *passwordHasher {
	return &passwordHasher{slots: make(chan struct{}, concurrentHashes), failures: newThrottle(now)}
}

func (p *passwordHasher) hash(ctx context.Context, password string) (hash string, err error) {
	err = p.withSlot(ctx, func() error {
		hash = currentParams.hash(password, []byte(rand.Text()))
		return nil
	})
	return hash, err
}

// verify returns errWrong unless the attempt's password matches hash. An empty hash matches nothing.
func (p *passwordHasher) verify(ctx context.Context, attempt PasswordAttempt, hash string, errWrong error) error {
	if err := p.failures.check(attempt); err != nil {
		return err
	}
	return p.withSlot(ctx, func() error {
		// Check again, because concurrent guesses all pass the first check before any of them has failed.
		if err := p.failures.check(attempt); err != nil {
			return err
		}
		if len(attempt.Password) > maxPasswordBytes || !passwordMatches(attempt.Password, hash) {
			p.failures.record(attempt)
			return errWrong
		}
		return nil
	})
}

func (p *passwordHasher) withSlot(ctx context.Context, work func() error) error {
	ctx, cancel := context.WithTimeout(ctx, maxHashWait)
	defer cancel()
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
		return work()
	case <-ctx.Done():
		return domain.Errorf(domain.CodeUnavailable, "Too many people are signing in. Try again in a moment.")
	}
}
