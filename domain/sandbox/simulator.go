package sandbox

import (
	"cmp"
	"slices"

	"autopilot/domain"
)

// simulator adds up a Simulation, a run at a time.
type simulator struct {
	Simulation
	query        ReportQuery
	prices       Prices
	routingInput func(m Machine, providers []string) (RoutingInput, error)

	// scenarios are the baseline and then the policies. Each list of candidates in chosen is in the same order.
	scenarios []*Scenario
	chosen    map[machineOn][]Candidate
	choices   []map[machineOn]*SizeChoice
}

type machineOn struct {
	Machine
	provider string
}

func newSimulator(query ReportQuery, providers []string, prices Prices, input func(Machine, []string) (RoutingInput, error)) *simulator {
	s := &simulator{query: query, prices: prices, routingInput: input, chosen: map[machineOn][]Candidate{}}
	s.Period = query.Period
	s.Providers = providers
	for _, name := range providers {
		if !slices.Contains(prices.Providers(), domain.Normalize(name)) {
			s.UnknownProviders = append(s.UnknownProviders, name)
		}
	}

	s.Policies = domain.Map(Policies, func(policy Policy) Scenario { return Scenario{Policy: policy} })
	s.scenarios = []*Scenario{&s.Baseline}
	for i := range s.Policies {
		s.scenarios = append(s.scenarios, &s.Policies[i])
	}
	s.choices = domain.Map(s.scenarios, func(*Scenario) map[machineOn]*SizeChoice { return map[machineOn]*SizeChoice{} })
	return s
}

func (s *simulator) add(run Run) error {
	candidates, err := s.choose(run)
	if err != nil {
		return err
	}
	actual := run.ChargeAt(s.query.Now)
	switch {
	case len(candidates) == 0:
		s.LeftOut.CannotCreate++
		return nil
	case actual.Unpriced || candidates[0].Terms == nil: // where the baseline has a price, so has each policy's choice
		s.LeftOut.Unpriced++
		s.Actual.Unpriced += countIf(actual.Unpriced, 1)
		for i, scenario := range s.scenarios {
			scenario.Unpriced += countIf(candidates[i].Terms == nil, 1)
		}
		return nil
	}

	s.addTo(&s.Actual, actual)
	for i, candidate := range candidates {
		run.Terms = candidate.Terms
		usage := s.addTo(s.scenarios[i], run.ChargeAt(s.query.Now))
		key := machineOn{Machine: run.Machine, provider: candidate.Provider}
		if s.choices[i][key] == nil {
			s.choices[i][key] = &SizeChoice{Machine: run.Machine, Candidate: candidate}
		}
		s.choices[i][key].Usage = s.choices[i][key].Add(usage)
	}
	return nil
}

func (s *simulator) addTo(scenario *Scenario, charge Charge) Usage {
	usage := charge.TotalsIn(s.query.Period, s.query.Basis).Usage
	scenario.Usage = scenario.Add(usage)
	scenario.AssumesFullCPU = scenario.AssumesFullCPU || charge.CostIsCeiling
	return usage
}

// choose returns each scenario's provider for a run, or nothing if none can create it. Like the wrapper, it leaves
// out providers that cannot create the size. The provider that the run was on has shown that it can.
func (s *simulator) choose(run Run) ([]Candidate, error) {
	key := machineOn{Machine: run.Machine, provider: run.Provider}
	if candidates, known := s.chosen[key]; known {
		return candidates, nil
	}
	able := slices.DeleteFunc(slices.Clone(s.Providers), func(name string) bool {
		return domain.Normalize(name) != run.Provider && !s.prices.For(name).CanCreate(run.Size.Shape)
	})
	s.chosen[key] = nil
	if len(able) == 0 {
		return nil, nil
	}

	input, err := s.routingInput(run.Machine, able)
	if err != nil {
		return nil, err
	}
	input.Prices = s.prices
	s.chosen[key] = []Candidate{input.candidate(able[0])}
	for _, policy := range Policies {
		input.Settings.Enabled = true
		input.Settings.Policy = policy
		ranked, _ := input.Decide()
		s.chosen[key] = append(s.chosen[key], ranked[0])
	}
	return s.chosen[key], nil
}

func (s *simulator) finish() Simulation {
	for i, scenario := range s.scenarios {
		for _, choice := range s.choices[i] {
			scenario.Choices = append(scenario.Choices, *choice)
		}
		slices.SortFunc(scenario.Choices, func(a, b SizeChoice) int {
			return cmp.Or(
				cmp.Compare(a.Size.VCPUs, b.Size.VCPUs),
				cmp.Compare(a.Size.MemoryMiB, b.Size.MemoryMiB),
				cmp.Compare(a.Name(), b.Name()),
				cmp.Compare(a.Provider, b.Provider),
			)
		})
	}
	return s.Simulation
}
