package sandbox

import (
	"cmp"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

// SizedRun is as much of a run as a what-if needs, which reads every one. Of the facets it has the provider and those about the cost.
type SizedRun struct {
	Charge
	Machine   Machine
	ActiveCPU *time.Duration
}

// on returns the run's charge under other terms.
func (r SizedRun) on(terms *pricing.Terms) Charge {
	billed := Run{ActiveCPU: r.ActiveCPU, Terms: terms}
	r.Cost = *billed.cost(terms, time.Duration(r.RunMS)*time.Millisecond)
	r.CostIsCeiling = billed.CostIsCeiling()
	return r.Charge
}

// simulator adds up a Simulation, a run at a time.
type simulator struct {
	Simulation
	query        ReportQuery
	prices       Prices
	routingInput func(m Machine, providers []string) (RoutingInput, error)

	// scenarios are the baseline and then the policies. Each list in choices is in the same order.
	scenarios []*Scenario
	choices   map[machineOn][]SizeChoice
}

// machineOn is a machine and the provider that it really ran on.
type machineOn struct {
	Machine
	provider string
}

func newSimulator(query ReportQuery, providers []string, prices Prices, input func(Machine, []string) (RoutingInput, error)) *simulator {
	s := &simulator{query: query, prices: prices, routingInput: input, choices: map[machineOn][]SizeChoice{}}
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
	return s
}

func (s *simulator) add(run SizedRun) error {
	key := machineOn{Machine: run.Machine, provider: run.Provider}
	choices, known := s.choices[key]
	if !known {
		var err error
		if choices, err = s.choose(key); err != nil {
			return err
		}
		s.choices[key] = choices
	}

	switch {
	case len(choices) == 0:
		s.LeftOut.CannotCreate++
	case run.Unpriced || choices[0].Terms == nil: // where the baseline has a price, so has each policy's choice
		s.LeftOut.Unpriced++
		s.Actual.Unpriced += countIf(run.Unpriced, 1)
		for i, scenario := range s.scenarios {
			scenario.Unpriced += countIf(choices[i].Terms == nil, 1)
		}
	default:
		s.addTo(&s.Actual, run.Charge)
		for i, scenario := range s.scenarios {
			choices[i].Usage = choices[i].Add(s.addTo(scenario, run.on(choices[i].Terms)))
		}
	}
	return nil
}

func (s *simulator) addTo(scenario *Scenario, charge Charge) Usage {
	usage := charge.TotalsIn(s.query.Period, s.query.Basis).Usage
	scenario.Usage = scenario.Add(usage)
	scenario.AssumesFullCPU = scenario.AssumesFullCPU || charge.CostIsCeiling
	return usage
}

// choose returns each scenario's provider for a machine, or nothing if none can create it. Like the wrapper, it leaves
// out providers that cannot create the size. The provider that it ran on has shown that it can.
func (s *simulator) choose(m machineOn) ([]SizeChoice, error) {
	able := slices.DeleteFunc(slices.Clone(s.Providers), func(name string) bool {
		return domain.Normalize(name) != m.provider && !s.prices.For(name).CanCreate(m.Size.Shape)
	})
	if len(able) == 0 {
		return nil, nil
	}
	input, err := s.routingInput(m.Machine, able)
	if err != nil {
		return nil, err
	}

	input.Prices = s.prices
	choices := []SizeChoice{{Machine: m.Machine, Candidate: input.candidate(able[0])}}
	for _, policy := range Policies {
		input.Settings.Enabled = true
		input.Settings.Policy = policy
		ranked, _ := input.Decide()
		choices = append(choices, SizeChoice{Machine: m.Machine, Candidate: ranked[0]})
	}
	return choices, nil
}

func (s *simulator) finish() Simulation {
	for i, scenario := range s.scenarios {
		var all []SizeChoice
		for _, choices := range s.choices {
			if len(choices) > 0 && choices[i].AllRuns() > 0 {
				all = append(all, choices[i])
			}
		}
		slices.SortFunc(all, compareChoices)

		// Runs of one machine that came from different providers may have gone to the same one.
		for _, choice := range all {
			last := len(scenario.Choices) - 1
			if last >= 0 && compareChoices(scenario.Choices[last], choice) == 0 {
				scenario.Choices[last].Usage = choice.Add(scenario.Choices[last].Usage)
			} else {
				scenario.Choices = append(scenario.Choices, choice)
			}
		}
	}
	return s.Simulation
}

func compareChoices(a, b SizeChoice) int {
	return cmp.Or(
		cmp.Compare(a.Size.VCPUs, b.Size.VCPUs),
		cmp.Compare(a.Size.MemoryMiB, b.Size.MemoryMiB),
		cmp.Compare(a.Name(), b.Name()),
		cmp.Compare(a.Provider, b.Provider),
	)
}
