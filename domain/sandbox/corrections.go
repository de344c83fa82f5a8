package sandbox

import (
	"context"
	"slices"
	"sort"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/audit"
)

// Corrections are stored as events of the admin's, so they outlast a resend of the sandbox's own.

// applyCorrections returns the events that runs follow from, and whether the sandbox is voided.
// One admin's action undoes an earlier one, so these alone are read in order of arrival.
func applyCorrections(events []Event) (standing []*Event, voided bool) {
	for i := range events {
		switch e := &events[i]; e.Type {
		case EventVoided, EventRestored:
			voided = e.Type == EventVoided
		case EventReopened:
			standing = slices.DeleteFunc(standing, func(end *Event) bool { return end.Reporter == ByAdmin && end.At.Equal(e.At) })
		default:
			standing = append(standing, e)
		}
	}
	return standing, voided
}

// EndRunInput names a run that has no stop, and says when it really ended.
type EndRunInput struct {
	Provider  string `json:"provider"`
	SandboxID string `json:"sandbox_id"`
	// At is read in the organization's zone unless it has an offset.
	At string `json:"at"`
	// Run is the run's number. If it is zero, At tells which run is meant.
	Run int `json:"run"`
}

// correction is an admin's event, and what the audit log shows before and after it.
type correction struct {
	eventType     EventType
	at            time.Time
	before, after auditedSandbox
}

type auditedSandbox struct {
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

	at = storedTime(at)
	return s.correct(ctx, caller, Key{Provider: input.Provider, ID: input.SandboxID}, func(runs []Run) (*correction, error) {
		return &correction{eventType: EventStopped, at: at, after: auditedSandbox{EndedAt: at}}, checkEnd(runs, input.Run, at, caller.Org.Zone)
	})
}

// ReopenRun undoes EndRun, so that the run follows from its own events again.
func (s *Service) ReopenRun(ctx context.Context, caller account.Caller, key Key, number int) error {
	return s.correct(ctx, caller, key, func(runs []Run) (*correction, error) {
		if number < 1 || number > len(runs) || !runs[number-1].EndedByAdmin {
			return nil, domain.Invalid("run", "must be the number of a run that an admin has ended")
		}
		at := runs[number-1].StoppedAt
		return &correction{eventType: EventReopened, at: at, before: auditedSandbox{EndedAt: at}}, nil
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
	return s.correct(ctx, caller, key, func(runs []Run) (*correction, error) {
		if runs[0].Voided == voided {
			return nil, nil
		}
		c := &correction{
			eventType: EventRestored,
			at:        storedTime(s.now()),
			before:    auditedSandbox{Voided: new(!voided)},
			after:     auditedSandbox{Voided: &voided},
		}
		if voided {
			c.eventType = EventVoided
		}
		return c, nil
	})
}

// correct records and audits the correction that plan makes from a sandbox's runs, of which there is at least one.
// plan returns nil if there is nothing to correct.
func (s *Service) correct(ctx context.Context, caller account.Caller, key Key, plan func([]Run) (*correction, error)) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	key, err := key.parse()
	if err != nil {
		return err
	}

	return s.updateWithPrices(ctx, caller.Org.ID, func(tx Tx, prices Prices) error {
		stored, err := tx.Sandboxes(ctx, []Key{key})
		if err != nil {
			return err
		}
		if len(stored[key].Runs) == 0 {
			return key.errNotFound()
		}
		c, err := plan(stored[key].Runs)
		if c == nil || err != nil {
			return err
		}

		applier := eventApplier{tx: tx, prices: prices}
		event := Event{Key: key, Type: c.eventType, Reporter: ByAdmin, At: c.at}
		if err := applier.apply(ctx, []*pendingEvent{{Event: event}}); err != nil {
			return err
		}

		edit := audit.Edit{Caller: caller, Area: audit.Corrections, At: s.now(), Subject: "Sandbox " + key.ID + " on " + key.Provider}
		changes, err := edit.Diff(c.before, c.after)
		if err != nil {
			return err
		}
		return tx.Audit(ctx, changes)
	})
}
