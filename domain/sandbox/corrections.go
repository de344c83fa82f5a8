package sandbox

import (
	"context"
	"sort"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
)

// Corrections are stored as events of the admin's, so they outlast a resend of the sandbox's own.

// EndRunInput names a run that has no stop, and says when it really ended.
type EndRunInput struct {
	Provider  string `json:"provider"`
	SandboxID string `json:"sandbox_id"`
	// At is read in the organization's zone unless it has an offset.
	At string `json:"at"`
	// Run is the run's number. If it is zero, At tells which run is meant.
	Run int `json:"run"`
}

// correction is what the audit log shows of a corrected sandbox.
type correction struct {
	EndedAt time.Time `json:"ended_at,omitzero"`
	Voided  *bool     `json:"voided,omitempty"`
}

// EndRun ends a forgotten run at a chosen time, and costs it in full up to then.
func (s *Service) EndRun(ctx context.Context, caller account.Caller, input EndRunInput) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	at, _, err := domain.ParseTimeIn(input.At, caller.Org.Zone)
	if err != nil {
		return domain.Invalid("at", "%v", err)
	}
	if at.After(s.now()) {
		return domain.Invalid("at", "must not be in the future")
	}

	end := Event{Key: Key{Provider: domain.Normalize(input.Provider), ID: input.SandboxID}, Type: EventStopped, At: storedTime(at)}
	return s.correct(ctx, caller, end, correction{}, correction{EndedAt: end.At}, func(runs []Run) (bool, error) {
		return true, checkEnd(runs, input.Run, end.At, caller.Org.Zone)
	})
}

// checkEnd makes sure that an end at a time would close the run that is meant, and that no later event says otherwise.
func checkEnd(runs []Run, number int, at time.Time, zone *time.Location) error {
	if number == 0 {
		number = max(1, sort.Search(len(runs), func(i int) bool { return runs[i].StartedAt.After(at) }))
	}
	if number < 1 || number > len(runs) {
		return domain.Invalid("run", "must be from 1 to %d", len(runs))
	}

	const layout = "2006-01-02 15:04:05.999 MST"
	run := runs[number-1]
	// A stop that came after the expiry may be a late report, so an admin can still end that run earlier.
	stopInDoubt := !run.CapAt.IsZero() && at.Before(run.StoppedAt)
	aliveAt := run.CapAt.Add(-Cap)
	switch {
	case !run.StoppedAt.IsZero() && !stopInDoubt:
		return domain.Invalid("at", "this run already ended, at %s", run.StoppedAt.In(zone).Format(layout))
	case at.Before(aliveAt):
		return domain.Invalid("at", "must not be before %s, when the run was last known to be alive", aliveAt.In(zone).Format(layout))
	case number < len(runs) && !at.Before(runs[number].StartedAt):
		return domain.Invalid("at", "must be before %s, when the next run started", runs[number].StartedAt.In(zone).Format(layout))
	}
	return nil
}

// SetVoided takes every run of a sandbox out of the reports, later ones included, or puts them back.
func (s *Service) SetVoided(ctx context.Context, caller account.Caller, key Key, voided bool) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	key.Provider = domain.Normalize(key.Provider)
	event := Event{Key: key, Type: EventRestored, At: storedTime(s.now())}
	if voided {
		event.Type = EventVoided
	}
	return s.correct(ctx, caller, event, correction{Voided: new(!voided)}, correction{Voided: &voided}, func(runs []Run) (bool, error) {
		return runs[0].Voided != voided, nil
	})
}

// correct records and audits an admin's event, if isNeeded says so of the sandbox's runs. There is always at least one run.
func (s *Service) correct(ctx context.Context, caller account.Caller, event Event, before, after correction, isNeeded func([]Run) (bool, error)) error {
	var problems domain.FieldErrors
	checkProvider(event.Provider, &problems)
	checkSandboxID(event.ID, &problems)
	if err := problems.Err(); err != nil {
		return err
	}
	event.Reporter = ByAdmin

	return s.updateWithPrices(ctx, caller.Org.ID, func(tx Tx, prices Prices) error {
		stored, err := tx.Sandboxes(ctx, []Key{event.Key})
		if err != nil {
			return err
		}
		runs := stored[event.Key].Runs
		if len(runs) == 0 {
			return domain.Errorf(domain.CodeNotFound, "There is no sandbox %q on %s.", event.ID, event.Provider)
		}
		if needed, err := isNeeded(runs); !needed || err != nil {
			return err
		}

		applier := eventApplier{tx: tx, prices: prices}
		if err := applier.apply(ctx, []*pendingEvent{{Event: event}}); err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, "Sandbox "+event.ID+" on "+event.Provider, before, after)
	})
}
