package sandbox

import (
	"context"
	"encoding/json"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

const (
	maxEventsInBatch = 1000
	// NoticesKept is how many rejections, and how many drops, an organization can look back on.
	NoticesKept = 100
)

// EventLedger is where events leave their mark.
type EventLedger interface {
	// Sandboxes returns those of keys that have started.
	Sandboxes(ctx context.Context, keys []Key) (map[Key]Sandbox, error)
	// SaveSandboxes adds new sandboxes and replaces known ones, which this Ledger must have returned.
	SaveSandboxes(ctx context.Context, sandboxes []Sandbox) error
	// EarlyStops returns the stops, among keys, that wait for their start.
	EarlyStops(ctx context.Context, keys []Key) (map[Key]time.Time, error)
	SaveEarlyStops(ctx context.Context, added map[Key]time.Time, removed []Key) error
	Moves(ctx context.Context, decisionIDs []string) ([]Move, error)
	// AddFailure reports false for a duplicate.
	AddFailure(ctx context.Context, failure Failure) (bool, error)
	AddNotices(ctx context.Context, notices []Notice) error
}

// Batch is a client's report.
type Batch struct {
	Events json.RawMessage `json:"events"`
}

// Receipt says what became of a batch's events.
type Receipt struct {
	Accepted   int         `json:"accepted"`
	Duplicates int         `json:"duplicates"`
	Rejected   []Rejection `json:"rejected"`
}

// Rejection is an event that was not recorded.
type Rejection struct {
	Index   int    `json:"index"`
	Message string `json:"message"`
}

// Notice tells admins of an event that was rejected, or else of a field that was dropped from one.
type Notice struct {
	Key
	At       time.Time
	Rejected bool
	Message  string
}

// submission is a batch on its way to the disk.
type submission struct {
	events     []event
	rejections []Notice
	accepted   int
}

// Record stores a batch, and returns only once it is on disk.
func (s *Service) Record(ctx context.Context, caller account.Caller, batch Batch) (Receipt, error) {
	if err := caller.Require(account.ScopeSandboxRoute); err != nil {
		return Receipt{}, err
	}
	items, err := domain.DecodeList[json.RawMessage]("events", batch.Events, maxEventsInBatch)
	if err != nil {
		return Receipt{}, err
	}
	if items == nil {
		return Receipt{}, domain.Invalid("events", `is required, as in {"events":[…]}`)
	}

	now := s.now()
	receipt := Receipt{Rejected: []Rejection{}}
	sub := &submission{events: make([]event, 0, len(items))}
	for i, item := range items {
		e, err := parseEvent(item, now)
		if err != nil {
			receipt.Rejected = append(receipt.Rejected, Rejection{Index: i, Message: err.Error()})
			sub.rejections = append(sub.rejections, newNotice(e.Key, now, true, err))
			continue
		}
		sub.events = append(sub.events, e)
	}
	if err := s.intake.submit(ctx, caller.Org.ID, sub); err != nil {
		return Receipt{}, err
	}
	// An organization that reports is one that may ask for a route while the database is down.
	_, _ = s.routing.Get(ctx, caller.Org.ID)
	receipt.Accepted = sub.accepted
	receipt.Duplicates = len(sub.events) - sub.accepted
	return receipt, nil
}

func newNotice(key Key, at time.Time, rejected bool, cause error) Notice {
	key = Key{Provider: domain.Truncate(key.Provider, pricing.MaxNameBytes), ID: domain.Truncate(key.ID, maxSandboxIDBytes)}
	return Notice{Key: key, At: at, Rejected: rejected, Message: cause.Error()}
}

// Notices returns the latest rejections and drops, newest first.
func (s *Service) Notices(ctx context.Context, caller account.Caller) ([]Notice, error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	return s.store.Notices(ctx, caller.Org.ID)
}

// commit records several submissions in one transaction.
func (s *Service) commit(ctx context.Context, orgID string, submissions []*submission) error {
	book := s.prices.CurrentBook(ctx)
	unsavedMoves := s.journal.unsavedMoves(orgID)
	return s.store.Update(ctx, orgID, func(ledger Ledger) error {
		p := posting{ledger: ledger, now: s.now(), prices: Prices{Book: book}}
		if err := p.load(ctx, submissions, unsavedMoves); err != nil {
			return err
		}
		for _, sub := range submissions {
			if err := p.post(ctx, sub); err != nil {
				return err
			}
		}
		return p.save(ctx)
	})
}
