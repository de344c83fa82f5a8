package routing

import (
	"context"
	"log/slog"
	"math/rand/v2"

	"github.com/google/uuid"

	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/settings"
)

const maxJobsToListUnfit = 20

// Route decides where a request's jobs run. The check against the limits and the count are one transaction.
func (s *Service) Route(ctx context.Context, caller account.Caller, request Request) (decision Decision, err error) {
	if err := caller.Require(account.ScopeCIRoute); err != nil {
		return decision, err
	}
	placer, err := s.loadPlacer(ctx, caller.Org.ID, request)
	if err != nil {
		return decision, err
	}

	err = s.store.Update(ctx, caller.Org.ID, func(tx Tx) (err error) {
		run := Run{RunKey: request.RunKey()}
		if request.RunID != "" {
			if run, err = tx.Run(ctx, run.RunKey); err != nil {
				return err
			}
		}

		earlier, repeated := run.earlierDecision(request.fingerprint(), placer.haltReason())
		if repeated {
			decision = earlier
			return nil
		}

		usage, err := tx.Usage(ctx, usageWindows(placer.resolved.Now, caller.Org.Zone))
		if err != nil {
			return err
		}
		decision = placer.Decide(usage, rand.IntN)
		// Version 7 IDs rise, which orders decisions that are made in the same millisecond.
		decision.ID = uuid.Must(uuid.NewV7()).String()
		if err := tx.AddDecision(ctx, decision); err != nil {
			return err
		}

		stored := run.Jobs
		run.Decisions = append(run.Decisions, decision)
		return updateRun(ctx, tx, placer.resolved.Catalog, run, stored)
	})
	if err != nil && s.failureLog.Allow() {
		// The action gives up after a few seconds, and errors are not otherwise logged once the caller has left.
		slog.ErrorContext(ctx, "could not save a CI routing decision",
			"org", caller.Org.ID, "repository", request.Repository, "run_id", request.RunID, "error", err)
	}
	return decision, err
}

// earlierDecision returns the decision that a repeated request gets again, unless routing has been halted since.
func (r Run) earlierDecision(fingerprint string, haltReason Reason) (earlier Decision, found bool) {
	for _, d := range r.Decisions {
		if d.Fingerprint == fingerprint {
			earlier = d
			found = true
		}
	}
	return earlier, found && (haltReason == "" || haltReason == earlier.Default.Reason)
}

// Preview decides as Route would, and stores and counts nothing.
func (s *Service) Preview(ctx context.Context, caller account.Caller, request Request) (Decision, error) {
	usage, err := storage.Read(ctx, s.store, caller, func(r Reader) (map[string]Usage, error) {
		return r.Usage(ctx, usageWindows(s.now(), caller.Org.Zone))
	})
	if err != nil {
		return Decision{}, err
	}

	// Listing every runner for each of hundreds of jobs would take megabytes.
	request.listUnfit = len(request.Jobs) <= maxJobsToListUnfit
	placer, err := s.loadPlacer(ctx, caller.Org.ID, request)
	if err != nil {
		return Decision{}, err
	}
	decision := placer.Decide(usage, rand.IntN)
	decision.ID = uuid.NewString()
	return decision, nil
}

// loadPlacer reads everything that a request depends on except usage, so that the write lock is held only briefly.
func (s *Service) loadPlacer(ctx context.Context, orgID string, request Request) (*Placer, error) {
	book := s.prices.CurrentBook(ctx)
	now := s.now()
	var resolved settings.Resolved
	var observed Observations
	err := s.store.View(ctx, orgID, func(r Reader) error {
		config, err := r.Config(ctx, request.Level)
		if err != nil {
			return err
		}
		waiting, err := r.WaitingSince(ctx, waitingWindow(now))
		if err != nil {
			return err
		}
		resolved = settings.Resolve(book, config, request.Level, now)
		observed.Stalls = stalledUntil(resolved, waiting)
		observed.JobStats, err = loadJobStats(ctx, r, request)
		return err
	})
	if err != nil {
		return nil, err
	}
	if observed.Waits, err = s.waits(ctx, orgID, resolved); err != nil {
		return nil, err
	}
	return NewPlacer(request, resolved, observed)
}
