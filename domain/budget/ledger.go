package budget

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// ledger is one server's copy of all that an organization's blocking budgets depend on. It is loaded from a snapshot, and
// then kept exact by two logs: of changes to runs, and of reservations. It reads no store itself once it is loaded.
type ledger struct {
	rules  rules
	meters map[meterKey]*meter
	// ci is the CI cost of each period by provider, for budgets over both products.
	ci           map[Period]map[string]pricing.Money
	reservations reservations

	runPosition         int64
	reservationPosition int64
	// met holds reservations that the run log has met. They wait for the next reading of the other log, which may yet bring them.
	met []string
	// now is the time as of which it is up to date.
	now time.Time
}

// rules are the blocking budgets of a Set, indexed so that a create finds its own at once.
type rules struct {
	Set
	meterKeys []meterKey
	byValue   map[meterKey]map[string][]Budget // a budget that names no value is under ""
	ciPeriods []Period
}

func newRules(set Set) rules {
	r := rules{Set: set, byValue: map[meterKey]map[string][]Budget{}}
	for _, b := range set.Budgets {
		if !b.Blocks() {
			continue
		}
		key := b.meterKey()
		if r.byValue[key] == nil {
			r.byValue[key] = map[string][]Budget{}
			r.meterKeys = append(r.meterKeys, key)
		}
		r.byValue[key][b.TagValue] = append(r.byValue[key][b.TagValue], b)
		if b.Scope("").HasCI() && !slices.Contains(r.ciPeriods, b.Period) {
			r.ciPeriods = append(r.ciPeriods, b.Period)
		}
	}
	return r
}

