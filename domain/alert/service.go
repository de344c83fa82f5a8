package alert

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/task"
)

const (
	// ExpireTask is the periodic task that Service.DeleteExpired handles.
	ExpireTask task.Kind = "alert.delete_expired"
	// Retention is for how long an alert is kept after it has closed, and a message after it was made.
	Retention = 90 * 24 * time.Hour
)

// Store keeps alerts, destinations and messages.
type Store interface {
	// Ends returns the Until of each alert that exists, by id.
	Ends(ctx context.Context, orgID string, ids []string) (map[string]time.Time, error)
	// Extend moves each alert's Until to the given time, if that is later.
	Extend(ctx context.Context, orgID string, ends map[string]time.Time) error
	Open(ctx context.Context, orgID string, now time.Time) ([]Alert, error)
	Alerts(ctx context.Context, orgID string, query Query, now time.Time) ([]Entry, error)
	// Messages leaves out their Content.
	Messages(ctx context.Context, orgID string, query MessageQuery) ([]Message, error)
	Destinations(ctx context.Context, orgID string) ([]Destination, error)
	// DeleteBefore deletes some of what has been over since before cutoff, and reports whether there may be more.
	DeleteBefore(ctx context.Context, cutoff time.Time) (more bool, err error)
	// Update runs change in a transaction, alone among the organization's on any server. change may be run again from its start.
	Update(ctx context.Context, orgID string, change func(Tx) error) error
}

// Tx is one organization's alerts, inside an Update.
type Tx interface {
	// AddAlerts stores the alerts that do not exist yet, and returns those.
	AddAlerts(ctx context.Context, alerts []Alert) ([]Alert, error)
	// Enqueue makes alerts wait for a destination, and queues its DeliverTask.
	Enqueue(ctx context.Context, destinationID string, alerts []Alert) error
	// Waiting returns a destination's alerts that are in no message yet, oldest first.
	Waiting(ctx context.Context, destinationID string) ([]Alert, error)

	Destinations(ctx context.Context) ([]Destination, error)
	SaveDestination(ctx context.Context, d Destination) error
	// DeleteDestination also cancels what has not been delivered to it.
	DeleteDestination(ctx context.Context, id string) error
	// Pause moves a destination's PausedUntil, if until is later.
	Pause(ctx context.Context, destinationID string, until time.Time) error
	// RetryNow makes a destination's pending messages due.
	RetryNow(ctx context.Context, destinationID string, now time.Time) error

	AddMessage(ctx context.Context, m Message, alerts []Alert) error
	// UpdateMessage stores how a message stands, unless it is no longer pending.
	UpdateMessage(ctx context.Context, m Message) error
	CountMessages(ctx context.Context, destinationID string, since time.Time) (int, error)
	// NextMessage returns nil if none is pending. Of those that are due, first retries come first and then first attempts,
	// so that a backlog holds up neither. If none is due, it returns the one that will be soonest.
	NextMessage(ctx context.Context, destinationID string, now time.Time) (*Message, error)

	Audit(ctx context.Context, changes []audit.Change) error
}

// Service holds the use cases of alerts.
type Service struct {
	store     Store
	now       domain.Clock
	sender    Sender
	publicURL string
}

// NewService returns a Service. It can raise and list alerts at once, and send them after SendWith.
func NewService(store Store, now domain.Clock) *Service {
	return &Service{store: store, now: now}
}

// SendWith says how messages leave, and where their links lead. publicURL may be empty. Call it before serving.
func (s *Service) SendWith(sender Sender, publicURL string) {
	s.sender = sender
	s.publicURL = publicURL
}

// DeleteExpired deletes what is past its Retention.
func (s *Service) DeleteExpired(ctx context.Context) error {
	more, err := s.store.DeleteBefore(ctx, s.now().Add(-Retention))
	if more && err == nil {
		return task.ErrUnfinished
	}
	return err
}
