package budget

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
)

// valuesShown is how many of a per-value budget's values its Status lists.
const valuesShown = 10

// Usage is how much of an allowance is used in the present period.
type Usage struct {
	spend.Amount
	// Forecast is the cost by the end of the period, at the recent pace.
	Forecast pricing.Money
	Running  int64
	Exceeded bool
}

// ValueUsage is the usage of one value of a per-value budget.
type ValueUsage struct {
	Value string
	Usage
}

// Status is how a budget stands. For a per-value budget, Usage sums the values, and is Exceeded if any of them is.
type Status struct {
	Budget
	Span domain.Period
	Usage
	// Refused counts the creates that it has refused in the period.
	Refused int64

	// These are for a per-value budget. Values has only the most expensive, or with no limit in dollars the busiest.
	Values         []ValueUsage
	ValueCount     int
	ExceededValues int
}

// Fullness returns the share of the limit that is used, by the most expensive value if each has its own. A budget with no
// limit in dollars goes by its running sandboxes.
func (s Status) Fullness() float64 {
	var fullest float64
	for _, u := range s.allowances() {
		if s.Limit > 0 {
			fullest = max(fullest, u.Cost.Dollars()/s.Limit.Dollars())
		} else {
			fullest = max(fullest, float64(u.Running)/float64(s.MaxRunning))
		}
	}
	return fullest
}

// IsNearlyFull reports whether Fullness has reached 80%.
func (s Status) IsNearlyFull() bool {
	return slices.ContainsFunc(s.allowances(), func(u Usage) bool {
		return s.IsNear(u.Cost) || s.Limit == 0 && isNear(u.Running, s.MaxRunning)
	})
}

func (s Status) allowances() []Usage {
	if s.IsPerValue() {
		return domain.Map(s.Values, func(v ValueUsage) Usage { return v.Usage })
	}
	return []Usage{s.Usage}
}

// List returns how every budget stands, by name.
func (s *Service) List(ctx context.Context, caller account.Caller) ([]Status, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	set, err := s.store.Set(ctx, caller.Org.ID)
	if err != nil {
		return nil, err
	}
	return s.statuses(ctx, caller.Org.ID, set, set.Budgets)
}

// Status returns how one budget stands. It fails with CodeNotFound if there is none.
func (s *Service) Status(ctx context.Context, caller account.Caller, name string) (Status, error) {
	b, err := s.Find(ctx, caller, name)
	switch {
	case err != nil:
		return Status{}, err
	case b == nil:
		return Status{}, errNoSuchBudget(name)
	}

	set, err := s.setFor(ctx, caller, *b)
	if err != nil {
		return Status{}, err
	}
	statuses, err := s.statuses(ctx, caller.Org.ID, set, []Budget{*b})
	if err != nil {
		return Status{}, err
	}
	return statuses[0], nil
}

// setFor reads the other budgets only if they bear on b, since there can be thousands.
func (s *Service) setFor(ctx context.Context, caller account.Caller, b Budget) (Set, error) {
	if b.IsPerValue() {
		return s.store.Set(ctx, caller.Org.ID)
	}
	return Set{State: State{Zone: caller.Org.Zone}}, nil
}

