package routing

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/ci/internal/storage"
	"autopilot/domain/ci/jobname"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/settings"
)

const maxJobsToListUnfit = 20

// Route decides where a request's jobs run. The check against the limits and the count are one transaction.
func (s *Service) Route(ctx context.Context, caller account.Caller, request Request) (decision Decision, err error) {
	if err := caller.Require(account.ScopeCIRoute); err != nil {
		return decision, err
	}
	if request, err = request.confinedTo(caller); err != nil {
		return decision, err
	}

	s.routing.Add(1)
	defer s.routing.Add(-1)
	decision, err = s.route(ctx, caller.Org, request)
	if err != nil && domain.CodeOf(err) != domain.CodeInvalid && s.failureLog.Allow() {
		// The action gives up after a few seconds, and errors are not otherwise logged once the caller has left.
		slog.ErrorContext(ctx, "could not save a CI routing decision",
			"org", caller.Org.ID, "repository", request.Repository, "run_id", request.RunID, "error", err)
	}
	return decision, err
}

func (s *Service) route(ctx context.Context, org account.Organization, request Request) (decision Decision, err error) {
	if err := s.identifyRepository(ctx, org.ID, request); err != nil {
		return decision, err
	}
	placer, err := s.loadPlacer(ctx, org.ID, request)
	if err != nil {
		return decision, err
	}

	err = s.store.UpdateUrgently(ctx, org.ID, func(tx Tx) (err error) {
		// A delivery may have renamed the repository since the placer was loaded.
		if placer.request.Repository, err = repositories.Lookup(ctx, tx, placer.request.sighting()); err != nil {
			return err
		}
		request := placer.request
		run := Run{RunKey: request.RunKey()}
		if request.RunID != "" {
			if run, err = tx.Run(ctx, run.RunKey); err != nil {
				return err
			}
		}

		placer.rescued = run.RescuedAttempt > 0
		earlier, repeated := run.earlierDecision(request.fingerprint())
		if repeated && placer.mayRepeat(earlier) {
			decision = earlier
			return nil
		}

		used, err := loadAllowances(ctx, tx, request.Level, usageWindows(placer.resolved.Now, org.Zone))
		if err != nil {
			return err
		}
		decision = placer.Decide(used, rand.IntN)
		// Version 7 IDs rise, which orders decisions that are made in the same millisecond.
		decision.ID = uuid.Must(uuid.NewV7()).String()
		if err := tx.AddDecision(ctx, decision); err != nil {
			return err
		}

		update := newRunUpdate(tx, placer.resolved.Catalog, run)
		update.run.Decisions = append(slices.Clip(run.Decisions), decision)
		return update.save(ctx)
	})
	return decision, err
}

// identifyRepository follows a rename that no delivery has told of yet. It comes first, so that the repository's settings
// are found under its new name.
func (s *Service) identifyRepository(ctx context.Context, orgID string, request Request) error {
	if request.RepositoryID == 0 && request.Host == "" {
		return nil
	}
	// Nearly every request says nothing new, and so need not wait for the write lock twice.
	var known bool
	err := s.store.ViewUrgently(ctx, orgID, func(r Reader) (err error) {
		known, err = repositories.IsKnown(ctx, r, request.sighting(), s.now())
		return err
	})
	if err != nil || known {
		return err
	}
	return s.store.UpdateUrgently(ctx, orgID, func(tx Tx) error {
		_, err := repositories.Identify(ctx, tx, request.sighting(), s.now())
		return err
	})
}

func loadAllowances(ctx context.Context, r Reader, level settings.Level, windows UsageWindows) (used Allowances, err error) {
	if used.Usage, err = r.Usage(ctx, windows); err != nil {
		return used, err
	}
	used.Trials, err = r.Trials(ctx, level)
	return used, err
}

// earlierDecision returns the latest decision for the same request.
func (r Run) earlierDecision(fingerprint string) (earlier Decision, found bool) {
	for _, d := range r.Decisions {
		if d.Fingerprint == fingerprint {
			earlier = d
			found = true
		}
	}
	return earlier, found
}

// mayRepeat reports whether a repeated request gets its earlier decision again. It does unless routing has been halted
// since, or the rollout no longer takes in a run that was moved.
func (p *Placer) mayRepeat(earlier Decision) bool {
	if reason := p.haltReason(); reason != "" {
		return reason == earlier.Default.Reason
	}
	return p.holdReason() == "" || !earlier.movesAny()
}

// Preview decides as Route would, and stores and counts nothing.
func (s *Service) Preview(ctx context.Context, caller account.Caller, request Request) (Decision, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return Decision{}, err
	}

	// Listing every runner for each of hundreds of jobs would take megabytes.
	request.listUnfit = len(request.Jobs) <= maxJobsToListUnfit
	placer, err := s.loadPlacer(ctx, caller.Org.ID, request)
	if err != nil {
		return Decision{}, err
	}

	return storage.Read(ctx, s.store, caller, func(r Reader) (Decision, error) {
		used, err := loadAllowances(ctx, r, placer.request.Level, usageWindows(s.now(), caller.Org.Zone))
		if err != nil {
			return Decision{}, err
		}
		decision := placer.Decide(used, rand.IntN)
		decision.ID = uuid.NewString()
		return decision, nil
	})
}

// loadPlacer reads everything that a request depends on except its Allowances, so that the write lock is held only briefly.
func (s *Service) loadPlacer(ctx context.Context, orgID string, request Request) (*Placer, error) {
	book := s.prices.CurrentBook(ctx)
	now := s.now()
	var resolved settings.Resolved
	var observed Observations
	err := s.store.ViewUrgently(ctx, orgID, func(r Reader) (err error) {
		if request.Repository, err = repositories.Lookup(ctx, r, request.sighting()); err != nil {
			return err
		}
		config, err := r.Config(ctx, request.Level)
		if err != nil {
			return err
		}
		// The request knows its host even if no delivery has come from there.
		config.EnterpriseServer = config.EnterpriseServer || repositories.IsEnterpriseServer(request.Host)
		resolved = settings.Resolve(book, config, request.Level, now)

		observed, err = observe(ctx, r, request, now)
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

// observe returns all of a request's Observations but the Waits, which are cached.
func observe(ctx context.Context, r Reader, request Request, now time.Time) (observed Observations, err error) {
	waiting, err := r.WaitingJobs(ctx, WaitingWindow(now))
	if err != nil {
		return observed, err
	}
	observed.Stalls = stalledUntil(stalls(waiting, now), request.Repository)

	if observed.Jobs, err = r.JobSettings(ctx, request.Level); err != nil {
		return observed, err
	}
	resolver := keyResolver{assignments: observed.Jobs.Assignments, routeJob: request.RouteJob}
	if request.RunID != "" && request.RunnerName != "" {
		// The routing job started before it asked, so GitHub has usually reported it by now.
		name, err := r.RunningJobName(ctx, request.RunKey(), request.RunnerName)
		if err != nil {
			return observed, err
		}
		resolver.caller = jobname.Parse(name).Caller()
	}

	// A routing job that has a caller is in a reusable workflow, so its keys are not those of the run's file.
	if resolver.caller == "" {
		if observed.FileNames, err = namesFromFile(ctx, r, request); err != nil {
			return observed, err
		}
	}
	for _, job := range request.Jobs {
		resolver.keys = append(resolver.keys, jobname.Key{Name: job.Name, DisplayName: observed.displayName(job)})
	}

	histories, err := r.Histories(ctx, request.Repository, Workflow{Path: request.WorkflowPath, Name: request.Workflow})
	observed.JobStats = resolver.stats(histories)
	return observed, err
}
