package budget

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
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

	lastStops []StopRequest
	stopsAt   time.Time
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

func newLedger() *ledger {
	return &ledger{meters: map[meterKey]*meter{}, reservations: reservations{byID: map[string]*Reservation{}}}
}

// canFollowOn reports whether the ledger is still of use under a set of rules. A break in blocking leaves a gap in the run log.
func (l *ledger) canFollowOn(rules rules) bool {
	return l.rules.BlockingSince == rules.BlockingSince && l.rules.Zone.String() == rules.Zone.String()
}

// missingMeters returns the meters that rules need, and that the ledger lacks or has for another period.
func (l *ledger) missingMeters(rules rules, now time.Time) (missing []meterKey) {
	for _, key := range rules.meterKeys {
		if m := l.meters[key]; m == nil || !m.span.Contains(now) {
			missing = append(missing, key)
		}
	}
	return missing
}

// loadedMeters are meters as of one snapshot.
type loadedMeters struct {
	meters map[meterKey]*meter
	logEnd sandbox.LogEntry
	at     time.Time
	// missed is what the run log holds past the ledger's own position.
	missed []sandbox.LogEntry
}

func loadMeters(ctx context.Context, r *spend.Reader, keys []meterKey, zone *time.Location) (loaded loadedMeters, err error) {
	loaded = loadedMeters{meters: map[meterKey]*meter{}, at: r.Now}
	if loaded.logEnd, err = r.LogEnd(ctx); err != nil {
		return loaded, err
	}
	openRuns, err := r.OpenRuns(ctx)
	if err != nil {
		return loaded, err
	}
	open := domain.Map(slices.Collect(openRuns), withOwnText)

	for _, key := range keys {
		if loaded.meters[key], err = loadMeter(ctx, r, key, zone, open); err != nil {
			return loaded, err
		}
	}
	return loaded, nil
}

// withOwnText lets a meter keep an open run without the far larger text that it was read from.
func withOwnText(run sandbox.Run) sandbox.Run {
	run.ID = strings.Clone(run.ID)
	run.Tags = domain.Map(run.Tags, func(tag sandbox.Tag) sandbox.Tag {
		return sandbox.Tag{Key: strings.Clone(tag.Key), Value: strings.Clone(tag.Value)}
	})
	return run
}

// adopt switches to a set of rules, given the meters that were missing for them.
func (l *ledger) adopt(rules rules, loaded loadedMeters) {
	l.rules = rules
	maps.DeleteFunc(l.meters, func(key meterKey, _ *meter) bool { return rules.byValue[key] == nil })
	if len(loaded.meters) == 0 {
		return
	}

	// The meters that stay are brought to the snapshot's point in the log, so that all of them follow on from there.
	l.applyRuns(slices.DeleteFunc(loaded.missed, func(entry sandbox.LogEntry) bool { return entry.Position > loaded.logEnd.Position }))
	l.runPosition = max(l.runPosition, loaded.logEnd.Position)
	l.met = append(l.met, loaded.logEnd.ReservationsMet...)
	l.now = loaded.at

	for key, m := range loaded.meters {
		for _, reservation := range l.reservations.byID {
			m.addReservation(reservation, 1)
		}
		l.meters[key] = m
	}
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

// judge names, for each option of a create, the first budget that refuses it.
func (l *ledger) judge(a sandbox.Admission, refuses func(b Budget, used load, expected pricing.Money) bool) sandbox.Verdict {
	return sandbox.Verdict{BlockedBy: domain.Map(a.Options, func(option sandbox.Option) string {
		return l.find(option.Provider, a.Tags, func(b Budget, used load) bool { return refuses(b, used, option.ExpectedCost) })
	})}
}

// admit decides on a create, and returns the reservation that it made, if any.
func (l *ledger) admit(a sandbox.Admission) (sandbox.Verdict, *Reservation) {
	verdict := l.judge(a, func(b Budget, used load, expected pricing.Money) bool { return !b.hasRoom(used, expected) })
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
func (l *ledger) admitUnchecked(a sandbox.Admission, now time.Time) sandbox.Verdict {
	return l.judge(a, func(b Budget, used load, _ pricing.Money) bool {
		return b.IsExceededBy(used.spent) && l.meters[b.meterKey()].span.Contains(now)
	})
}

// relistDelay, times the length of a list of sandboxes to stop, is for how long it is reused.
const relistDelay = 50 * time.Microsecond

// StopRequest is a running sandbox that its client should destroy.
type StopRequest struct {
	sandbox.Key
	BudgetName string
}

// stops reuses a long list for a moment, since every client polls for it while creates wait.
func (l *ledger) stops() []StopRequest {
	if l.now.Sub(l.stopsAt).Abs() >= (time.Duration(len(l.lastStops)) * relistDelay).Truncate(10*time.Millisecond) {
		l.lastStops = l.listStops()
		l.stopsAt = l.now
	}
	return l.lastStops
}

func (l *ledger) listStops() []StopRequest {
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
