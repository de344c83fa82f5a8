package sandbox

import (
	"context"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/account"
)

// Simulation is what a period's sized runs would have cost under each policy, beside what they did cost.
// Every Scenario covers the same runs: those that can be created and priced on both sides.
type Simulation struct {
	Period    domain.Period
	Providers []string
	// UnknownProviders are those of Providers that have no prices at all, which usually means a misspelling.
	UnknownProviders []string
	LeftOut          LeftOut

	Actual   Scenario // as recorded; it has no Choices
	Baseline Scenario // with routing off
	Policies []Scenario
}

// LeftOut counts the sized runs that are in no Scenario.
type LeftOut struct {
	// Unpriced runs have no price as they ran, or none on the first provider.
	Unpriced int64
	// CannotCreate runs are of a size that none of the providers can create.
	CannotCreate int64
}

// Scenario is one way of assigning the runs to providers.
type Scenario struct {
	Policy Policy
	// Usage counts as Unpriced the runs that were left out because this side has no price for them.
	Usage
	// AssumesFullCPU means that some of the cost is a ceiling.
	AssumesFullCPU bool
	Choices        []SizeChoice // smallest size first
}

// SizeChoice is where the runs of one machine would have gone.
type SizeChoice struct {
	Machine
	Candidate
	Usage
}

// MeanStartTime returns the choices' start time in milliseconds, weighted by runs, if every one is known.
func (s Scenario) MeanStartTime() (ms float64, known bool) {
	for _, choice := range s.Choices {
		if !choice.StartTime.Known() {
			return 0, false
		}
		ms += choice.StartTime.Value * float64(choice.AllRuns()) / float64(s.AllRuns())
	}
	return ms, len(s.Choices) > 0
}

// LastProviders returns the list that the organization's clients last asked about, if any has.
func (s *Service) LastProviders(ctx context.Context, caller account.Caller) ([]string, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return s.decisionWriter.providerList(ctx, caller.Org.ID)
}

// SplitProviders reads a list as a person types it. A name may hold spaces, so they separate names only where each word is one.
func (p Prices) SplitProviders(text string) (providers []string) {
	isUnknown := func(name string) bool {
		_, known := p.Resolve(name)
		return !known
	}
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",;\r\n", r) }) {
		names := strings.Fields(item)
		if whole := strings.Join(names, " "); len(names) > 1 && (!isUnknown(whole) || slices.ContainsFunc(names, isUnknown)) {
			names = []string{whole}
		}
		for _, name := range names {
			provider, _ := p.Resolve(name)
			providers = append(providers, provider)
		}
	}
	return providers
}

// Simulate routes the request's sized runs as each policy would now, and stores nothing.
func (s *Service) Simulate(ctx context.Context, caller account.Caller, request ReportRequest, providers []string) (Simulation, error) {
	query, err := s.ResolveReport(caller, request)
	if err != nil {
		return Simulation{}, err
	}
	if providers, err = distinctProviders(providers); err != nil {
		return Simulation{}, err
	}
	prices, err := s.Prices(ctx, caller)
	if err != nil {
		return Simulation{}, err
	}

	sim := newSimulator(query, providers, prices, func(m Machine, able []string) (RoutingInput, error) {
		return s.routingInput(ctx, query.OrgID, able, m, waitForMedians)
	})
	err = s.store.Report(ctx, query, func(r ReportReader) error { return r.EachSizedRun(ctx, sim.add) })
	for _, scenario := range append(sim.scenarios, &sim.Actual) {
		if err == nil {
			err = scenario.Cost.Check()
		}
	}
	return sim.finish(), err
}
