package budgets

import (
	"fmt"

	"autopilot/domain/alert"
	"autopilot/domain/budget"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// Wording is the budget.Wording of alerts. It names the period by its date, since a message is also read days later.
func Wording(c budget.Crossing) (title, text, path string) {
	verb := "has passed 80% of"
	switch {
	case c.Type == alert.BudgetExceeded:
		verb = "has reached"
	case c.IsExceededBy(c.Spent):
		// A destination may want only warnings, so one is sent after a jump too, and must not suggest that there is room left.
		verb = "has passed 80% and already reached"
	}
	title = fmt.Sprintf("Budget “%s” %s its %s limit", c.Name, verb, format.Limit(c.Limit))

	covered := c.Budget
	if c.IsPerValue() {
		title += " for " + describeTag(c.TagKey, c.Value)
		covered.TagValue = describeValue(c.Value)
	}

	text = fmt.Sprintf("%s have cost %s %s, which is %s of the limit. %s",
		describeScope(covered, nil), format.Money(c.Spent), describeSpan(c.Period, c.Span), format.Percent(ui.Share(c.Spent, c.Limit)), consequence(c))
	return title, text, rowsLink(c.Budget, c.Value, c.Span).String()
}

// consequence says what happens to creates.
func consequence(c budget.Crossing) string {
	refused := describeRefusal(c.Budget)
	until := " until " + dateOf(c.Span.To) + ", or until the limit is raised."

	switch isReached := c.IsExceededBy(c.Spent); {
	case !c.Scope("").HasSandboxes():
		return "Jobs keep running, since a budget never holds one back."
	case !c.Blocks():
		return "This budget only alerts, so nothing is refused."
	case isReached && c.Action == budget.Stop:
		return "Clients are asked to stop the running sandboxes, and new ones are " + refused + until
	case isReached:
		return "Running sandboxes carry on, and new ones are " + refused + until
	case c.Action == budget.Stop:
		return "At the limit, clients will be asked to stop the running sandboxes, and new ones will be " + refused + "."
	default:
		return "At the limit, new sandboxes will be " + refused + "."
	}
}

func describeRefusal(b budget.Budget) string {
	if b.Provider != "" {
		return "sent to another provider or refused"
	}
	return "refused"
}
