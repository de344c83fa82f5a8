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
	Actual    Outcome // as recorded; it has no Picks
	Baseline  Outcome // with routing off
	Policies  []Outcome
}

// Outcome is one way of placing the sandboxes.
type Outcome struct {
	Policy Policy
	Figures
	Unpriced int64
	Picks    []Pick // smallest size first
}

// Pick is where the sandboxes of one size would have gone.
type Pick struct {
	Size Size
	Candidate
	Figures
}

// MeanStartTime returns the picks' start time in milliseconds, weighted by sandboxes, if every one is known.
func (o Outcome) MeanStartTime() (ms float64, known bool) {
	for _, pick := range o.Picks {
		if !pick.StartTime.Known() {
			return 0, false
		}
		ms += pick.StartTime.Value * float64(pick.Sandboxes) / float64(o.Sandboxes)
	}
	return ms, len(o.Picks) > 0
}

// LastProviders returns the list that the organization's clients last asked about, if any has.
func (s *Service) LastProviders(ctx context.Context, caller account.Caller) ([]string, error) {
	if err := caller.Require(account.ScopeRead); err != nil {
		return nil, err
	}
	return s.journal.providerList(ctx, caller.Org.ID)
}

// Simulate routes the query's sized sandboxes as each policy would now, and stores nothing.
func (s *Service) Simulate(ctx context.Context, caller account.Caller, query Query, providers []string) (Simulation, error) {
	selection, err := s.selection(caller, query)
	if err != nil {
		return Simulation{}, err
	}
	if providers, err = distinctProviders(providers); err != nil {
		return Simulation{}, err
	}

	result := Simulation{Period: selection.Period, Providers: providers}
	picks := map[Size][]Pick{}
	err = s.store.EachSizedRun(ctx, selection, func(size Size, actual Totals) error {
		if picks[size] == nil {
			q, err := s.question(ctx, selection.OrgID, providers, size)
			if err != nil {
				return err
			}
			picks[size] = q.picks()
		}
		result.Actual.Figures = result.Actual.Plus(actual.Figures)
		result.Actual.Unpriced = result.Actual.Unpriced + actual.Unpriced
		for i := range picks[size] {
			picks[size][i].add(actual.RunMS)
		}
		return nil
	})

	result.Baseline = outcome("", picks, 0)
	for i, policy := range Policies {
		result.Policies = append(result.Policies, outcome(policy, picks, i+1))
	}
	return result, err
}

// picks returns the baseline, and then the choice of each of Policies.
func (q Question) picks() []Pick {
	picks := []Pick{{Size: q.Size, Candidate: q.candidate(q.Providers[0])}}
	for _, policy := range Policies {
		q.Settings.Enabled = true
		q.Settings.Policy = policy
		candidates, _ := q.Decide()
		picks = append(picks, Pick{Size: q.Size, Candidate: candidates[0]})
	}
	return picks
}

func (p *Pick) add(runMS int64) {
	var cost pricing.Money
	if p.Terms != nil {
		cost = p.Terms.Cost(time.Duration(runMS) * time.Millisecond)
	}
	p.Figures = p.Plus(Figures{Sandboxes: 1, RunMS: runMS, Cost: cost})
}

func outcome(policy Policy, picks map[Size][]Pick, column int) Outcome {
	result := Outcome{Policy: policy}
	smallestFirst := func(a, b Size) int {
		return cmp.Or(cmp.Compare(a.VCPUs, b.VCPUs), cmp.Compare(a.MemoryMiB, b.MemoryMiB), cmp.Compare(a.Class, b.Class))
	}
	for _, size := range slices.SortedFunc(maps.Keys(picks), smallestFirst) {
		pick := picks[size][column]
		result.Picks, result.Figures = append(result.Picks, pick), result.Plus(pick.Figures)
		result.Unpriced += oneIf(pick.Terms == nil) * pick.Sandboxes
	}
	return result
}
