// Package budgets draws the Budgets pages, and puts budgets into words for other pages and for alerts.
package budgets

import (
	"autopilot/domain"
	"autopilot/domain/budget"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
	"autopilot/views/ui"
)

// The pages' addresses. A budget's name is in the query, since it may hold any character.
const (
	Path       = "/autopilot/budgets"
	NewPath    = Path + "/new"
	BudgetPath = Path + "/budget"
	EditPath   = BudgetPath + "/edit"
	RemovePath = BudgetPath + "/remove"
)

// The Sandboxes and CI tabs import this package for "Set a budget", so it cannot import their addresses.
const (
	sandboxesPath      = "/autopilot/sandboxes"
	sandboxHistoryPath = sandboxesPath + "/history"
	ciPath             = "/autopilot/ci"
)

// Link returns the address of a budget's page.
func Link(name string) ui.Link {
	return ui.Link{Path: BudgetPath}.With("name", name)
}

// NewLink returns the address of the form for a new budget on a scope. A tag with no value gives each value its own allowance.
func NewLink(scope spend.Scope) ui.Link {
	return ui.Link{Path: NewPath}.With(
		"product", string(scope.Product),
		"provider", scope.Provider,
		"repository", scope.Repository,
		"tag_key", scope.Tag.Key,
		"tag_value", scope.Tag.Value,
	)
}

// rowsLink leads to the spend behind one allowance. Where no one page has it all, it leads to the budget's own.
func rowsLink(b budget.Budget, value string, span domain.Period) ui.Link {
	switch scope := b.Scope(value); {
	case !scope.HasCI():
		return sandboxesLink(scope, span)
	case !scope.HasSandboxes():
		return ciLink(scope, span)
	default:
		return Link(b.Name)
	}
}

func sandboxesLink(scope spend.Scope, span domain.Period) ui.Link {
	link := during(sandboxesPath, span).With("provider", scope.Provider)
	if scope.Tag.Value == "" {
		return link.With("group_by", scope.Tag.Key)
	}
	return link.With("tag_key", scope.Tag.Key, "tag_value", scope.Tag.Value)
}

// ciLink cannot narrow to a provider, but the page has a row for each.
func ciLink(scope spend.Scope, span domain.Period) ui.Link {
	return during(ciPath, span).With("repository", scope.Repository)
}

func during(path string, span domain.Period) ui.Link {
	return ui.Link{Path: path}.With("from", span.From.Format(dateLayout), "to", lastDay(span).Format(dateLayout))
}

func editLink(name string) ui.Link {
	return Link(name).At(EditPath)
}

// ownLimitLink opens the form for a budget that takes one value out of a per-value budget.
func ownLimitLink(b budget.Budget, value string) ui.Link {
	values := valuesOf(b)
	return NewLink(b.Scope(value)).With("period", values.Get("period"), "action", values.Get("action"), "max_running", values.Get("max_running"))
}

// runsLink leads to the list of a scope's runs, with one more filter.
func runsLink(scope spend.Scope, span domain.Period, filter, value string) ui.Link {
	return sandboxesLink(scope, span).At(sandboxHistoryPath).With("group_by", "", filter, value)
}

func sandboxLink(key sandbox.Key) ui.Link {
	return ui.Link{Path: sandboxHistoryPath + "/sandbox"}.With("provider", key.Provider, "id", key.ID)
}
