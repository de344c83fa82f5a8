// Package bills keeps what providers charged.
package bills

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/domain/pricing"
)

const (
	// linesPerBatch bounds an import's memory, and how long another write may have to wait for it.
	linesPerBatch = 4096
	maxNameBytes  = 200
	// abandonAfter is how long a staged import may stand still before its process is taken to have died.
	abandonAfter   = time.Hour
	cleanUpTimeout = 10 * time.Second
)

var errNoSuchImport = domain.Errorf(domain.CodeNotFound, "There is no such import. It may have been removed or replaced.")

// Service imports and lists bills.
type Service struct {
	store Store
	now   domain.Clock
}

// NewService returns a Service over store.
func NewService(store Store, now domain.Clock) *Service {
	return &Service{store: store, now: now}
}

// Import stores all of a bill's lines, or none if there is an error. They replace what was imported for the same providers
// and days. Of two imports at once, the one that finishes later replaces the other.
func (s *Service) Import(ctx context.Context, caller account.Caller, name string, lines iter.Seq2[Line, error]) (Import, error) {
	if err := caller.RequireAdmin(); err != nil {
		return Import{}, err
	}
	id := uuid.Must(uuid.NewV7()).String()
	defer s.cleanUp(ctx, caller.Org.ID, id)

	bill, err := s.stage(ctx, caller.Org.ID, id, lines)
	if err != nil {
		return Import{}, err
	}
	bill.Name = cmp.Or(strings.TrimSpace(domain.Truncate(name, maxNameBytes)), "Unnamed bill")
	return s.publish(ctx, caller, bill)
}

func (s *Service) stage(ctx context.Context, orgID, id string, lines iter.Seq2[Line, error]) (StoredImport, error) {
	tally := newTally()
	batch := 0
	for line, err := range lines {
		if err != nil {
			return StoredImport{}, err
		}
		if err := tally.add(line); err != nil {
			return StoredImport{}, err
		}
		if len(tally.batch) == linesPerBatch {
			if err := s.store.Stage(ctx, orgID, id, batch, tally.takeBatch(), s.now()); err != nil {
				return StoredImport{}, err
			}
			batch++
		}
	}

	days := tally.totals()
	if len(days) == 0 {
		return StoredImport{}, errEmpty
	}
	err := s.store.Stage(ctx, orgID, id, batch, tally.takeBatch(), s.now())
	return StoredImport{ID: id, Kind: tally.kind, At: s.now(), Days: days, DayCount: len(days)}, err
}

func (s *Service) publish(ctx context.Context, caller account.Caller, bill StoredImport) (Import, error) {
	result := bill.summary()
	err := s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		earlier, err := tx.Imports(ctx)
		if err != nil {
			return err
		}
		var existing, overlap []DayTotal
		for _, other := range earlier {
			existing = append(existing, other.Days...)
		}
		overlap, result.Replaced = overlapping(existing, bill.Days)
		if magnitudeOf(existing)-magnitudeOf(overlap)+magnitudeOf(bill.Days) > MaxAmount {
			return errTooLarge
		}

		if err := tx.Withdraw(ctx, overlap); err != nil {
			return err
		}
		if err := tx.Publish(ctx, bill); err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, bill.Name, nil, auditFieldsOf(result))
	})
	if err != nil {
		return Import{}, err
	}
	return result, nil
}

// ImportTotal is Import for the one figure that a provider charged for a month.
func (s *Service) ImportTotal(ctx context.Context, caller account.Caller, provider string, month billing.Month, amount pricing.Money) (Import, error) {
	line := Line{Kind: Totals, Provider: provider, Day: month.Start(time.UTC), WholeMonth: true, Gross: amount, Billed: amount}
	return s.Import(ctx, caller, "Total for "+month.Name(), func(yield func(Line, error) bool) { yield(line, nil) })
}

// Remove takes an import out of effect. What it replaced does not come back.
func (s *Service) Remove(ctx context.Context, caller account.Caller, id string) error {
	if err := caller.RequireAdmin(); err != nil {
		return err
	}
	err := s.store.Update(ctx, caller.Org.ID, func(tx Tx) error {
		imports, err := tx.Imports(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(imports, func(bill StoredImport) bool { return bill.ID == id })
		if i < 0 {
			return errNoSuchImport
		}
		if err := tx.Withdraw(ctx, imports[i].Days); err != nil {
			return err
		}
		return s.audit(ctx, tx, caller, imports[i].Name, auditFieldsOf(imports[i].summary()), nil)
	})
	if err == nil {
		s.cleanUp(ctx, caller.Org.ID, id)
	}
	return err
}

// cleanUp frees the space of lines that nothing reads. It runs even if the caller has gone. A failure changes no figure,
// and the next import or removal makes up for it.
func (s *Service) cleanUp(ctx context.Context, orgID, importID string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
	defer cancel()
	err := s.store.Abandon(ctx, importID)
	if err == nil {
		err = s.store.Sweep(ctx, orgID, s.now().Add(-abandonAfter))
	}
	if err != nil {
		slog.WarnContext(ctx, "could not delete the unused lines of bills", "error", err)
	}
}

// List returns the imports that are in effect, newest first.
func (s *Service) List(ctx context.Context, caller account.Caller) ([]Import, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	imports, err := s.store.Imports(ctx, caller.Org.ID)
	return domain.Map(imports, StoredImport.summary), err
}

// Months returns those that have any line, newest first.
func (s *Service) Months(ctx context.Context, caller account.Caller) ([]billing.Month, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	days, err := s.store.Days(ctx, caller.Org.ID)
	return slices.Compact(domain.Map(days, billing.MonthOf)), err
}

// EachLine visits the lines in effect whose Day is in a month. Lines with the same attributes may come more than once.
func (s *Service) EachLine(ctx context.Context, caller account.Caller, month billing.Month, visit func(Line) error) error {
	if err := caller.Require(account.ScopeRead); err != nil {
		return err
	}
	return s.store.EachLine(ctx, caller.Org.ID, month.Period(time.UTC), visit)
}
