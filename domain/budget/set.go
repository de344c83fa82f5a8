package budget

import (
	"time"

	"autopilot/domain/spend"
)

// State is what a server must know to tell whether its copy of an organization's budgets is current.
type State struct {
	Version int64
	// BlockingSince is the Version since which there has been a blocking budget without a break, or zero.
	BlockingSince int64
	Zone          *time.Location
}

// Set is all of an organization's budgets.
type Set struct {
	State
	Budgets []Budget // by name

	named map[namedValue]bool
}

// namedValue is a tag that a budget names, with what must match for that budget to replace a per-value one.
type namedValue struct {
	product          spend.Product
	period           Period
	action           Action
	provider         string
	tagKey, tagValue string
}

// NewSet returns the set of budgets.
func NewSet(state State, budgets []Budget) Set {
	set := Set{State: state, Budgets: budgets, named: map[namedValue]bool{}}
	for _, b := range budgets {
		if b.TagValue != "" {
			set.named[b.naming(b.Provider, b.TagValue)] = true
		}
	}
	return set
}

func (b Budget) naming(provider, value string) namedValue {
	return namedValue{product: b.Product, period: b.Period, action: b.Action, provider: provider, tagKey: b.TagKey, tagValue: value}
}

// exempts reports whether a per-value budget leaves a value to a budget of its own. That one must cover all the same
// providers, or the value would be left with no limit on the others.
func (s Set) exempts(b Budget, value string) bool {
	return b.IsPerValue() && (s.named[b.naming("", value)] || s.named[b.naming(b.Provider, value)])
}
