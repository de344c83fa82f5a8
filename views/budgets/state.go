package budgets

import (
	"slices"

	"autopilot/domain/budget"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// state is how an allowance stands. The later ones need attention sooner.
type state int

const (
	within state = iota
	headingOver
	near
	atMaximum
	exceeded
)

func stateOfUsage(b budget.Budget, u budget.Usage) state {
	switch {
	case u.Exceeded:
		return exceeded
	case b.MaxRunning > 0 && u.Running >= b.MaxRunning:
		return atMaximum
	case b.IsNear(u.Cost):
		return near
	case b.IsExceededBy(u.Forecast):
		return headingOver
	default:
		return within
	}
}

// stateOf returns the state of a budget's worst allowance.
func stateOf(s budget.Status) state {
	if !s.IsPerValue() {
		return stateOfUsage(s.Budget, s.Usage)
	}
	states := []state{within}
	for _, v := range s.Values {
		states = append(states, stateOfUsage(s.Budget, v.Usage))
	}
	return slices.Max(states)
}

func (s state) tone() ui.Tone {
	return [...]ui.Tone{within: ui.Good, headingOver: ui.Warn, near: ui.Warn, atMaximum: ui.Bad, exceeded: ui.Bad}[s]
}

func (s state) String() string {
	return [...]string{within: "Within limit", headingOver: "Heading over", near: "Near limit", atMaximum: "At maximum", exceeded: "Limit reached"}[s]
}

// describeState counts the values that have reached the limit, where each has its own.
func describeState(s budget.Status) string {
	if s.ExceededValues > 0 {
		return format.Count(s.ExceededValues) + " of " + format.Count(s.ValueCount) + " at limit"
	}
	return stateOf(s).String()
}

// fullest returns the allowance that a budget's meter shows. The sum of a per-value budget is no measure of its limit.
func fullest(s budget.Status) budget.ValueUsage {
	if !s.IsPerValue() {
		return budget.ValueUsage{Usage: s.Usage}
	}
	var found budget.ValueUsage
	for i, v := range s.Values {
		if i == 0 || share(s.Budget, v.Usage) > share(s.Budget, found.Usage) {
			found = v
		}
	}
	return found
}

// share returns how much of an allowance is used: of its dollars or, if it has no such limit, of its running sandboxes.
func share(b budget.Budget, u budget.Usage) float64 {
	if b.Limit > 0 {
		return ui.Share(u.Cost, b.Limit)
	}
	return ui.Share(u.Running, b.MaxRunning)
}
