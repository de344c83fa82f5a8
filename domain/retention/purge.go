package retention

import (
	"context"
	"time"

	"autopilot/domain/background"
	"autopilot/domain/spend"
	"autopilot/domain/task"
)

const (
	// ScheduleTask is the periodic task that Schedule handles.
	ScheduleTask task.Kind = "retention.schedule"
	// PurgeTask purges one organization's product, which is its key.
	PurgeTask task.Kind = "retention.purge"
	// PurgeConcurrency is one, so that many organizations' purges together slow events no more than one does.
	PurgeConcurrency = 1

	// turn is how long a purge runs before it lets another have the slot.
	turn = 2 * time.Second
)

// Schedule enqueues every organization's purges.
func (s *Service) Schedule(ctx context.Context) error {
	return s.Store.EnqueuePurges(ctx)
}

// Purge is the handler of PurgeTask. A purge that has begun is finished even if retention has been turned off since.
func (s *Service) Purge(ctx context.Context, t task.Task) error {
	key := Key{OrgID: t.OrgID, Product: spend.Product(t.Key)}
	purge, err := s.Store.Purge(ctx, key)
	switch {
	case err != nil:
		return err
	case purge.Running:
		return s.takeTurn(ctx, key)
	default:
		return s.begin(ctx, key)
	}
}

// begin moves the horizon as far as it can go, if that is any further.
func (s *Service) begin(ctx context.Context, key Key) error {
	policy, err := s.Store.Policy(ctx, key.OrgID)
	if err != nil || policy.Days == 0 {
		return err
	}
	plan, err := s.plan(ctx, key, policy)
	if err != nil {
		return err
	}

	plan.Survey.Days = policy.Days // the plan rests on these, whatever was stored by the time of the survey
	held, err := s.Store.Begin(ctx, key, plan)
	switch {
	case err != nil:
		return err
	case !held:
		return task.RunAfter(turn)
	case plan.Moves:
		return task.ErrUnfinished
	default:
		return nil
	}
}

// takeTurn rests after each step for as long as it took, which leaves the database to events for half of the time.
func (s *Service) takeTurn(ctx context.Context, key Key) error {
	for start := time.Now(); time.Since(start) < turn; {
		stepStart := time.Now()
		more, err := s.Store.Step(ctx, key, s.Now())
		if err != nil {
			return err
		}
		if !more || !background.Sleep(ctx, time.Since(stepStart)) {
			break
		}
	}
	return task.ErrUnfinished
}
