package ci

import (
	"context"
	"math/rand/v2"

	"github.com/google/uuid"

	"autopilot/domain/account"
)

// Route decides where a request's jobs run. The check against the limits and the count are one transaction.
func (s *Service) Route(ctx context.Context, caller account.Caller, request Request) (decision Decision, err error) {
	if err := caller.Require(account.ScopeCIRoute); err != nil {
		return decision, err
	}
	placer, err := s.placer(ctx, caller.Org.ID, request)
	if err != nil {
		return decision, err
	}
	err = s.store.Update(ctx, caller.Org.ID, func(l Ledger) (err error) {
		run := Run{RunKey: request.runKey()}
		if request.RunID != "" {
			if run, err = l.Run(ctx, run.RunKey); err != nil {
				return err
			}
		}
		if earlier, repeated := run.answered(request.fingerprint(), placer.halted()); repeated {
			decision = earlier
			return nil
		}
		usage, err := l.Usage(ctx, usageWindows(placer.setup.now, caller.Org.Zone))
		if err != nil {
			return err
		}
		decision = placer.Decide(usage, rand.IntN)
		decision.ID = uuid.Must(uuid.NewV7()).String() // rising, which orders the decisions of one millisecond
		if err := l.AddDecision(ctx, decision); err != nil {
			return err
		}
		stored := run.Jobs
		run.Decisions = append(run.Decisions, decision)
		return record(ctx, l, placer.setup.Catalog, run, stored)
	})
	return decision, err
}

// answered returns the decision that a repeated request gets again, unless routing has been halted since.
func (r Run) answered(fingerprint string, halted Reason) (earlier Decision, found bool) {
	for _, d := range r.Decisions {
		if d.Fingerprint == fingerprint {
			earlier = d
			found = true
		}
	}
	return earlier, found && (halted == "" || halted == earlier.Default.Reason)
}

// Preview decides as Route would, and stores and counts nothing.
func (s *Service) Preview(ctx context.Context, caller account.Caller, request Request) (Decision, error) {
	usage, err := view(ctx, s, caller, func(r Reader) (map[string]Usage, error) {
		return r.Usage(ctx, usageWindows(s.clock(), caller.Org.Zone))
	})
	if err != nil {
		return Decision{}, err
	}
	// Every runner for each of hundreds of jobs would be megabytes.
	request.explainMisfits = len(request.Jobs) <= 20
	placer, err := s.placer(ctx, caller.Org.ID, request)
	if err != nil {
		return Decision{}, err
	}
	decision := placer.Decide(usage, rand.IntN)
	decision.ID = uuid.NewString()
	return decision, nil
}

// placer reads all that a request depends on but usage, before the write lock is taken.
func (s *Service) placer(ctx context.Context, orgID string, request Request) (*Placer, error) {
	book := s.prices.CurrentBook(ctx)
	now := s.clock()
	var setup Setup
	var evidence Evidence
	err := s.store.View(ctx, orgID, func(r Reader) error {
		config, err := r.Config(ctx, request.Level)
		if err != nil {
			return err
		}
		waiting, err := r.WaitingSince(ctx, waitingWindow(now))
		if err != nil {
			return err
		}
		setup = NewSetup(book, config, request.Level, now)
		evidence.Stalls = setup.stalls(waiting)
		evidence.Experience, err = recall(ctx, r, request)
		return err
	})
	if err != nil {
		return nil, err
	}
	if evidence.Waits, err = s.waits(ctx, orgID, setup); err != nil {
		return nil, err
	}
	return NewPlacer(request, setup, evidence)
}
