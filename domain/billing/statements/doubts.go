package statements

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/ci/reports"
	"autopilot/domain/pricing"
	"autopilot/domain/sandbox"
)

// DoubtKind is why some of a month's cost may be wrong. The values are stored, and are part of the JSON API.
type DoubtKind string

// The kinds of doubt.
const (
	Unpriced      DoubtKind = "unpriced"
	Capped        DoubtKind = "capped"
	Running       DoubtKind = "running"
	DefaultSize   DoubtKind = "default_size"
	FullCPU       DoubtKind = "assumes_full_cpu"
	Estimated     DoubtKind = "estimated"
	Importing     DoubtKind = "importing"
	Repricing     DoubtKind = "repricing"
	Untagged      DoubtKind = "untagged"
	UnusedMarkups DoubtKind = "unused_markups"
	CaseVariants  DoubtKind = "case_variants"
)

// maxListed is the most values, or sets of lookalike values, that are named.
const maxListed = 10

// Doubt is something to look at before closing a month. None prevents it, since a correction is billed in a later one.
type Doubt struct {
	Kind DoubtKind
	// Count is of runs or jobs, but of values for UnusedMarkups and CaseVariants. It is zero where there is no count.
	Count int64
	// Cost is what the month has for them now, or nil if that is not known.
	Cost *pricing.Money
	// Names are the provider or runner that is being repriced, or some of the values.
	Names []string
	// Since is when the first closed month began, for a doubt about the closed months. It is zero for one about this month.
	Since time.Time
}

func (c sandboxCosts) doubts(ctx context.Context, period, billable domain.Period) (doubts []Doubt, err error) {
	all, err := c.totals(ctx, period, sandbox.Filter{})
	if err != nil {
		return nil, err
	}
	if all.AllUnpriced() > 0 {
		doubts = append(doubts, Doubt{Kind: Unpriced, Count: all.AllUnpriced()})
	}

	type check struct {
		Doubt
		period domain.Period
		filter sandbox.Filter
	}
	checks := []check{
		{Doubt{Kind: Capped}, period, sandbox.Filter{Capped: new(true)}},
		{Doubt{Kind: Running}, period, sandbox.Filter{State: sandbox.Running, Capped: new(false)}},
		{Doubt{Kind: DefaultSize}, period, sandbox.Filter{DefaultSize: new(true)}},
	}
	for _, repricing := range c.repricings {
		if repricing.Since.Before(period.To) {
			checks = append(checks, check{Doubt{Kind: Repricing, Names: []string{repricing.Provider}}, billable, sandbox.Filter{Provider: repricing.Provider}})
		}
	}
	for _, check := range checks {
		totals, err := c.totals(ctx, check.period, check.filter)
		if err != nil {
			return nil, err
		}
		if check.Count = totals.AllRuns(); check.Count > 0 {
			check.Cost = &totals.Cost
			doubts = append(doubts, check.Doubt)
		}
	}

	if all.CostCeilings > 0 {
		doubts = append(doubts, Doubt{Kind: FullCPU, Count: all.CostCeilings})
	}
	return doubts, nil
}

func (c ciCosts) doubts(ctx context.Context, period, billable domain.Period) ([]Doubt, error) {
	labels, err := c.reader.LabelsBeingRepriced(ctx, period.To)
	if err != nil {
		return nil, err
	}

	unpriced := Doubt{Kind: Unpriced}
	estimated := Doubt{Kind: Estimated, Cost: new(pricing.Money)}
	repricing := Doubt{Kind: Repricing, Names: labels, Cost: new(pricing.Money)}
	err = c.eachSum(ctx, period, func(_ reports.Facets, jobs Line, unfinished estimates) {
		unpriced.Count += jobs.Unpriced
		estimated.Count += unfinished.count
		*estimated.Cost += unfinished.cost
	})
	if err == nil && len(labels) > 0 {
		err = c.eachSum(ctx, billable, func(facets reports.Facets, jobs Line, _ estimates) {
			if slices.ContainsFunc(labels, func(label string) bool { return domain.MatchWildcard(label, facets.Label) }) {
				repricing.Count += jobs.Count
				*repricing.Cost += jobs.Cost
			}
		})
	}

	doubts := slices.DeleteFunc([]Doubt{unpriced, estimated, repricing}, func(d Doubt) bool { return d.Count == 0 })
	if c.importing {
		doubts = append(doubts, Doubt{Kind: Importing})
	}
	return doubts, err
}

// allDoubts returns those of a month, and what would be missing from its adjustments or would be in them as a guess.
func allDoubts(ctx context.Context, c costs, month domain.Period, closed []closedMonth) ([]Doubt, error) {
	if len(closed) == 0 {
		return c.doubts(ctx, month, month)
	}
	before := domain.Period{From: closed[0].Period.From, To: month.From}
	doubts, err := c.doubts(ctx, month, domain.Period{From: before.From, To: month.To})
	if err != nil {
		return nil, err
	}

	earlier, err := c.doubts(ctx, before, before)
	for _, doubt := range earlier {
		if doubt.Kind == Unpriced || doubt.Kind == Capped {
			doubt.Since = before.From.UTC()
			doubts = append(doubts, doubt)
		}
	}
	return doubts, err
}

// doubts names the values that have a markup of their own and no statement, since one may be misspelled.
func (m Markups) doubts(statements map[Group]Statement) []Doubt {
	unused := slices.DeleteFunc(slices.Sorted(maps.Keys(m.ByValue)), func(value string) bool {
		_, isUsed := statements[Group{Value: value, Tagged: true}]
		return isUsed
	})
	if len(unused) == 0 {
		return nil
	}
	return []Doubt{{Kind: UnusedMarkups, Count: int64(len(unused)), Cost: new(pricing.Money), Names: unused[:min(len(unused), maxListed)]}}
}

// doubtsOfGroups finds cost that may be on the wrong statement.
func doubtsOfGroups(usage map[Group]Statement) (doubts []Doubt) {
	if untagged, found := usage[Group{}]; found {
		doubts = append(doubts, Doubt{Kind: Untagged, Cost: &untagged.Usage})
	}

	alike := map[string]Doubt{}
	for group, statement := range usage {
		if group.Tagged {
			key := domain.Normalize(group.Value)
			set := alike[key]
			alike[key] = Doubt{Kind: CaseVariants, Count: set.Count + 1, Cost: new(domain.OrZero(set.Cost) + statement.Usage), Names: append(set.Names, group.Value)}
		}
	}
	sets := slices.DeleteFunc(slices.Collect(maps.Values(alike)), func(set Doubt) bool { return set.Count == 1 })
	for _, set := range sets {
		slices.Sort(set.Names)
	}
	slices.SortFunc(sets, func(a, b Doubt) int {
		return cmp.Or(cmp.Compare(*b.Cost, *a.Cost), strings.Compare(a.Names[0], b.Names[0]))
	})

	if len(sets) > maxListed {
		rest := Doubt{Kind: CaseVariants, Cost: new(pricing.Money)}
		for _, set := range sets[maxListed:] {
			rest.Count += set.Count
			*rest.Cost += *set.Cost
		}
		sets = append(sets[:maxListed], rest)
	}
	return append(doubts, sets...)
}
