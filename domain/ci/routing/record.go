package routing

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/repositories"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/groupcommit"
)

const maxEventNameBytes = 64

// commitLimits count events. A commit is kept short, because routing waits for the same lock.
var commitLimits = groupcommit.Limits{CommitWeight: 100, QueuedWeight: 20_000, CommitTimeout: time.Minute}

var errOverloaded = domain.Errorf(domain.CodeUnavailable, "Too many job reports are waiting to be stored. Deliver this one again shortly.")

// Record stores an event before it returns. It is idempotent and, with RecordPolled, the only way in for jobs.
// It reports false for an event that identifies no job or run, of which only the Delivery is kept. It refuses one from purged time.
//
// GitHub never sends a delivery again, so the event is stored even if ctx ends first.
// Record has no caller to check, so whoever calls it must already know that the event belongs to the organization.
func (s *Service) Record(ctx context.Context, orgID string, event Event) (recorded bool, err error) {
	_, recorded = event.runKey()
	sub := &submission{event: event}
	err = s.events.Submit(ctx, orgID, sub, 1)
	switch {
	case errors.Is(err, groupcommit.ErrOverloaded):
		return false, errOverloaded
	case err != nil:
		return false, err
	default:
		return recorded, sub.err
	}
}

// submission is an event that is waiting for its commit.
type submission struct {
	event Event
	err   error // set if the others of its commit were stored without it
}

// commit records several events in one transaction. If that fails for any reason but an outage, it records each alone, so
// that an event which cannot be stored does not take the others with it.
func (s *Service) commit(ctx context.Context, orgID string, submissions []*submission) error {
	err := s.recordAll(ctx, orgID, submissions)
	if err == nil || len(submissions) == 1 || domain.CodeOf(err) == domain.CodeUnavailable {
		return err
	}
	for _, sub := range submissions {
		if err := s.recordAll(ctx, orgID, []*submission{sub}); err != nil {
			sub.err = err
		}
	}
	return nil
}

func (s *Service) recordAll(ctx context.Context, orgID string, submissions []*submission) error {
	events := domain.Map(submissions, func(sub *submission) Event { return sub.event })
	err := s.updateWithCatalog(ctx, orgID, func(tx Tx, catalog *runners.Catalog) error {
		if err := s.touchWebhook(ctx, tx, events); err != nil {
			return err
		}
		kept, refusals, err := withoutPurged(ctx, tx, events)
		if err != nil {
			return err
		}
		for i, sub := range submissions {
			sub.err = refusals[i]
		}

		// An event may rename its repository, so the runs of those before it are saved first.
		for _, consecutive := range splitByRepository(kept) {
			if err := s.applyEvents(ctx, tx, catalog, consecutive); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && s.failureLog.Allow() {
		// GitHub may have hung up by now, and errors are not otherwise logged once the caller has left.
		slog.ErrorContext(ctx, "could not save CI job reports", "org", orgID, "events", len(events), "error", err)
	}
	return err
}

func (s *Service) updateWithCatalog(ctx context.Context, orgID string, change func(Tx, *runners.Catalog) error) error {
	book := s.prices.CurrentBook(ctx)
	return s.store.Update(ctx, orgID, func(tx Tx) error {
		overrides, err := tx.Overrides(ctx)
		if err != nil {
			return err
		}
		return change(tx, runners.NewCatalog(book, overrides))
	})
}

func (s *Service) touchWebhook(ctx context.Context, tx Tx, events []Event) error {
	var last *Delivery
	reportedJob := false
	for _, event := range events {
		if event.Delivery != nil {
			_, recorded := event.runKey()
			last = event.Delivery
			reportedJob = reportedJob || recorded && event.Job != nil
		}
	}
	if last == nil {
		return nil
	}
	return tx.TouchWebhook(ctx, domain.Truncate(last.EventName, maxEventNameBytes), s.now(), reportedJob)
}

// splitByRepository returns the events that are about a run, in stretches that name the same repository in the same way.
func splitByRepository(events []Event) (stretches [][]Event) {
	var previous Event
	for _, event := range events {
		if _, ok := event.runKey(); !ok {
			continue
		}
		if event.Repository != previous.Repository || event.RepositoryID != previous.RepositoryID || event.Host != previous.Host {
			stretches = append(stretches, nil)
		}
		stretches[len(stretches)-1] = append(stretches[len(stretches)-1], event)
		previous = event
	}
	return stretches
}

// applyEvents records the events of one repository. Those of the same run share one update.
func (s *Service) applyEvents(ctx context.Context, tx Tx, catalog *runners.Catalog, events []Event) (err error) {
	var repository string
	for _, event := range events {
		key, _ := event.runKey()
		if repository, err = repositories.Identify(ctx, tx, event.sighting(key.Repository), s.now()); err != nil {
			return err
		}
	}

	var updates []*runUpdate
	byRun := map[int64]*runUpdate{}
	for _, event := range events {
		update := byRun[event.RunID]
		if update == nil {
			key, _ := event.runKey()
			run, err := tx.Run(ctx, RunKey{Repository: repository, ID: key.ID})
			if err != nil {
				return err
			}
			update = newRunUpdate(tx, catalog, run)
			byRun[event.RunID] = update
			updates = append(updates, update)
		}

		if event.Job != nil {
			update.reports = append(update.reports, event.jobReport(catalog))
		} else {
			update.run = update.run.withRunEvent(*event.Run)
		}
	}

	for _, update := range updates {
		if update.before.Evidence == nil || update.run.WorkflowPath != update.before.WorkflowPath {
			if err := tx.TouchLevel(ctx, settings.Level{Repository: repository, WorkflowPath: update.run.WorkflowPath}); err != nil {
				return err
			}
		}
		if err := update.save(ctx); err != nil {
			return err
		}
	}
	return nil
}
