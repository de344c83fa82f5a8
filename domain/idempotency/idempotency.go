// Package idempotency makes a request act once, however often it is sent and to whichever server, and gives each repeat the
// first one's result.
package idempotency

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"autopilot/domain/background"
)

const (
	// storeTimeout bounds the writes before and after an action, which are made even if the caller has gone.
	storeTimeout = 5 * time.Second
	// resultLifetime is how long a repeat is recognized.
	resultLifetime = time.Hour

	firstPoll   = 10 * time.Millisecond
	longestPoll = 250 * time.Millisecond
)

// Record is a request that is under way or, once it has a Result, finished.
type Record struct {
	Result []byte
}

// Store keeps records until they expire.
type Store interface {
	// Find returns the record of a request, or nil.
	Find(ctx context.Context, id string, now time.Time) (*Record, error)
	// Claim adds a record, unless the request has one or another that is under way has the same lock.
	Claim(ctx context.Context, id, lock string, now, expires time.Time) (claimed bool, err error)
	// Finish stores the result, and frees the lock.
	Finish(ctx context.Context, id string, result []byte, expires time.Time) error
	Delete(ctx context.Context, id string) error
}

// Key identifies a request. A result can hold a secret, such as a new API key, so it is encrypted with the Key, of which only
// a hash is stored.
type Key [sha256.Size]byte

// NewKey returns the key of a request, whose content must include an unguessable token.
func NewKey(content string) Key {
	return sha256.Sum256([]byte(content))
}

func (k Key) id() string {
	hash := sha256.Sum256(k[:])
	return hex.EncodeToString(hash[:])
}

func (k Key) cipher() cipher.AEAD {
	// Neither call fails for a key of this size.
	block, _ := aes.NewCipher(k[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Action does what a request asks. It returns a nil result if it surely changed nothing, so that a repeat tries again.
// Any other result is kept, even beside an error.
type Action func(ctx context.Context) (result []byte, err error)

// Request says how to run an Action.
type Request struct {
	Key Key
	// Lock is shared by requests that must run one at a time.
	Lock string
	// Timeout limits the action, which otherwise runs to its end even if its caller has gone.
	Timeout time.Duration
}

// Service runs requests once.
type Service struct {
	store Store
}

// NewService returns a Service over store.
func NewService(store Store) *Service {
	return &Service{store: store}
}

// Do runs action, unless the request has been done before. Then it returns the earlier result, and otherwise nil.
func (s *Service) Do(ctx context.Context, request Request, action Action) (earlier []byte, err error) {
	for delay := firstPoll; ; delay = min(2*delay, longestPoll) {
		earlier, err := s.Result(ctx, request.Key)
		if err != nil || earlier != nil {
			return earlier, err
		}

		claimed, err := s.claim(context.WithoutCancel(ctx), request)
		switch {
		case err != nil:
			return nil, err
		case claimed:
			return nil, s.run(context.WithoutCancel(ctx), request, action)
		case !background.Sleep(ctx, delay):
			return nil, ctx.Err()
		}
	}
}

// claim must not be canceled with its request. It might still commit, and leave a lock that nobody holds.
func (s *Service) claim(ctx context.Context, request Request) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	now := time.Now()
	return s.store.Claim(ctx, request.Key.id(), request.Lock, now, now.Add(request.Timeout+2*storeTimeout))
}

func (s *Service) run(ctx context.Context, request Request, action Action) (err error) {
	var result []byte
	// This is deferred so that a panic frees the lock too.
	defer func() { err = errors.Join(err, s.finish(ctx, request.Key, result)) }()

	actionCtx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	result, err = action(actionCtx)
	return err
}

func (s *Service) finish(ctx context.Context, key Key, result []byte) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if result == nil {
		return s.store.Delete(ctx, key.id())
	}
	return s.store.Finish(ctx, key.id(), key.cipher().Seal(nil, nil, result, nil), time.Now().Add(resultLifetime))
}

// Result returns the result of a request that has been done, or nil. It waits for one that is under way.
func (s *Service) Result(ctx context.Context, key Key) ([]byte, error) {
	for delay := firstPoll; ; delay = min(2*delay, longestPoll) {
		record, err := s.store.Find(ctx, key.id(), time.Now())
		switch {
		case err != nil || record == nil:
			return nil, err
		case record.Result != nil:
			return key.cipher().Open(nil, nil, record.Result, nil)
		case !background.Sleep(ctx, delay):
			return nil, ctx.Err()
		}
	}
}
