package budget

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

const (
	// queryTimeout bounds each reading of the logs, so that a connection which hangs is given up and another is tried.
	queryTimeout = 5 * time.Second
	// maxLogLag is for how long a ledger may go without the logs, and still be sure that they have all that it missed.
	maxLogLag = sandbox.LogRetention / 3
)

// follower keeps one organization's ledger up to date. One goroutine at a time takes a turn on it.
type follower struct {
	*Enforcer
	orgID string

	rules    rules
	syncedAt time.Time // by the real clock
	// hung is set while the database keeps calls waiting, so that those that follow need not wait too.
	hung atomic.Bool

	// mu guards ledger against the calls that read it during an outage. It is never held while the database is asked anything.
	mu     sync.Mutex
	ledger *ledger
}

// request is work on a ledger that is up to date. It returns any reservation that it made.
type request struct {
	gone <-chan struct{}
	run  func(*ledger) *Reservation
}

// turn brings the ledger up to date and runs requests on it. They share one lock and one write.
// With no blocking budget there is no ledger, and they are not run.
func (f *follower) turn(ctx context.Context, requests []request) error {
	l, err := f.prepareLedger(ctx)
	if err != nil || l == nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := f.readSpend(ctx, l, f.now().Truncate(time.Millisecond)); err != nil {
		return err
	}

	// Runs were read before reservations are, so a reservation is never missed: one that a run has met was made before it.
	var made []Reservation
	l.reservationPosition, err = f.store.Reserve(ctx, f.orgID, l.reservationPosition, func(others []Reservation) []Reservation {
		f.mu.Lock()
		defer f.mu.Unlock()
		l.applyReservations(others)
		for _, r := range requests {
			select {
			case <-r.gone:
			default:
				if reservation := r.run(l); reservation != nil {
					made = append(made, *reservation)
				}
			}
		}
		return made
	})
	if err != nil {
		// Nobody is given these, so the next turn drops them.
		l.met = append(l.met, domain.Map(made, func(r Reservation) string { return r.ID })...)
	}
	return err
}

// prepareLedger returns a ledger for the present budgets and periods. It loads only what it lacks, since creates are waiting.
func (f *follower) prepareLedger(ctx context.Context) (*ledger, error) {
	if err := f.readRules(ctx); err != nil {
		return nil, err
	}

	l := f.ledger
	if l == nil || !l.canFollowOn(f.rules) || time.Since(f.syncedAt) > maxLogLag {
		l = newLedger()
	}
	loaded, err := f.loadMissing(ctx, l)
	if err != nil {
		return nil, err
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	l.adopt(f.rules, loaded)
	if len(l.meters) == 0 {
		l = nil
	}
	f.ledger = l
	return l, nil
}

// loadMissing returns the meters that the rules need and the ledger lacks.
func (f *follower) loadMissing(ctx context.Context, l *ledger) (loaded loadedMeters, err error) {
	keys := l.missingMeters(f.rules, f.now())
	if len(keys) == 0 {
		return loaded, nil
	}

	began := time.Now()
	err = f.spend.ReadUrgently(ctx, f.orgID, func(r *spend.Reader) (err error) {
		loaded, err = loadMeters(ctx, r, keys, f.rules.Zone)
		return err
	})
	if err == nil && len(l.meters) > 0 {
		loaded.missed, err = f.spend.RunLog(ctx, f.orgID, l.runPosition)
	}
	if err == nil {
		f.syncedAt = began
	}
	return loaded, err
}

func (f *follower) readRules(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	state, err := f.store.State(ctx, f.orgID)
	if err != nil || state.Version == f.rules.Version && state.Zone.String() == f.rules.Zone.String() {
		return err
	}

	set, err := f.store.Set(ctx, f.orgID)
	if err == nil {
		f.rules = newRules(set)
	}
	return err
}

func (f *follower) readSpend(ctx context.Context, l *ledger, now time.Time) error {
	began := time.Now()
	entries, err := f.spend.RunLog(ctx, f.orgID, l.runPosition)
	if err != nil {
		return err
	}
	ci := map[Period]map[string]pricing.Money{}
	for _, period := range f.rules.ciPeriods {
		if ci[period], err = f.ciCosts.Get(ctx, orgPeriod{orgID: f.orgID, period: period.Around(now.In(f.rules.Zone))}); err != nil {
			return err
		}
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	l.applyRuns(entries)
	l.ci = ci
	l.now = now
	f.syncedAt = began
	return nil
}

// admitUnchecked answers from memory.
func (f *follower) admitUnchecked(a sandbox.Admission) sandbox.Verdict {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ledger == nil {
		return sandbox.Verdict{BlockedBy: make([]string, len(a.Options))}
	}
	return f.ledger.admitUnchecked(a, f.now())
}

func (f *follower) hasLedger() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.ledger != nil
}
