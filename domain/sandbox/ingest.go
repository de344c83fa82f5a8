package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/groupcommit"
	"autopilot/domain/pricing"
)

const (
	maxEventsInBatch = 1000
	// WarningsKept is how many rejections, and how many dropped fields, an organization can look back on.
	WarningsKept = 100
)

// commitLimits count events. A large commit stores more of them a second, but other writes wait for it.
func commitLimits(mustBeBrief func() bool) groupcommit.Limits {
	return groupcommit.Limits{CommitWeight: 1000, BriefWeight: 100, MustBeBrief: mustBeBrief, QueuedWeight: 30_000, CommitTimeout: 20 * time.Second}
}

var errOverloaded = domain.Errorf(domain.CodeUnavailable, "Events are arriving faster than they can be stored. Send this batch again shortly.")

var impossibleCPU = domain.FieldError{Field: "active_cpu_ms", Message: "was ignored: it is more than the run's vCPUs can use in its run time"}

// IngestTx is what a commit of events needs besides their sandboxes.
type IngestTx interface {
	HorizonTx
	Reroutes(ctx context.Context, decisionIDs []string) ([]Reroute, error)
	// AddFailure reports false for a duplicate.
	AddFailure(ctx context.Context, failure Failure) (bool, error)
	AddWarnings(ctx context.Context, warnings []IngestWarning) error
	// MeetReservations notes that the budgets need no longer keep room for these.
	MeetReservations(ids []string)
}

// Batch is a client's report.
type Batch struct {
	Events json.RawMessage `json:"events"`
}

// IngestResult says what became of a batch's events.
type IngestResult struct {
	Accepted   int
	Duplicates int
	Rejected   []Rejection
	Warnings   []FieldWarning
}

// Rejection is an event that was not recorded.
type Rejection struct {
	Index   int
	Message string
}

// FieldWarning is a field that was left out of an event that was recorded.
type FieldWarning struct {
	Index int
	domain.FieldError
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
	events     []*pendingEvent
	failures   []pendingFailure
	aborts     int
	rejections []IngestWarning
	// reservations are met even by an event that turns out to be a duplicate, as a start is that a feed reported first.
	reservations []string
	// drops are logged only if their event is accepted, so that a resend does not log them again.
	drops       map[*pendingEvent]IngestWarning
	newFailures int
	purged      []purgedEvent
	// isFromFeed means that the feed itself keeps a note of what is rejected.
	isFromFeed bool
}

type pendingFailure struct {
	Failure
	index int // in its batch
}

func (s *submission) accepted() int {
	count := s.newFailures + s.aborts
	for _, e := range s.events {
		if e.accepted {
			count++
		}
	}
	return count
}

// Ingest stores a client's batch, and returns only once it is on disk.
func (s *Service) Ingest(ctx context.Context, caller account.Caller, batch Batch) (IngestResult, error) {
	if err := caller.Require(account.ScopeSandboxRoute); err != nil {
		return IngestResult{}, err
	}
	sub, result, err := s.readBatch(ctx, batch)
	if err != nil {
		return IngestResult{}, err
	}
	valid := len(sub.events) + len(sub.failures) + sub.aborts
	if err := s.submit(ctx, caller.Org.ID, sub, valid+len(result.Rejected)); err != nil {
		return IngestResult{}, err
	}

	for _, e := range sub.events {
		if e.cpuRefused {
			result.Warnings = append(result.Warnings, FieldWarning{Index: e.index, FieldError: impossibleCPU})
		}
	}
	slices.SortStableFunc(result.Warnings, func(a, b FieldWarning) int { return a.Index - b.Index })
	result.Accepted = sub.accepted()
	result.Duplicates = valid - result.Accepted - len(sub.purged)
	result.rejectPurged(sub.purged)
	return result, nil
}

// readBatch waits for a turn. A commit answers many senders at once, and parsing all their next batches side by side would
// leave no core for routing.
func (s *Service) readBatch(ctx context.Context, batch Batch) (*submission, IngestResult, error) {
	if err := s.parsers.Acquire(ctx, 1); err != nil {
		return nil, IngestResult{}, err
	}
	defer s.parsers.Release(1)

	items, err := domain.DecodeList[json.RawMessage]("events", batch.Events, maxEventsInBatch)
	if err != nil {
		return nil, IngestResult{}, err
	}
	if items == nil {
		return nil, IngestResult{}, domain.Invalid("events", `is required, as in {"events":[…]}`)
	}
	sub, result := parseBatch(items, s.now())
	return sub, result, nil
}

func parseBatch(items []json.RawMessage, now time.Time) (*submission, IngestResult) {
	var result IngestResult
	sub := &submission{drops: map[*pendingEvent]IngestWarning{}}
	for i, item := range items {
		e, err := parseEvent(item, now)
		if err != nil {
			result.Rejected = append(result.Rejected, Rejection{Index: i, Message: err.Error()})
			sub.rejections = append(sub.rejections, newIngestWarning(e.Key, now, true, err))
			continue
		}
		for _, problem := range slices.Concat(e.dropped, e.unused) {
			result.Warnings = append(result.Warnings, FieldWarning{Index: i, FieldError: problem})
		}

		if e.ReservationID != "" {
			sub.reservations = append(sub.reservations, e.ReservationID)
		}
		switch {
		case e.failure.Class == aborted:
			sub.aborts++
		case e.Type == eventFailed:
			sub.failures = append(sub.failures, pendingFailure{Failure: e.failure, index: i})
		default:
			pending := &pendingEvent{Event: e.Event, index: i}
			sub.events = append(sub.events, pending)
			if dropped := e.dropped.Err(); dropped != nil {
				sub.drops[pending] = newIngestWarning(e.Key, now, false, dropped)
			}
		}
	}
	return sub, result
}

