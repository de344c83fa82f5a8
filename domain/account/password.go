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
	costFormat       = "m=%d,t=%d,p=%d"
)

// cost is stored with each hash, so that it can be raised without locking anyone out.
type cost struct {
	memoryKiB, passes uint32
	threads           uint8
}

// currentCost is OWASP's recommendation for Argon2id.
var currentCost = cost{memoryKiB: 19 * 1024, passes: 2, threads: 1}

// hash returns the PHC string. Normalizing makes a password the same on every keyboard.
func (c cost) hash(password string, salt []byte) string {
	key := argon2.IDKey([]byte(norm.NFKC.String(password)), salt, c.passes, c.memoryKiB, c.threads, 32)
	return fmt.Sprintf("$argon2id$v=%d$"+costFormat+"$%s$%s", argon2.Version, c.memoryKiB, c.passes, c.threads,
		base64.RawStdEncoding.EncodeToString(salt), base64.RawStdEncoding.EncodeToString(key))
}

func matches(password, hash string) bool {
	var c cost
	parts := strings.Split(hash, "$")
	if len(parts) != 6 {
		// No such user. Spending the same time keeps that from showing.
		currentCost.hash(password, nil)
		return false
	}
	_, costErr := fmt.Sscanf(parts[3], costFormat, &c.memoryKiB, &c.passes, &c.threads)
	salt, saltErr := base64.RawStdEncoding.DecodeString(parts[4])
	return costErr == nil && saltErr == nil && subtle.ConstantTimeCompare([]byte(c.hash(password, salt)), []byte(hash)) == 1
}

// PasswordAttempt is a try at a password.
type PasswordAttempt struct {
	Email    string
	Password string
	From     netip.Addr
}

// passwords hashes a few at a time, so that a flood of sign-ins cannot take the memory or the cores that routing needs.
type passwords struct {
	slots    chan struct{}
	failures *throttle
}

func newPasswords(now domain.Clock) *passwords {
	return &passwords{slots: make(chan struct{}, concurrentHashes), failures: newThrottle(now)}
}

func (p *passwords) hash(ctx context.Context, password string) (hash string, err error) {
	err = p.inSlot(ctx, func() error {
		hash = currentCost.hash(password, []byte(rand.Text()))
		return nil
	})
	return hash, err
}

// verify returns wrong unless the attempt has hash's password. An empty hash matches nothing.
func (p *passwords) verify(ctx context.Context, attempt PasswordAttempt, hash string, wrong error) error {
	if err := p.failures.check(attempt); err != nil {
		return err
	}
	return p.inSlot(ctx, func() error {
		// Again, or guesses sent all at once would pass the first check together.
		if err := p.failures.check(attempt); err != nil {
			return err
		}
		if len(attempt.Password) > maxPasswordBytes || !matches(attempt.Password, hash) {
			p.failures.record(attempt)
			return wrong
		}
		return nil
	})
}

func (p *passwords) inSlot(ctx context.Context, work func() error) error {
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