func loadLedger(ctx context.Context, r *spend.Reader, rules rules) (*ledger, error) {
	end, err := r.LogEnd(ctx)
	if err != nil {
		return nil, err
	}
	open, err := r.OpenRuns(ctx)
	if err != nil {
		return nil, err
	}

	l := &ledger{
		rules:        rules,
		meters:       map[meterKey]*meter{},
		reservations: reservations{byID: map[string]*Reservation{}},
		runPosition:  end.Position,
		met:          end.ReservationsMet,
		now:          r.Now,
	}
	for _, key := range rules.meterKeys {
		if l.meters[key], err = loadMeter(ctx, r, key, rules.Zone, open); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// serves reports whether the ledger has all that a set of rules needs at some time. If not, another must be loaded.
func (l *ledger) serves(rules rules, now time.Time) bool {
	return l.rules.BlockingSince == rules.BlockingSince && l.rules.Zone.String() == rules.Zone.String() &&
		len(l.meters) == len(rules.meterKeys) &&
		!slices.ContainsFunc(rules.meterKeys, func(key meterKey) bool { return l.meters[key] == nil || !l.meters[key].span.Contains(now) })
}

func (l *ledger) applyRuns(entries []sandbox.LogEntry) {
	for _, entry := range entries {
		for i := range entry.Removed {
			l.addRun(&entry.Removed[i], -1)
		}
		for i := range entry.Added {
			run := &entry.Added[i]
			if !run.IsFinal() {
				run = new(*run) // or one long run would keep its whole entry in memory
			}
			l.addRun(run, 1)
		}
		l.met = append(l.met, entry.ReservationsMet...)
		l.runPosition = entry.Position
	}
}

func (l *ledger) addRun(run *sandbox.Run, sign int64) {
	for _, m := range l.meters {
		m.addRun(run, sign)
	}
}

// applyReservations takes in those that other servers have made, and drops those that have been met or have lapsed.
func (l *ledger) applyReservations(others []Reservation) {
	for i := range others {
		l.reserve(&others[i])
	}
	for _, id := range slices.Concat(l.met, l.reservations.lapsed(l.now)) {
		if reservation := l.reservations.take(id); reservation != nil {
			for _, m := range l.meters {
				m.addReservation(reservation, -1)
			}
		}
	}
	l.met = nil
}

func (l *ledger) reserve(reservation *Reservation) {
	if l.reservations.byID[reservation.ID] != nil {
		return
	}
	l.reservations.add(reservation)
	for _, m := range l.meters {
		m.addReservation(reservation, 1)
	}
}

// find returns the name of the first budget that covers a sandbox and passes a test, or "".
func (l *ledger) find(provider string, tags sandbox.Tags, test func(Budget, load) bool) string {
	for _, key := range l.rules.meterKeys {
		value, ok := key.slice(provider, tags)
		if !ok {
			continue
		}
		for _, named := range slices.Compact([]string{value, ""}) {
			for _, b := range l.rules.byValue[key][named] {
				if !l.rules.exempts(b, value) && test(b, l.loadOn(b, value)) {
					return b.Name
				}
			}
		}
	}
	return ""
}

func (l *ledger) loadOn(b Budget, value string) load {
	total := l.meters[b.meterKey()].loadAt(value, l.now)
	if b.Scope("").HasCI() {
		for provider, cost := range l.ci[b.Period] {
			if b.Provider == "" || b.Provider == provider {
				total.spent += cost
			}
		}
	}
	return total
}

// admit decides on a create, and returns the reservation that it made, if any.
func (l *ledger) admit(a sandbox.Admission) (sandbox.Verdict, *Reservation) {
	var verdict sandbox.Verdict
	for _, option := range a.Options {
		isFull := func(b Budget, used load) bool { return !b.hasRoom(used, option.ExpectedCost) }
		verdict.BlockedBy = append(verdict.BlockedBy, l.find(option.Provider, a.Tags, isFull))
	}
	chosen := verdict.Chosen(a.Options)
	if chosen < 0 {
		return verdict, nil
	}

	option := a.Options[chosen]
	verdict.ReservationID = sandbox.NewReservationID(option.ExpectedCost)
	reservation := &Reservation{
		ID: verdict.ReservationID, Provider: option.Provider, Tags: a.Tags, Cost: option.ExpectedCost, ExpiresAt: l.now.Add(reservationLife),
	}
	l.reserve(reservation)
	return verdict, reservation
}

// admitUnchecked decides on a create while the database cannot be reached. Sandboxes may have stopped since the ledger last
// heard, so it refuses only for a budget that was exceeded by then, in a period that has not ended.
func (l *ledger) admitUnchecked(a sandbox.Admission, now time.Time) (verdict sandbox.Verdict) {
	wasExceeded := func(b Budget, used load) bool {
		return b.IsExceededBy(used.spent) && l.meters[b.meterKey()].span.Contains(now)
	}
	for _, option := range a.Options {
		verdict.BlockedBy = append(verdict.BlockedBy, l.find(option.Provider, a.Tags, wasExceeded))
	}
	return verdict
}

// StopRequest is a running sandbox that its client should destroy.
type StopRequest struct {
	sandbox.Key
	BudgetName string
}

func (l *ledger) stops() []StopRequest {
	mustStop := func(b Budget, used load) bool { return b.Action == Stop && b.IsExceededBy(used.spent) }
	stops := map[sandbox.Key]StopRequest{}
	for key, m := range l.meters {
		for value, a := range m.active {
			// Most values are within their budgets, and their runs need not be looked at.
			budgets := slices.Concat(l.rules.byValue[key][value], l.rules.byValue[key][""])
			if !slices.ContainsFunc(budgets, func(b Budget) bool { return mustStop(b, l.loadOn(b, value)) }) {
				continue
			}
			for _, run := range a.open {
				if name := l.find(run.Provider, run.Tags, mustStop); name != "" && run.ChargeAt(l.now).IsRunning() {
					stops[run.Key] = StopRequest{Key: run.Key, BudgetName: name}
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(stops), func(a, b StopRequest) int {
		return cmp.Or(strings.Compare(a.Provider, b.Provider), strings.Compare(a.ID, b.ID))
	})
}