func (s *Service) statuses(ctx context.Context, orgID string, set Set, budgets []Budget) ([]Status, error) {
	statuses := make([]Status, len(budgets))
	if len(budgets) == 0 {
		return statuses, nil
	}

	err := s.spend.Read(ctx, orgID, func(r *spend.Reader) (err error) {
		reader := statusReader{spend: r, set: set, running: map[dimension]map[string]int64{}}
		for i, b := range budgets {
			if statuses[i], err = reader.status(ctx, b); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return statuses, s.addRefusals(ctx, orgID, statuses)
}

type statusReader struct {
	spend   *spend.Reader
	set     Set
	running map[dimension]map[string]int64 // by value
}

func (r statusReader) status(ctx context.Context, b Budget) (Status, error) {
	status := Status{Budget: b, Span: b.Period.Around(r.spend.Now.In(r.set.Zone))}
	amounts, err := r.set.amounts(ctx, r.spend, b, status.Span)
	if err != nil {
		return status, err
	}
	running, err := r.countRunning(ctx, b)
	if err != nil {
		return status, err
	}

	var values []ValueUsage
	for value, amount := range amounts {
		usage := Usage{Amount: amount, Running: running[value], Exceeded: b.IsExceededBy(amount.Cost)}
		if usage.Forecast, err = r.spend.Forecast(ctx, b.Scope(value), status.Span); err != nil {
			return status, err
		}
		if usage.Exceeded && usage.Running == 0 && b.Blocks() && !b.Scope("").HasCI() {
			usage.Forecast = usage.Cost // nothing is running, and nothing more will be admitted
		}
		values = append(values, ValueUsage{Value: value, Usage: usage})
		status.add(usage)
	}

	if b.IsPerValue() {
		idle, err := r.forecastIdleValues(ctx, b, status.Span, amounts)
		if err != nil {
			return status, err
		}
		status.Forecast += idle

		slices.SortFunc(values, func(a, b ValueUsage) int {
			if status.Limit == 0 && a.Running != b.Running {
				return cmp.Compare(b.Running, a.Running)
			}
			return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Running, a.Running), strings.Compare(a.Value, b.Value))
		})
		status.ValueCount = len(values)
		status.Values = slices.Clone(values[:min(len(values), valuesShown)])
	}
	return status, nil
}

// forecastIdleValues returns what is expected of the values that have spent lately, but not yet in this period.
func (r statusReader) forecastIdleValues(ctx context.Context, b Budget, span domain.Period, active map[string]spend.Amount) (pricing.Money, error) {
	pace, err := r.spend.Pace(ctx, spend.Sandboxes, span)
	if err != nil {
		return 0, err
	}
	recent, err := r.set.amounts(ctx, r.spend, b, pace.Period)

	var cost pricing.Money
	for value, amount := range recent {
		if _, isActive := active[value]; !isActive {
			cost += amount.Cost
		}
	}
	return pace.Extend(cost), err
}

func (s *Status) add(u Usage) {
	s.Cost += u.Cost
	s.Unpriced += u.Unpriced
	s.Forecast = s.Forecast.Plus(u.Forecast)
	s.Running += u.Running
	s.Exceeded = s.Exceeded || u.Exceeded
	if u.Exceeded && s.IsPerValue() {
		s.ExceededValues++
	}
}

func (r statusReader) countRunning(ctx context.Context, b Budget) (map[string]int64, error) {
	if !b.Scope("").HasSandboxes() {
		return nil, nil
	}
	slicing := b.dimension()
	if counts, found := r.running[slicing]; found {
		return counts, nil
	}

	runs, err := r.spend.Running(ctx)
	if err != nil {
		return nil, err
	}
	counts := map[string]int64{}
	for run := range runs {
		if value, ok := slicing.slice(run.Provider, run.Tags); ok {
			counts[value]++
		}
	}
	r.running[slicing] = counts
	return counts, nil
}

// amounts returns what each of a budget's allowances has cost in a period, by tag value. Only a per-value budget has several.
func (s Set) amounts(ctx context.Context, r *spend.Reader, b Budget, period domain.Period) (map[string]spend.Amount, error) {
	if !b.IsPerValue() {
		amount, err := r.Cost(ctx, b.Scope(""), period)
		return map[string]spend.Amount{b.TagValue: amount}, err
	}

	all, err := r.ByValue(ctx, b.Provider, b.TagKey, period)
	amounts := make(map[string]spend.Amount, len(all))
	for value, amount := range all {
		if !s.exempts(b, value) {
			amounts[value] = amount
		}
	}
	return amounts, err
}
