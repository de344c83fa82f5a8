package alert

import (
	"context"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/background"
	"autopilot/domain/task"
)

const (
	// DeliverTask is the task that Service.Deliver handles. Its key is a destination's id, so the queue's lease gives each
	// destination one sender, and a slow one holds up no other.
	DeliverTask task.Kind = "alert.deliver"
	// DeliverConcurrency is how many destinations a server sends to at once.
	DeliverConcurrency = 256

	// recordTimeout bounds the write of an outcome, which is made even while the server is stopping.
	recordTimeout = 5 * time.Second
	// testTurns is how many times a test waits for a gap between a destination's messages.
	testTurns = 4
)

// Sender makes one attempt at a message, within a timeout of its own.
type Sender interface {
	Send(ctx context.Context, to Destination, messageID string, content Content) Outcome
}

// turn is what a destination may be sent now. Without a message, it says how long to wait, or zero if nothing is pending.
type turn struct {
	destination Destination
	message     *Message
	wait        time.Duration
}

// Deliver makes one attempt at a destination's next message.
func (s *Service) Deliver(ctx context.Context, t task.Task) error {
	var next turn
	err := s.store.Update(ctx, t.OrgID, func(tx Tx) (err error) {
		next, err = s.takeTurn(ctx, tx, t.OrgID, t.Key)
		return err
	})
	switch {
	case err != nil:
		return err
	case next.wait > 0:
		return task.RunAfter(next.wait)
	case next.message == nil:
		return nil
	}

	outcome := s.sender.Send(ctx, next.destination, next.message.ID, next.message.Content)
	if outcome.HTTPStatus == 0 && ctx.Err() != nil {
		return ctx.Err() // The server is stopping or has lost the lease, which is no fault of the receiver.
	}
	if err := s.record(ctx, t.OrgID, next, outcome); err != nil {
		return err
	}
	return task.ErrUnfinished
}

func (s *Service) takeTurn(ctx context.Context, tx Tx, orgID, destinationID string) (turn, error) {
	all, err := tx.Destinations(ctx)
	i := slices.IndexFunc(all, func(d Destination) bool { return d.ID == destinationID })
	if i < 0 {
		return turn{}, err
	}
	d := all[i]
	now := s.now()
	if d.PausedUntil.After(now) {
		return turn{wait: d.PausedUntil.Sub(now)}, nil
	}

	if err := s.composerFor(orgID, d, now).addMessages(ctx, tx); err != nil {
		return turn{}, err
	}
	m, err := tx.NextMessage(ctx, d.ID, now)
	switch {
	case m == nil:
		return turn{}, err
	case m.NextAttemptAt.After(now):
		return turn{wait: m.NextAttemptAt.Sub(now)}, nil
	}

	m.begin(now)
	if err := tx.UpdateMessage(ctx, *m); err != nil {
		return turn{}, err
	}
	return turn{destination: d, message: m}, pause(ctx, tx, d, now, 0)
}

// addMessages puts the destination's waiting alerts in messages.
func (c composer) addMessages(ctx context.Context, tx Tx) error {
	waiting, err := tx.Waiting(ctx, c.destination.ID)
	if len(waiting) == 0 {
		return err
	}
	recent, err := tx.CountMessages(ctx, c.destination.ID, c.now.Add(-busyPeriod))
	if err != nil {
		return err
	}
	for position, alerts := range c.split(waiting, isStorm(len(waiting), recent)) {
		m := c.message(alerts)
		m.Position = position
		if err := tx.AddMessage(ctx, m, alerts); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) record(ctx context.Context, orgID string, sent turn, outcome Outcome) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	now := s.now()
	outcome.RetryAfter = min(outcome.RetryAfter, longestRetry)
	sent.message.finish(outcome, now)

	return s.store.Update(ctx, orgID, func(tx Tx) error {
		// A failure at a URL that has been corrected meanwhile says nothing of the new one, which is due at once.
		current, err := tx.Destinations(ctx)
		wasCorrected := slices.ContainsFunc(current, func(d Destination) bool { return d.ID == sent.destination.ID && d.URL != sent.destination.URL })
		if err != nil || wasCorrected && sent.message.Type != Test && sent.message.State != Delivered {
			return err
		}

		if err := pause(ctx, tx, sent.destination, now, outcome.RetryAfter); err != nil {
			return err
		}
		// A test is stored only once it is over, so that no task takes it for one to retry.
		if sent.message.Type == Test {
			return tx.AddMessage(ctx, *sent.message, nil)
		}
		return tx.UpdateMessage(ctx, *sent.message)
	})
}

// pause keeps every message from a destination for its gap, or for as long as it has asked.
func pause(ctx context.Context, tx Tx, d Destination, now time.Time, asked time.Duration) error {
	length := max(d.gap(), asked)
	if length <= 0 {
		return nil
	}
	return tx.Pause(ctx, d.ID, now.Add(length))
}

// SendTest makes one attempt at a test message, and returns how it went.
func (s *Service) SendTest(ctx context.Context, caller account.Caller, name string) (Message, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Message{}, err
	}
	for range testTurns {
		next, err := s.takeTestTurn(ctx, caller.Org, name)
		if err != nil {
			return Message{}, err
		}
		if next.message != nil {
			outcome := s.sender.Send(ctx, next.destination, next.message.ID, next.message.Content)
			err := s.record(ctx, caller.Org.ID, next, outcome)
			return *next.message, err
		}
		if next.wait > 2*next.destination.gap() {
			return Message{}, domain.Errorf(domain.CodeRateLimited,
				"The receiver has asked for a pause, so no test was sent. Try again in %s.", max(next.wait.Round(time.Second), time.Second))
		}
		background.Sleep(ctx, next.wait)
	}
	return Message{}, domain.Errorf(domain.CodeRateLimited, "Alerts are being sent to this destination, so no test was. Try again shortly.")
}

func (s *Service) takeTestTurn(ctx context.Context, org account.Organization, name string) (next turn, err error) {
	err = s.store.Update(ctx, org.ID, func(tx Tx) error {
		d, err := requireNamed(ctx, tx, name)
		if err != nil {
			return err
		}
		now := s.now()
		if d.PausedUntil.After(now) {
			next = turn{destination: d, wait: d.PausedUntil.Sub(now)}
			return nil
		}
		m := s.composerFor(org.ID, d, now).test(org.Name)
		m.begin(now)
		next = turn{destination: d, message: &m}
		return pause(ctx, tx, d, now, 0)
	})
	return next, err
}
