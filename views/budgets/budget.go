package budgets

import (
	"fmt"

	"autopilot/domain/budget"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// stopsShown is how many of the sandboxes to stop are listed.
const stopsShown = 25

// BudgetView is what the page of one budget shows.
type BudgetView struct {
	budget.Status
	Names   ui.Names
	IsAdmin bool
	Stops   []budget.StopRequest // this budget's, for an admin
	// StopsUnknown is set if the sandboxes to stop could not be read.
	StopsUnknown bool
}

func (v BudgetView) conclude() (tone ui.Tone, headline, detail string) {
	state := stateOf(v.Status)
	shown := fullest(v.Status)
	subject := "This budget"
	if v.IsPerValue() {
		subject = "The " + v.TagKey + " “" + describeValue(shown.Value) + "”"
	}
	when := presentPeriods[v.Period]

	switch {
	case v.ExceededValues > 1:
		headline = fmt.Sprintf("%s values of %s have reached the limit %s.", format.Count(v.ExceededValues), v.TagKey, when)
	case state == exceeded:
		headline = subject + " has reached its limit " + when + "."
	case state == atMaximum:
		return state.tone(), "The maximum of running sandboxes is reached.", v.describeWait()
	case v.Limit == 0:
		return state.tone(), "There is room for more sandboxes.", ""
	case v.IsPerValue() && v.ValueCount == 0:
		return state.tone(), "No sandbox under this budget has run " + when + ".", ""
	default:
		headline = fmt.Sprintf("%s has %s left %s.", subject, format.Money(v.Limit-shown.Cost), when)
		return state.tone(), headline, v.describeCourse(shown.Usage)
	}
	return state.tone(), headline, consequence(budget.Crossing{Budget: v.Budget, Allowance: budget.Allowance{Span: v.Span, Spent: shown.Cost}})
}

func (v BudgetView) describeWait() string {
	if !v.Blocks() {
		return "This budget only alerts, so nothing is refused."
	}
	return "New ones are " + describeRefusal(v.Budget) + " until one ends."
}

func (v BudgetView) describeCourse(u budget.Usage) string {
	pace := "At its recent pace it ends the " + string(v.Period) + " at " + format.Money(u.Forecast)
	if v.IsExceededBy(u.Forecast) {
		return pace + ", which is " + format.Money(u.Forecast-v.Limit) + " over."
	}
	return pace + "."
}

func (v BudgetView) tiles() []ui.Tile {
	scope := v.Scope("")
	rows := rowsLink(v.Budget, "", v.Span).String()
	if scope.HasCI() && scope.HasSandboxes() {
		rows = "#spend"
	}

	spent := ui.MoneyTile("Spent", v.Cost, 0, format.Capital(presentPeriods[v.Period]), rows)
	forecast := ui.MoneyTile("Forecast", v.Forecast, 0, "By the end of "+dateOf(lastDay(v.Span)), rows)
	running := ui.Tile{Label: "Running", Value: describeRunning(v.Budget, v.Running), Hint: "Sandboxes, right now"}
	running.Href = runsLink(scope, v.Span, "state", "running").With("capped", "false").String()
	if v.IsPerValue() {
		spent.Hint += ", over " + format.Plural(v.ValueCount, "value", "values")
		running.Value = format.Count(v.Running)
	}
	if v.Unpriced > 0 {
		spent.Tone = ui.Warn
		spent.Hint += ", without " + describeUnpriced(v.Budget, v.Unpriced)
	}
	if !scope.HasSandboxes() {
		return []ui.Tile{spent, forecast}
	}

	refused := ui.Tile{Label: "Refused", Value: describeRefused(v.Status), Hint: "Creates, " + presentPeriods[v.Period], Href: "#effects"}
	return []ui.Tile{spent, forecast, running, refused}
}

func (v BudgetView) valuesSummary() string {
	summary := "Each has its own allowance. A value that has a budget of its own is left out, and so are untagged sandboxes."
	if v.ValueCount > len(v.Values) {
		return fmt.Sprintf("The top %d of %s. %s", len(v.Values), format.Count(v.ValueCount), summary)
	}
	return summary
}
