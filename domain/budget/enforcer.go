package budget

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"autopilot/domain"
	"autopilot/domain/background"
	"autopilot/domain/cache"
	"autopilot/domain/groupcommit"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

const (
	// patience is how long a create waits for the database. It is generous, since one that gives up is admitted unchecked.
	patience = 2 * time.Second
	// orgsInterval is how often a server looks for organizations that have begun to block.
	orgsInterval = 200 * time.Millisecond
	// syncInterval is how often an idle ledger catches up, so that it knows what is exceeded if the database goes down.
	syncInterval = 500 * time.Millisecond
	ciMaxAge     = 3 * time.Second
)

// The timeout leaves room to load a large ledger.
var turnLimits = groupcommit.Limits{CommitWeight: 1000, QueuedWeight: 50_000, CommitTimeout: 30 * time.Second}

// Enforcer admits or refuses new sandboxes. It is a sandbox.Budgets.
type Enforcer struct {
	store   Store
	spend   *spend.View
	workers *background.Group
	now     domain.Clock

	orgs      atomic.Pointer[map[string]bool] // true for those with a blocking budget
	followers sync.Map                        // an organization's id to its *follower
	turns     *groupcommit.Batcher[request]
	ciCosts   *cache.Cache[orgPeriod, map[string]pricing.Money]
	refusals  refusalCounter
	started   atomic.Bool
}

type orgPeriod struct {
	orgID  string
	period domain.Period
}

// NewEnforcer returns an Enforcer that knows which organizations have a blocking budget. A server must also Start it.
func NewEnforcer(ctx context.Context, store Store, view *spend.View, workers *background.Group, now domain.Clock) (*Enforcer, error) {
	e := &Enforcer{store: store, spend: view, workers: workers, now: now}
	e.turns = groupcommit.New(workers, turnLimits, func(ctx context.Context, orgID string, requests []request) error {
		f := e.follower(orgID)
		err := f.turn(ctx, requests)
		if err == nil {
			f.hung.Store(false)
		}
		return err
	})
	e.ciCosts = cache.New(workers, time.Now, cache.Options{MaxAge: ciMaxAge}, func(ctx context.Context, key orgPeriod) (map[string]pricing.Money, error) {
		return view.CIByProvider(ctx, key.orgID, key.period)
	})
	return e, e.readOrgs(ctx)
}

// Preload reads the ledgers of the organizations that block. A create that had to wait for one could give up, and go unchecked.
func (e *Enforcer) Preload(ctx context.Context) (err error) {
	for orgID, blocks := range *e.orgs.Load() {
		if blocks {
			err = errors.Join(err, e.turns.Submit(ctx, orgID, request{run: noWork}, 1))
		}
	}
	return err
}

// Start keeps the Enforcer in step with the other servers.
func (e *Enforcer) Start() {
	e.started.Store(true)
	e.repeat("budget discovery", orgsInterval, e.readOrgs)
	e.repeat("budget sync", syncInterval, e.syncAll)
	e.repeat("budget refusal writer", time.Second, e.SaveRefusals)
}

func (e *Enforcer) repeat(name string, interval time.Duration, step func(context.Context) error) {
	e.workers.Loop(name, func(ctx context.Context) {
		failing := false
		for {
			err := step(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				slog.WarnContext(ctx, "budgets are working from memory until the database is back", "step", name, "error", err)
			}
			failing = err != nil
			if !background.Sleep(ctx, interval) {
				return
			}
		}
	})
}

func (e *Enforcer) readOrgs(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	orgs, err := e.store.Orgs(ctx)
	if err == nil {
		e.orgs.Store(&orgs)
	}
	return err
}

// beginEnforcing returns once every server has had time to notice an organization's first blocking budget. Later changes need
// no wait, because every admission checks for them.
func (e *Enforcer) beginEnforcing(ctx context.Context) {
	if e.started.Load() {
		background.Sleep(ctx, 2*orgsInterval)
	}
	_ = e.readOrgs(ctx) // The budget is saved, and the next poll makes up for a failure.
}

func (e *Enforcer) syncAll(ctx context.Context) (err error) {
	for orgID, blocks := range *e.orgs.Load() {
		if blocks {
			err = errors.Join(err, e.catchUp(ctx, orgID))
		}
	}

	// A last turn finds that there is no blocking budget, and lets go of the ledger.
	e.followers.Range(func(orgID, f any) bool {
		if !e.Enforces(orgID.(string)) && f.(*follower).hasLedger() {
			err = errors.Join(err, e.catchUp(ctx, orgID.(string)))
		}
		return true
	})
	return err
}

// catchUp takes a turn with no work, which brings the ledger up to date.
func (e *Enforcer) catchUp(ctx context.Context, orgID string) error {
	return e.submit(ctx, orgID, noWork)
}

func noWork(*ledger) *Reservation { return nil }

// SaveRefusals writes the counts of refused creates that are still in memory.
func (e *Enforcer) SaveRefusals(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return e.refusals.flush(ctx, e.store)
}

func (e *Enforcer) follower(orgID string) *follower {
	f, found := e.followers.Load(orgID)
	if !found {
		f, _ = e.followers.LoadOrStore(orgID, &follower{Enforcer: e, orgID: orgID, rules: newRules(Set{})})
	}
	return f.(*follower)
}

// submit runs work on an organization's ledger once that is up to date. After an error, work may still be running.
func (e *Enforcer) submit(ctx context.Context, orgID string, work func(*ledger) *Reservation) error {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := e.turns.Submit(waiting, orgID, request{gone: waiting.Done(), run: work}, 1)

	// A turn passes over a request whose caller has stopped waiting, and may still succeed at that very moment.
	err = errors.Join(err, waiting.Err())
	if waiting.Err() != nil && ctx.Err() == nil {
		e.follower(orgID).hung.Store(true)
	}
	return err
}

func (e *Enforcer) Enforces(orgID string) bool {
	return (*e.orgs.Load())[orgID]
}

func (e *Enforcer) Admit(ctx context.Context, orgID string, a sandbox.Admission) sandbox.Verdict {
	verdict := e.decide(ctx, orgID, a)
	if verdict.Chosen(a.Options) < 0 {
		e.refusals.add(Refusal{OrgID: orgID, BudgetKey: Budget{Name: verdict.BlockedBy[0]}.Key(), StartsAt: e.now()}, 1)
	}
	return verdict
}

func (e *Enforcer) decide(ctx context.Context, orgID string, a sandbox.Admission) sandbox.Verdict {
	f := e.follower(orgID)
	if f.hung.Load() {
		return f.admitUnchecked(a)
	}

	verdict := sandbox.Verdict{BlockedBy: make([]string, len(a.Options))}
	err := e.submit(ctx, orgID, func(l *ledger) (reservation *Reservation) {
		verdict, reservation = l.admit(a)
		return reservation
	})
	if err != nil {
		return f.admitUnchecked(a)
	}
	return verdict
}
