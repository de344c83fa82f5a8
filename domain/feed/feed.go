// Package feed keeps track of where sandbox events come from. A feed is a provider's own lifecycle webhook: this package holds
// its secret, records its deliveries, and keeps those that could not be read. Payloads and signatures belong to handlers/feeds.
package feed

import (
	"context"
	"sync"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/sandbox"
)

// Provider is a sandbox provider that has a feed. The value is its name in the price book.
type Provider string

// The providers that have a feed.
const (
	E2B     Provider = "e2b"
	Daytona Provider = "daytona"
	Vercel  Provider = "vercel"
)

// Providers lists every provider that has a feed.
var Providers = []Provider{E2B, Daytona, Vercel}

// Key identifies a feed.
type Key struct {
	OrgID    string
	Provider Provider
}

// Feed is a feed that has been set up.
type Feed struct {
	Key
	// Secret signs the deliveries. It must never be shown.
	Secret string
	// DeliveredAt is the last delivery with this secret, correct to the minute.
	DeliveredAt time.Time
	// RejectedAt is the last delivery that failed authentication, correct to the minute, and RejectedCause says why it did.
	RejectedAt    time.Time
	RejectedCause string
}

// Failure is a delivery that failed authentication, or a signed one that could not be read in full.
type Failure struct {
	At    time.Time
	Cause string
	// Rejected means that it failed authentication. Anyone could have sent it, so its body is not kept.
	Rejected  bool
	Body      string
	Truncated bool
}

// Store keeps feeds and what became of their deliveries.
type Store interface {
	Feed(ctx context.Context, key Key) (feed Feed, found bool, err error)
	// UnreadableDeliveries returns them newest first.
	UnreadableDeliveries(ctx context.Context, key Key) ([]Failure, error)
	// Update runs change in a transaction that excludes the feed's other updates, on any server.
	Update(ctx context.Context, key Key, change func(Tx) error) error

	// MarkDelivered and MarkRejected do nothing if the stored feed is no longer the one given.
	// Of several concurrent deliveries, only the first then waits for the disk.
	MarkDelivered(ctx context.Context, feed Feed, at time.Time) error
	MarkRejected(ctx context.Context, feed Feed, at time.Time, cause string) error

	ClientDeliveredAt(ctx context.Context, orgID string) (time.Time, error)
	MarkClientDelivered(ctx context.Context, orgID string, at time.Time) error
}

// Tx is one feed's records, inside an Update.
type Tx interface {
	// Secret returns "" if the feed is not set up.
	Secret(ctx context.Context) (string, error)
	// SaveSecret also forgets the last delivery and rejection, which say nothing about the new secret.
	SaveSecret(ctx context.Context, secret string) error
	// Delete removes the feed and its unreadable deliveries.
	Delete(ctx context.Context) error
	// AddUnreadable replaces an earlier delivery that has the same body, and keeps only the newest UnreadableKept.
	AddUnreadable(ctx context.Context, delivery Failure) error
	Audit(ctx context.Context, changes []audit.Change) error
}

// Meter stores sandbox events.
type Meter interface {
	IngestFeed(ctx context.Context, orgID string, events []sandbox.Event) error
}

// SecretChecker returns a CodeInvalid error for a secret that the provider's signatures cannot be verified with.
type SecretChecker func(provider Provider, secret string) error

// Service holds the use cases of feeds.
type Service struct {
	store       Store
	meter       Meter
	checkSecret SecretChecker
	now         domain.Clock

	// clientMinutes maps an organization's id to the Unix minute in which this server last noted a client's delivery.
	clientMinutes sync.Map
}

// NewService returns a Service.
func NewService(store Store, meter Meter, checkSecret SecretChecker, now domain.Clock) *Service {
	return &Service{store: store, meter: meter, checkSecret: checkSecret, now: now}
}
