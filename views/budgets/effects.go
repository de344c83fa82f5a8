package budgets

import (
	"autopilot/domain/budget"
	"autopilot/views/format"
)

// describeEffects says what a budget does, in a sentence for each thing.
func describeEffects(b budget.Budget) (effects []string) {
	each := ""
	if b.IsPerValue() {
		each = " for each " + b.TagKey
	}
	limit := format.Limit(b.Limit) + " a " + string(b.Period) + each

	if b.Limit > 0 {
		effects = append(effects, "Raises an alert at 80% and at 100% of "+limit+".")
	}
	if !b.Blocks() {
		return effects
	}
	if b.Limit > 0 {
		effects = append(effects, "Refuses a create whose expected cost would take spend past that limit.")
	}
	if b.MaxRunning > 0 {
		effects = append(effects, "Refuses a create while "+format.Plural(b.MaxRunning, "sandbox is", "sandboxes are")+" running"+each+".")
	}
	if b.Provider != "" {
		effects = append(effects, "Where routing can move the create to another provider, it does that instead.")
	}
	if stopsSandboxes(b) {
		effects = append(effects, "Asks clients to stop the running sandboxes once spend has reached the limit.")
	}
	if b.Scope("").HasCI() && b.Limit > 0 {
		effects = append(effects, "CI jobs count toward the limit, but are never refused or stopped.")
	}
	return effects
}

// describeIdleSetting names the setting of a budget that has no effect, if there is one, and says why.
func describeIdleSetting(b budget.Budget) string {
	switch {
	case b.Action != budget.Alert && !b.Blocks():
		return "Refusing and stopping have no effect here, since no budget holds back a CI job. This one only alerts."
	case b.Action == budget.Stop && b.Limit == 0:
		return "Stopping has no effect without a limit in dollars. A maximum of running sandboxes only refuses creates."
	case b.Action == budget.Alert && b.MaxRunning > 0:
		return "The maximum of running sandboxes has no effect, since this budget only alerts and a maximum only refuses creates."
	default:
		return ""
	}
}

func stopsSandboxes(b budget.Budget) bool {
	return b.Blocks() && b.Action == budget.Stop && b.Limit > 0
}

// describeAction is a word for the most that a budget really does.
func describeAction(b budget.Budget) string {
	switch {
	case stopsSandboxes(b):
		return "Stops"
	case b.Blocks():
		return "Refuses"
	case b.Limit > 0:
		return "Alerts"
	default:
		return "Nothing"
	}
}

// describeRunning sets running sandboxes against the maximum, if there is one.
func describeRunning(b budget.Budget, running int64) string {
	switch {
	case !b.Scope("").HasSandboxes():
		return format.None
	case b.MaxRunning == 0:
		return format.Count(running)
	default:
		return format.Count(running) + " of " + format.Count(b.MaxRunning)
	}
}

func describeRefused(s budget.Status) string {
	if !s.Blocks() && s.Refused == 0 {
		return format.None
	}
	return format.Count(s.Refused)
}
