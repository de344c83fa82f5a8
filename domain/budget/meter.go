package budget

import (
	"context"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// recountDelay, times the number of open runs, is how old their sum may be. A hundred runs are thus summed afresh for nearly
// every create, and fifty thousand twice a second, and either way it takes a small share of a core.
const recountDelay = 10 * time.Microsecond

type meterKey struct {
	dimension
	period Period
}

func (b Budget) meterKey() meterKey {
	return meterKey{dimension: b.dimension(), period: b.Period}
}

// meter follows one period's sandboxes in one dimension. Budgets that differ only in tag value, limit or action share one.
type meter struct {
	dimension
	span domain.Period
	// final is the cost of the runs that time no longer changes, by value.
	final map[string]pricing.Money
	// active has only the values with an open run or a reservation, which are few even where values are millions.
	active map[string]*activity
}

type activity struct {
	open map[sandbox.Cursor]*sandbox.Run
	// openLoad is the sum over open, as of countedAt.
	openLoad  load
	countedAt time.Time
	reserved  load
}

// load is what counts against an allowance.
type load struct {
	spent pricing.Money
	// held is cost that is expected and has not yet accrued.
	held pricing.Money
	// places counts running sandboxes and reservations.
	places int64
}

func (l load) plus(other load, sign int64) load {
	return load{
		spent:  l.spent.Plus(pricing.Money(sign) * other.spent),
		held:   l.held.Plus(pricing.Money(sign) * other.held),
		places: l.places + sign*other.places,
	}
}

// hasRoom reports whether a create that is expected to cost so much fits beside a load.
func (b Budget) hasRoom(l load, expected pricing.Money) bool {
	// A create with no price adds nothing, and is refused once nothing is left.
	overLimit := b.Limit > 0 && l.spent+l.held+max(expected, 1) > b.Limit
	return !overLimit && (b.MaxRunning == 0 || l.places < b.MaxRunning)
}

func loadMeter(ctx context.Context, r *spend.Reader, key meterKey, zone *time.Location, open []sandbox.Run) (*meter, error) {
	m := &meter{dimension: key.dimension, span: key.period.Around(r.Now.In(zone)), final: map[string]pricing.Money{}, active: map[string]*activity{}}
	everything := Budget{Product: spend.Sandboxes, Provider: key.provider, TagKey: key.tagKey}
	amounts, err := Set{}.amounts(ctx, r, everything, m.span)
	for value, amount := range amounts {
		m.final[value] = amount.Cost
	}

	// The amounts include the open runs as of r.Now, which from here on are counted apart.
	for i := range open {
		if value, ok := m.slice(open[i].Provider, open[i].Tags); ok {
			m.final[value] -= m.loadOf(&open[i], r.Now).spent
			m.addRun(&open[i], 1)
		}
	}
	return m, err
}

func (m *meter) loadOf(run *sandbox.Run, now time.Time) load {
	charge := run.ChargeAt(now)
	l := load{spent: charge.TotalsIn(m.span, sandbox.BasisAccrued).Cost}
	if charge.IsRunning() {
		l.places = 1
		l.held = max(run.Reserved-charge.Cost, 0)
	}
	return l
}

// addRun adds a run, or with a sign of -1 takes it away.
func (m *meter) addRun(run *sandbox.Run, sign int64) {
	value, ok := m.slice(run.Provider, run.Tags)
	switch {
	case !ok:
		return
	case run.IsFinal():
		if cost := run.FinalCharge().TotalsIn(m.span, sandbox.BasisAccrued).Cost; cost != 0 {
			m.final[value] = m.final[value].Plus(pricing.Money(sign) * cost)
		}
		return
	}

	m.change(value, func(a *activity) {
		if sign > 0 {
			a.open[run.Cursor()] = run
		} else {
			delete(a.open, run.Cursor())
		}
		if !a.countedAt.IsZero() {
			a.openLoad = a.openLoad.plus(m.loadOf(run, a.countedAt), sign)
		}
	})
}

// addReservation adds a reservation, or with a sign of -1 takes it away.
func (m *meter) addReservation(r *Reservation, sign int64) {
	if value, ok := m.slice(r.Provider, r.Tags); ok {
		m.change(value, func(a *activity) { a.reserved = a.reserved.plus(load{held: r.Cost, places: 1}, sign) })
	}
}

func (m *meter) change(value string, change func(*activity)) {
	a := m.active[value]
	if a == nil {
		a = &activity{open: map[sandbox.Cursor]*sandbox.Run{}}
		m.active[value] = a
	}
	change(a)
	if len(a.open) == 0 && a.reserved.places == 0 {
		delete(m.active, value)
	}
}

func (m *meter) loadAt(value string, now time.Time) load {
	total := load{spent: m.final[value]}
	a := m.active[value]
	if a == nil {
		return total
	}

	if now.Sub(a.countedAt).Abs() >= time.Duration(len(a.open))*recountDelay {
		a.countedAt = now
		a.openLoad = load{}
		for _, run := range a.open {
			a.openLoad = a.openLoad.plus(m.loadOf(run, now), 1)
		}
	}
	return total.plus(a.openLoad, 1).plus(a.reserved, 1)
}
