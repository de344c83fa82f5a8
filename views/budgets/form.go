package budgets

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/budget"
	"autopilot/domain/pricing"
	"autopilot/domain/spend"
	"autopilot/views/format"
	"autopilot/views/ui"
)

const (
	// PreviewField is sent by the button that shows the form again and saves nothing.
	PreviewField = "preview"
	// ShownField holds the Fingerprint of the budget that a Remove button's page showed.
	ShownField = "budget"

	// suggestedNameBytes leaves room in a name for a number that tells it from another.
	suggestedNameBytes = 90
)

var (
	productOptions = []ui.Option{
		{Value: string(spend.Sandboxes), Label: "Sandboxes"},
		{Value: string(spend.CI), Label: "CI"},
		{Value: string(spend.All), Label: "Sandboxes and CI"},
	}
	periodOptions = []ui.Option{
		{Value: string(budget.Day), Label: "Day"},
		{Value: string(budget.Week), Label: "Week, from Monday"},
		{Value: string(budget.Month), Label: "Month"},
	}
	actionOptions = []ui.Option{
		{Value: string(budget.Alert), Label: "Alert", Hint: "Only raise alerts, at 80% and 100%."},
		{Value: string(budget.Block), Label: "Refuse", Hint: "Also refuse new sandboxes."},
		{Value: string(budget.Stop), Label: "Stop", Hint: "Also ask clients to stop running ones."},
	}
)

// FormView is what the page that adds or edits a budget shows.
type FormView struct {
	Form ui.Form
	// Editing is the name of the budget that is edited, and is empty for a new one.
	Editing string
	// Existing is the name of a budget that the person may have meant to edit.
	Existing string
	// IsSuggested is set while the limit is the one that was suggested.
	IsSuggested bool
	// Preview is nil if the form does not describe a budget.
	Preview *budget.Preview

	Names        ui.Names
	TagKeys      []string
	Repositories []string
}

// Title is the page's.
func (v FormView) Title() string {
	if v.Editing == "" {
		return "Add a budget"
	}
	return "Edit " + v.Editing
}

func (v FormView) action() string {
	if v.Editing == "" {
		return NewPath
	}
	return editLink(v.Editing).String()
}

func (v FormView) back() string {
	if v.Editing == "" {
		return Path
	}
	return Link(v.Editing).String()
}

func (v FormView) providerOptions() []ui.Option {
	options := domain.Map(slices.Collect(maps.Keys(v.Names)), func(name string) ui.Option { return ui.Option{Value: name, Label: v.Names.Of(name)} })
	slices.SortFunc(options, func(a, b ui.Option) int {
		return cmp.Or(strings.Compare(domain.Normalize(a.Label), domain.Normalize(b.Label)), strings.Compare(a.Value, b.Value))
	})
	return append([]ui.Option{{Label: "Any provider"}}, options...)
}

func (v FormView) limitHint() string {
	if v.IsSuggested {
		return "Suggested: a quarter above the highest so far, rounded up."
	}
	return "For each period."
}

// EditForm returns the form of a stored budget. It has no field for the name, which is the budget's identity.
func EditForm(b budget.Budget) ui.Form {
	return ui.Form{Values: valuesOf(b)}.AsSaved()
}

// NewForm returns the form that a NewLink opens, as yet with no name and no limit.
func NewForm(query url.Values) ui.Form {
	defaults := valuesOf(budget.Budget{Product: spend.Sandboxes, Period: budget.Month, Action: budget.Alert})
	form := ui.NewForm()
	for name := range defaults {
		form.Values.Set(name, cmp.Or(query.Get(name), defaults.Get(name)))
	}
	for _, name := range []string{"product", "provider", "period", "action"} {
		form.Values.Set(name, domain.Normalize(form.Get(name)))
	}
	return form
}

// Fingerprint changes whenever any setting of a budget does.
func Fingerprint(b budget.Budget) string {
	return valuesOf(b).Encode()
}

func valuesOf(b budget.Budget) url.Values {
	maxRunning := ""
	if b.MaxRunning > 0 {
		maxRunning = format.Number(b.MaxRunning)
	}
	return ui.NewForm(
		"product", string(b.Product),
		"provider", b.Provider,
		"tag_key", b.TagKey,
		"tag_value", b.TagValue,
		"repository", b.Repository,
		"period", string(b.Period),
		"limit_usd", LimitValue(b.Limit),
		"max_running", maxRunning,
		"action", string(b.Action),
	).Values
}

// LimitValue writes a limit as its field holds it.
func LimitValue(limit pricing.Money) string {
	if limit == 0 {
		return ""
	}
	return format.Number(limit.Dollars())
}

// SuggestName names a budget after what it covers.
func SuggestName(b budget.Budget, names ui.Names) string {
	name := cmp.Or(b.TagValue, b.Repository)
	if b.IsPerValue() {
		name = "Each " + b.TagKey
	}
	switch {
	case name == "":
		name = describeScope(b, names)
	case b.Provider != "":
		name += " on " + names.Of(b.Provider)
	}
	return domain.Truncate(strings.Join(strings.Fields(name), " "), suggestedNameBytes)
}
