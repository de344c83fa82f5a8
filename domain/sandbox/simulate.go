package sandbox

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/account"
	"autopilot/domain/pricing"
)

// Simulation is what a period's sized sandboxes would have cost under each policy, beside what they did.
type Simulation struct {
	Period    domain.Period
	Providers []string
	Actual    Scenario // as recorded; it has no Choices
	Baseline  Scenario // with routing off
	Policies  []Scenario
}

// Scenario is one way of assigning the sandboxes to providers.
type Scenario struct {
	Policy Policy
	Usage
	Unpriced int64
	Choices  []SizeChoice // smallest size first
}

// SizeChoice is where the sandboxes of one size would have gone.
type SizeChoice struct {
	Size Size
	Candidate
	Usage
}

// MeanStartTime returns the choices' start time in milliseconds, weighted by sandboxes, if every one is known.
func (o Scenario) MeanStartTime() (ms float64, known bool) {
	for _, choice := range o.Choices {
		if !choice.StartTime.Known() {
			return 0, false
		}
		ms += choice.StartTime.Value * float64(choice.Sandboxes) / float64(o.Sandboxes)
	}
	return ms, len(o.Choices) > 0
}

// LastProviders returns the list that the organization's clients last asked about, if any has.
func (s *Service) LastProviders(ctx context.Context, caller account.Caller) ([]string, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return s.decisionWriter.providerList(ctx, caller.Org.ID)
}

// Simulate routes the request's sized sandboxes as each policy would now, and stores nothing.
func (s *Service) Simulate(ctx context.Context, caller account.Caller, request ReportRequest, providers []string) (Simulation, error) {
	query, err := s.reportQuery(caller, request)
	if err != nil {
		return Simulation{}, err
	}
	if providers, err = distinctProviders(providers); err != nil {
		return Simulation{}, err
	}

	result := Simulation{Period: query.Period, Providers: providers}
	choices := map[Size][]SizeChoice{}
	err = s.store.EachSizedRun(ctx, query, func(size Size, actual Totals) error {
		if choices[size] == nil {
			q, err := s.routingInput(ctx, query.OrgID, providers, size)
			if err != nil {
				return err
			}
			choices[size] = q.choices()
		}
		result.Actual.Usage = result.Actual.Add(actual.Usage)
		result.Actual.Unpriced += actual.Unpriced
		for i := range choices[size] {
			choices[size][i].add(actual.RunMS)
		}
		return nil
	})

	result.Baseline = scenario("", choices, 0)
	for i, policy := range Policies {
		result.Policies = append(result.Policies, scenario(policy, choices, i+1))
	}
	return result, err
}

// choices returns the baseline, and then the choice of each of Policies.
func (q RoutingInput) choices() []SizeChoice {
	choices := []SizeChoice{{Size: q.Size, Candidate: q.candidate(q.Providers[0])}}
	for _, policy := range Policies {
		q.Settings.Enabled = true
		q.Settings.Policy = policy
		candidates, _ := q.Decide()
		choices = append(choices, SizeChoice{Size: q.Size, Candidate: candidates[0]})
	}
	return choices
}

func (p *SizeChoice) add(runMS int64) {
	var cost pricing.Money
	if p.Terms != nil {
		cost = p.Terms.Cost(time.Duration(runMS) * time.Millisecond)
	}
	p.Usage = p.Add(Usage{Sandboxes: 1, RunMS: runMS, Cost: cost})
}

func scenario(policy Policy, choices map[Size][]SizeChoice, column int) Scenario {
	result := Scenario{Policy: policy}
	smallestFirst := func(a, b Size) int {
		return cmp.Or(cmp.Compare(a.VCPUs, b.VCPUs), cmp.Compare(a.MemoryMiB, b.MemoryMiB), cmp.Compare(a.Class, b.Class))
	}
	for _, size := range slices.SortedFunc(maps.Keys(choices), smallestFirst) {
		choice := choices[size][column]
		result.Choices = append(result.Choices, choice)
		result.Usage = result.Add(choice.Usage)
		result.Unpriced += oneIf(choice.Terms == nil) * choice.Sandboxes
	}
	return result
}
