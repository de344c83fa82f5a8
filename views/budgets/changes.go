package budgets

import (
	"autopilot/views/format"
	"autopilot/views/ui"
)

// ChangeSubject returns the wording of what the audit log holds about a budget, whose subject is its name.
func ChangeSubject(name string, names ui.Names) ui.ChangeSubject {
	return ui.ChangeSubject{Title: name, Required: "period", Fields: []ui.ChangeField{
		{Name: "name", Label: "Name", Format: ui.Verbatim, Implied: name},
		{Name: "product", Label: "Product", Format: labelAmong(productOptions)},
		{Name: "provider", Label: "Provider", Empty: "Any", Format: ui.FormatAs(names.Of)},
		{Name: "tag_key", Label: "Tag key", Format: ui.Verbatim},
		{Name: "tag_value", Label: "Tag value", Format: ui.Verbatim},
		{Name: "repository", Label: "Repository", Empty: "Any"},
		{Name: "period", Label: "Period", Format: labelAmong(periodOptions)},
		{Name: "limit_usd", Label: "Limit", Empty: "None", Format: ui.FormatAs(format.Limit)},
		{Name: "max_running", Label: "Maximum running", Empty: "None"},
		{Name: "action", Label: "At the limit", Format: labelAmong(actionOptions)},
	}}
}

func changeSubjects(names ui.Names) func(name string) ui.ChangeSubject {
	return func(name string) ui.ChangeSubject { return ChangeSubject(name, names) }
}

func labelAmong(options []ui.Option) ui.ValueFormat {
	labels := ui.Names{}
	for _, option := range options {
		labels[option.Value] = option.Label
	}
	return ui.FormatAs(labels.Of)
}
