package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/groupcommit"
	"autopilot/domain/pricing"
)

const (
	maxEventsInBatch = 1000
	// WarningsKept is how many rejections, and how many drops, an organization can look back on.
	WarningsKept = 100
)

// commitLimits count events. A commit is kept short because the organization's other writes wait for it.
var commitLimits = groupcommit.Limits{CommitWeight: 1000, QueuedWeight: 30_000, CommitTimeout: 20 * time.Second}

var errOverloaded = domain.Errorf(domain.CodeUnavailable, "Events are arriving faster than they can be stored. Send this batch again shortly.")

// EventTx reads and writes the records that events change.
type EventTx interface {
	Rates(ctx context.Context) ([]Rate, error)
	// Sandboxes returns those of keys that have started.
	Sandboxes(ctx context.Context, keys []Key) (map[Key]Sandbox, error)
	// SaveSandboxes adds new sandboxes and replaces known ones, which this Tx must have returned.
	SaveSandboxes(ctx context.Context, sandboxes []Sandbox) error
	// EarlyStops returns the stops, among keys, that wait for their start.
	EarlyStops(ctx context.Context, keys []Key) (map[Key]time.Time, error)
	SaveEarlyStops(ctx context.Context, added map[Key]time.Time, removed []Key) error
	Reroutes(ctx context.Context, decisionIDs []string) ([]Reroute, error)
	// AddFailure reports false for a duplicate.
	AddFailure(ctx context.Context, failure Failure) (bool, error)
	AddWarnings(ctx context.Context, warnings []IngestWarning) error
}

// Batch is a client's report.
type Batch struct {
	Events json.RawMessage `json:"events"`
}

// IngestResult says what became of a batch's events.
type IngestResult struct {
	Accepted   int         `json:"accepted"`
	Duplicates int         `json:"duplicates"`
	Rejected   []Rejection `json:"rejected"`
}

// Rejection is an event that was not recorded.
type Rejection struct {
	Index   int    `json:"index"`
	Message string `json:"message"`
}

// IngestWarning tells admins of an event that was rejected, or else of a field that was dropped from one.
type IngestWarning struct {
	Key
	At       time.Time
	Rejected bool
	Message  string
}

// submission is a batch on its way to the disk.
type submission struct {
	events     []event
	rejections []IngestWarning
	accepted   int
}

// Ingest stores a batch, and returns only once it is on disk.
func (s *Service) Ingest(ctx context.Context, caller account.Caller, batch Batch) (IngestResult, error) {
	if err := caller.Require(account.ScopeSandboxRoute); err != nil {
		return IngestResult{}, err
	}
	items, err := domain.DecodeList[json.RawMessage]("events", batch.Events, maxEventsInBatch)
	if err != nil {
		return IngestResult{}, err
	}
	if items == nil {
		return IngestResult{}, domain.Invalid("events", `is required, as in {"events":[…]}`)
	}

	now := s.now()
	result := IngestResult{Rejected: []Rejection{}}
	sub := &submission{events: make([]event, 0, len(items))}
	for i, item := range items {
		e, err := parseEvent(item, now)
		if err != nil {
			result.Rejected = append(result.Rejected, Rejection{Index: i, Message: err.Error()})
			sub.rejections = append(sub.rejections, newIngestWarning(e.Key, now, true, err))
			continue
		}
		sub.events = append(sub.events, e)
	}
	err = s.eventBatcher.Submit(ctx, caller.Org.ID, sub, len(items))
	if errors.Is(err, groupcommit.ErrOverloaded) {
		return IngestResult{}, errOverloaded
	}
	if err != nil {
		return IngestResult{}, err
	}
	// Warm the routing cache, so that an organization that sends events can still get a route during an outage.
	_, _ = s.routing.Get(ctx, caller.Org.ID)
	result.Accepted = sub.accepted
	result.Duplicates = len(sub.events) - sub.accepted
	return result, nil
}

func newIngestWarning(key Key, at time.Time, rejected bool, cause error) IngestWarning {
	key = Key{Provider: domain.Truncate(key.Provider, pricing.MaxNameBytes), ID: domain.Truncate(key.ID, maxSandboxIDBytes)}
	return IngestWarning{Key: key, At: at, Rejected: rejected, Message: cause.Error()}
}

// IngestWarnings returns the latest rejections and drops, newest first.
func (s *Service) IngestWarnings(ctx context.Context, caller account.Caller) ([]IngestWarning, error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	return s.store.IngestWarnings(ctx, caller.Org.ID)
}

// commit records several submissions in one transaction.
func (s *Service) commit(ctx context.Context, orgID string, submissions []*submission) error {
	book := s.prices.CurrentBook(ctx)
	unsavedReroutes := slices.DeleteFunc(s.decisionWriter.unsavedReroutes(), func(r Reroute) bool { return r.OrgID != orgID })
	return s.store.Update(ctx, orgID, func(tx Tx) error {
		p := eventApplier{tx: tx, now: s.now(), prices: Prices{Book: book}}
		if err := p.load(ctx, submissions, unsavedReroutes); err != nil {
			return err
		}
		for _, sub := range submissions {
			if err := p.apply(ctx, sub); err != nil {
				return err
			}
		}
		return p.save(ctx)
	})
}
