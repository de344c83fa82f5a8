package overview

import (
	"cmp"
	"context"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/billing"
	"autopilot/domain/billing/statements"
	"autopilot/domain/ci/settings"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
)

// Kind is what an Action asks for.
type Kind string

// The kinds of action.
const (
	RouteSandboxes  Kind = "route_sandboxes"
	EndForgotten    Kind = "end_forgotten"
	EndCapped       Kind = "end_capped"
	PriceSandboxes  Kind = "price_sandboxes"
	PriceRunners    Kind = "price_runners"
	ConnectRunners  Kind = "connect_runners"
	ConvertWorkflow Kind = "convert_workflow"
	RaiseRollout    Kind = "raise_rollout"
	ReviewWorkflow  Kind = "review_workflow"
	FixFlakyJob     Kind = "fix_flaky_job"
	CloseMonth      Kind = "close_month"
	SetBudget       Kind = "set_budget"
	AddDestination  Kind = "add_destination"
)

// Measure says what an Action's Amount is.
type Measure int

// The measures. An amount is never extrapolated: it has been spent, or is being spent now.
const (
	NoFigure Measure = iota
	// Spent is the recent cost that the action bears on. How much of it would be saved is not known.
	Spent
	// Saving is what the action would have saved in the recent period.
	Saving
	// Hourly is what the action would stop costing each hour.
	Hourly
)

// Action is something worth doing. Only the fields that its Kind has a use for are set.
type Action struct {
	Kind    Kind
	Measure Measure
	Amount  pricing.Money
	// AssumesFullCPU means that some of the Amount rests on a CPU that was busy throughout.
	AssumesFullCPU bool

	Count    int64
	Unpriced int64 // what the Amount leaves out
	Workflow settings.Level
	Job      string
	Percent  int    // of the Workflow's runs that may be moved
	Provider string // as it is displayed
	Series   statements.Series
	Month    billing.Month
	Sandbox  sandbox.Key // the most expensive, if there are several
}

// compare puts known savings before costs that are only at stake, and those before actions with no figure.
func (a Action) compare(b Action) int {
	return cmp.Or(domain.TrueFirst(a.Measure >= Saving, b.Measure >= Saving), cmp.Compare(b.worth(), a.worth()))
}

func (a Action) worth() float64 {
	if a.Measure == Hourly {
		return a.Amount.Dollars() * recentDays * 24
	}
	return a.Amount.Dollars()
}

// facts is what every source is given, so that each need not read it.
type facts struct {
	caller account.Caller
	now    time.Time          // in the organization's zone
	period domain.PeriodQuery // the recent one
	totals spend.Totals
}

// sources each look for one sort of action. To add one, list it here and word its Kind in views/overview.
// Actions with no figure keep this order.
var sources = []func(*Service, context.Context, facts) ([]Action, error){
	(*Service).sandboxRouting,
	(*Service).forgottenSandboxes,
	(*Service).monthsToClose,
	(*Service).firstBudget,
	(*Service).firstDestination,
	(*Service).missingPrices,
	(*Service).cappedRuns,
	(*Service).ciOpportunities,
}

// Actions returns what is worth doing, the most valuable first. It may read every recent run.
func (s *Service) Actions(ctx context.Context, caller account.Caller) ([]Action, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	f := facts{caller: caller}
	err := s.Spend.Read(ctx, caller.Org.ID, func(r *spend.Reader) (err error) {
		f.now = r.Now.In(caller.Org.Zone)
		period := recent(f.now)
		f.period = domain.PeriodQuery{From: period.From.Format(time.RFC3339), To: period.To.Format(time.RFC3339)}
		f.totals, err = r.Totals(ctx, period)
		return err
	})
	if err != nil {
		return nil, err
	}

	var actions []Action
	for _, source := range sources {
		found, err := source(s, ctx, f)
		if err != nil {
			return nil, err
		}
		actions = append(actions, found...)
	}
	slices.SortStableFunc(actions, Action.compare)
	return actions, nil
}

func (*Service) missingPrices(_ context.Context, f facts) (actions []Action, _ error) {
	if runs := f.totals.Sandboxes.AllUnpriced(); runs > 0 {
		actions = append(actions, Action{Kind: PriceSandboxes, Count: runs})
	}
	if jobs := f.totals.CI.Unpriced; jobs > 0 {
		actions = append(actions, Action{Kind: PriceRunners, Count: jobs})
	}
	return actions, nil
}

// monthsToClose reminds admins of each series that is one or two months behind. One that is further behind has been given up.
func (s *Service) monthsToClose(ctx context.Context, f facts) (actions []Action, err error) {
	if !f.caller.IsAdmin() {
		return nil, nil
	}
	closings, err := s.Statements.Closings(ctx, f.caller)
	current := billing.MonthOf(f.now)
	isSeen := map[statements.Series]bool{}
	for _, last := range slices.Backward(closings) {
		if next := last.Month.Add(1); !isSeen[last.Series] && next < current && next >= current.Add(-2) {
			actions = append(actions, Action{Kind: CloseMonth, Series: last.Series, Month: next})
		}
		isSeen[last.Series] = true
	}
	return actions, err
}

func (s *Service) firstBudget(ctx context.Context, f facts) ([]Action, error) {
	if !f.caller.IsAdmin() {
		return nil, nil
	}
	hasBudgets, err := s.Budgets.HasBudgets(ctx, f.caller)
	if err != nil || hasBudgets {
		return nil, err
	}
	return []Action{{Kind: SetBudget}}, nil
}

func (s *Service) firstDestination(ctx context.Context, f facts) ([]Action, error) {
	if !f.caller.IsAdmin() {
		return nil, nil
	}
	destinations, err := s.Alerts.Destinations(ctx, f.caller)
	if err != nil || len(destinations) > 0 {
		return nil, err
	}
	return []Action{{Kind: AddDestination}}, nil
}
