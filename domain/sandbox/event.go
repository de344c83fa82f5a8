package sandbox

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const (
	maxSandboxIDBytes = 256
	maxClockLead      = time.Hour
	// MaxActiveCPU is far more CPU time than a run can use, and small enough to bill without an overflow.
	MaxActiveCPU = 1e12 * time.Millisecond
)

var earliestEvent = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

// EventType is what happened to a sandbox.
type EventType string

// The types of event. Only an admin makes the last three.
const (
	EventStarted  EventType = "started"
	EventResumed  EventType = "resumed"
	EventExtended EventType = "extended"
	EventPaused   EventType = "paused"
	EventStopped  EventType = "stopped"
	EventVoided   EventType = "voided"
	EventRestored EventType = "restored"
	// EventReopened withdraws the admin's stop that has the same time.
	EventReopened EventType = "reopened"
)

// Opens reports whether the event opens a run.
func (t EventType) Opens() bool { return t == EventStarted || t == EventResumed }

// Closes reports whether the event closes a run.
func (t EventType) Closes() bool { return t == EventStopped || t == EventPaused }

// Reporter is who an event came from.
type Reporter string

// The reporters of events.
const (
	ByAdmin  Reporter = "admin"
	ByFeed   Reporter = "feed"
	ByClient Reporter = "client"
	// ByUpgrade marks a client's event that was rebuilt from a row of release 0.1, which did not keep events.
	ByUpgrade Reporter = "upgrade"
)

func (r Reporter) isClient() bool { return r == ByClient || r == ByUpgrade }

// Event is one report about a sandbox. Runs are derived from events, which are kept for as long as their sandbox is.
// Everything after At is optional.
type Event struct {
	Key
	Type     EventType
	Reporter Reporter
	At       time.Time

	RequestedAt time.Time
	ExpiresAt   time.Time
	Size        Size
	// SizeUnreadable means that a size was sent but not understood. The run is then unpriced, and not priced at a default size.
	SizeUnreadable bool
	GPU            *pricing.GPU
	ActiveCPU      *time.Duration
	Tags           Tags
	// SessionID tells the run that a feed's event opens or closes from the sandbox's other runs.
	SessionID string

	// ReservationID is the room in the budgets that the sandbox was admitted with.
	ReservationID string

	DecisionID string
	// Routed is what the decision meant, looked up when the event arrived. It is zero unless the sandbox followed a reroute.
	Routed RoutedAs
}

// RoutedAs is the provider that a sandbox was routed from, and the machine that it was routed for.
type RoutedAs struct {
	Baseline string
	Shape    pricing.Shape
	GPU      pricing.GPU
}

// check adds to problems whatever keeps the event from being recorded.
func (e Event) check(now time.Time, problems *domain.FieldErrors) {
	checkProvider(e.Provider, problems)
	checkSandboxID(e.ID, problems)
	checkEventTime(e.At, now, problems)
}

func checkProvider(name string, problems *domain.FieldErrors) {
	if !domain.IsName(name, pricing.MaxNameBytes) {
		problems.Add("provider", "must be a name of 1 to %d bytes", pricing.MaxNameBytes)
	}
}

func checkSandboxID(id string, problems *domain.FieldErrors) {
	if strings.TrimSpace(id) == "" || len(id) > maxSandboxIDBytes || !domain.IsValidText(id) {
		problems.Add("sandbox_id", "must be a string of 1 to %d bytes, with no NUL", maxSandboxIDBytes)
	}
}

func checkEventTime(at, now time.Time, problems *domain.FieldErrors) {
	switch {
	case at.After(now.Add(maxClockLead)):
		problems.Add("at", "is more than an hour ahead of this server's clock (%s); check the sender's clock", now.UTC().Format(time.RFC3339))
	case at.Before(earliestEvent):
		problems.Add("at", "is before 2020; check the sender's clock")
	}
}

// storedTime keeps milliseconds, as the store does, so that an event equals itself once read back.
func storedTime(t time.Time) time.Time {
	return t.UTC().Truncate(time.Millisecond)
}

// identity is equal for an event and its resend.
type identity struct {
	at        int64
	eventType EventType
	reporter  Reporter
	contents  string
}

func (e Event) identity() identity {
	id := identity{at: e.At.UnixMilli(), eventType: e.Type, reporter: e.Reporter}
	if e.Reporter != ByUpgrade { // a rebuilt event lacks some of what the client sent
		id.contents = e.contents()
	}
	return id
}

// compareEvents orders a sandbox's events by time. It breaks ties by content, so that
// where two events of one instant disagree, the same one wins whichever arrived first.
func compareEvents(a, b *Event) int {
	if order := a.At.Compare(b.At); order != 0 {
		return order
	}
	// Types are in reverse order of name, which puts started before resumed, and stopped before paused.
	if order := cmp.Or(cmp.Compare(a.Reporter, b.Reporter), cmp.Compare(b.Type, a.Type)); order != 0 {
		return order
	}
	return cmp.Compare(a.contents(), b.contents())
}

// contents spells out the optional fields that the reporter sent.
func (e Event) contents() string {
	return fmt.Sprintf("%d %d %q %v %t %t %q %t %d %q %q %q %q",
		e.RequestedAt.UnixMilli(), e.ExpiresAt.UnixMilli(), e.Size.Class, e.Size.Shape, e.SizeUnreadable,
		e.GPU != nil, domain.OrZero(e.GPU), e.ActiveCPU != nil, domain.OrZero(e.ActiveCPU), e.Tags, e.DecisionID, e.SessionID, e.ReservationID)
}

// FailureClass is why a create failed.
type FailureClass string

// aborted marks a create that the app itself abandoned. It only gives a reservation back, and is never stored as a Failure.
const aborted FailureClass = "aborted"

// FailureClasses lists every class that counts against a provider. The last is for failures that name none.
var FailureClasses = []FailureClass{"quota", "capacity", "auth", "timeout", "other"}

// Failure is a create that failed. It belongs to no sandbox.
type Failure struct {
	Provider   string
	At         time.Time
	DecisionID string
	Class      FailureClass
	Detail     string
}