func newIngestWarning(key Key, at time.Time, rejected bool, cause error) IngestWarning {
	key = Key{Provider: domain.Truncate(key.Provider, pricing.MaxNameBytes), ID: domain.Truncate(key.ID, maxSandboxIDBytes)}
	return IngestWarning{Key: key, At: at, Rejected: rejected, Message: cause.Error()}
}

// IngestFeed stores the events of one delivery from a provider's feed, which the caller has authenticated.
// It returns only once they are on disk. If one of them is invalid it stores none, and the error has CodeInvalid.
// It has that code too if one is from purged time, and then the others are stored.
func (s *Service) IngestFeed(ctx context.Context, orgID string, events []Event) error {
	sub := &submission{isFromFeed: true}
	for _, e := range events {
		var problems domain.FieldErrors
		e.check(s.now(), &problems)
		if err := problems.Err(); err != nil {
			return err
		}
		e.Reporter = ByFeed
		e.At = storedTime(e.At)
		e.ExpiresAt = storedTime(e.ExpiresAt)
		if !e.ExpiresAt.IsZero() && e.ExpiresAt.Before(e.At) {
			e.ExpiresAt = e.At // the provider says that it was alive until now, and that its time is up
		}
		sub.events = append(sub.events, &pendingEvent{Event: e})
	}
	if err := s.submit(ctx, orgID, sub, len(events)); err != nil || len(sub.purged) == 0 {
		return err
	}
	return sub.purged[0].cause
}

func (s *Service) submit(ctx context.Context, orgID string, sub *submission, weight int) error {
	err := s.eventBatcher.Submit(ctx, orgID, sub, weight)
	if errors.Is(err, groupcommit.ErrOverloaded) {
		return errOverloaded
	}
	return err
}

// IngestWarnings returns the latest rejections and dropped fields, newest first.
func (s *Service) IngestWarnings(ctx context.Context, caller account.Caller) ([]IngestWarning, error) {
	if err := caller.RequireAdmin(); err != nil {
		return nil, err
	}
	return s.store.IngestWarnings(ctx, caller.Org.ID)
}

// commit records several submissions in one transaction.
func (s *Service) commit(ctx context.Context, orgID string, submissions []*submission) error {
	var events []*pendingEvent
	var reservations []string
	for _, sub := range submissions {
		events = append(events, sub.events...)
		reservations = append(reservations, sub.reservations...)
	}
	unsaved := slices.DeleteFunc(s.decisionWriter.unsavedReroutes(), func(r Reroute) bool { return r.OrgID != orgID })

	return s.updateWithPrices(ctx, orgID, func(tx Tx, prices Prices) error {
		events, err := withoutPurged(ctx, tx, events)
		if err != nil {
			return err
		}
		if err := resolveDecisions(ctx, tx, events, unsaved); err != nil {
			return err
		}
		applier := eventApplier{tx: tx, prices: prices}
		if err := applier.apply(ctx, events); err != nil {
			return err
		}
		tx.MeetReservations(reservations)
		return addFailuresAndWarnings(ctx, tx, submissions, s.now())
	})
}

// resolveDecisions notes on each event the reroute that its sandbox followed, if it did.
func resolveDecisions(ctx context.Context, tx IngestTx, events []*pendingEvent, unsaved []Reroute) error {
	byID := map[string]Reroute{}
	for _, e := range events {
		if e.DecisionID != "" {
			byID[e.DecisionID] = Reroute{}
		}
	}
	saved, err := tx.Reroutes(ctx, slices.Collect(maps.Keys(byID)))
	if err != nil {
		return err
	}
	for _, reroute := range slices.Concat(saved, unsaved) {
		byID[reroute.DecisionID] = reroute
	}

	for _, e := range events {
		if reroute := byID[e.DecisionID]; reroute.Chosen == e.Provider {
			e.Routed = reroute.RoutedAs
		}
	}
	return nil
}

func addFailuresAndWarnings(ctx context.Context, tx IngestTx, submissions []*submission, now time.Time) error {
	var warnings []IngestWarning
	for _, sub := range submissions {
		sub.newFailures, sub.purged = 0, nil // the transaction may be run again
		if err := sub.addFailures(ctx, tx); err != nil {
			return err
		}
		for _, e := range sub.events {
			if e.rejection != nil {
				sub.purged = append(sub.purged, purgedEvent{Key: e.Key, index: e.index, cause: e.rejection})
			}
		}
		warnings = append(warnings, sub.warnings(now)...)
	}
	return tx.AddWarnings(ctx, warnings)
}

func (s *submission) addFailures(ctx context.Context, tx IngestTx) error {
	horizon, err := tx.Horizon(ctx)
	if err != nil {
		return err
	}

	for _, failure := range s.failures {
		if horizon.Hides(failure.At) {
			s.purged = append(s.purged, purgedEvent{Key: Key{Provider: failure.Provider}, index: failure.index, cause: errPurged(horizon)})
			continue
		}
		isNew, err := tx.AddFailure(ctx, failure.Failure)
		if err != nil {
			return err
		}
		if isNew {
			s.newFailures++
		}
	}
	return nil
}

func (s *submission) warnings(now time.Time) []IngestWarning {
	warnings := slices.Clone(s.rejections)
	for _, e := range s.events {
		if drop, found := s.drops[e]; found && e.accepted {
			warnings = append(warnings, drop)
		}
		if e.cpuRefused {
			warnings = append(warnings, newIngestWarning(e.Key, now, false, domain.FieldErrors{impossibleCPU}.Err()))
		}
	}
	if !s.isFromFeed {
		for _, e := range s.purged {
			warnings = append(warnings, newIngestWarning(e.Key, now, true, e.cause))
		}
	}
	return warnings
}
