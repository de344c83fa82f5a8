package budget

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/alert"
	"autopilot/domain/spend"
	"autopilot/domain/task"
)

const (
	// MonitorTask is the periodic task that Monitor.Run handles, every MonitorInterval.
	MonitorTask     task.Kind = "budget.monitor"
	MonitorInterval           = 10 * time.Second

	// lookBack is for how long a period that has ended is still checked, since it may have been crossed in its last moments.
	lookBack = 2 * time.Minute
	// openStep is how often a lasting alert is kept open for longer. It closes within two steps of ceasing to be true.
	openStep = 5 * time.Minute
)

// Crossing is an allowance that has reached 80% or 100% of its limit.
type Crossing struct {
	Budget
	Allowance
	Type alert.Type
}

// Wording puts a Crossing into words, and links it to its page. The rest of its Finding is the same for any wording.
type Wording func(Crossing) (title, text, path string)

// Monitor raises the alerts of budgets. It polls, because time alone can take a budget past its limit.
type Monitor struct {
	store   Store
	spend   *spend.View
	alerts  alert.Raiser
	wording Wording
}

// NewMonitor returns a Monitor.
func NewMonitor(store Store, view *spend.View, alerts alert.Raiser, wording Wording) *Monitor {
	return &Monitor{store: store, spend: view, alerts: alerts, wording: wording}
}

// Run checks every organization's budgets once.
func (m *Monitor) Run(ctx context.Context) error {
	orgs, err := m.store.Orgs(ctx)
	for orgID := range orgs {
		alert.CheckOrg(ctx, alert.BudgetExceeded, orgID, func(ctx context.Context) error { return m.check(ctx, orgID) })
	}
	return cmp.Or(err, ctx.Err())
}

func (m *Monitor) check(ctx context.Context, orgID string) error {
	set, err := m.store.Set(ctx, orgID)
	if err != nil || len(set.Budgets) == 0 {
		return err
	}

	var crossings []Crossing
	var now time.Time
	err = m.spend.Read(ctx, orgID, func(r *spend.Reader) error {
		now = r.Now.In(set.Zone)
		for _, b := range set.Budgets {
			spans := []domain.Period{b.Period.Around(now.Add(-lookBack)), b.Period.Around(now)}
			for _, span := range slices.CompactFunc(spans, func(a, b domain.Period) bool { return a.From.Equal(b.From) }) {
				more, err := set.crossings(ctx, r, b, span)
				if err != nil {
					return err
				}
				crossings = append(crossings, more...)
			}
		}
		return nil
	})
	if err != nil || len(crossings) == 0 {
		return err
	}
	return m.alerts.Raise(ctx, orgID, domain.Map(crossings, func(c Crossing) alert.Finding { return m.finding(c, now) }))
}

func (s Set) crossings(ctx context.Context, r *spend.Reader, b Budget, span domain.Period) (crossings []Crossing, err error) {
	if b.Limit == 0 {
		return nil, nil
	}
	amounts, err := s.amounts(ctx, r, b, span)
	for value, amount := range amounts {
		allowance := Allowance{Span: span, Value: value, Spent: amount.Cost}
		if b.IsNear(amount.Cost) {
			crossings = append(crossings, Crossing{Budget: b, Allowance: allowance, Type: alert.BudgetWarning})
		}
		if b.IsExceededBy(amount.Cost) {
			crossings = append(crossings, Crossing{Budget: b, Allowance: allowance, Type: alert.BudgetExceeded})
		}
	}
	return crossings, err
}

func (m *Monitor) finding(c Crossing, now time.Time) alert.Finding {
	finding := alert.Finding{
		Type: c.Type,
		// The scope and the limit are in the key, so that a budget which is changed and then crossed again is heard from again.
		Key:   fmt.Sprintf("%q %q %s %s %d", c.Key(), c.Scope(c.Value), c.Period, c.Span.From.Format(time.DateOnly), c.Limit),
		Cost:  c.Spent,
		Until: slices.MinFunc([]time.Time{c.Span.To, now.Truncate(openStep).Add(2 * openStep)}, time.Time.Compare),
		Data: map[string]any{
			"budget_name": c.Name, "tag_key": domain.OrNil(c.TagKey), "tag_value": domain.OrNil(c.Value), "spent_usd": c.Spent, "limit_usd": c.Limit,
			"action": c.Action, "period": c.Period, "period_start": c.Span.From, "period_end": c.Span.To,
		},
	}
	finding.Title, finding.Text, finding.Path = m.wording(c)
	return finding
}
