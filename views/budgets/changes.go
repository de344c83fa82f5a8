package budgets

import (
	"autopilot/domain/pricing"
	"autopilot/views/ui"
)

// changeSubjects returns the wording of what the audit log holds about budgets, whose subjects are their names.
func changeSubjects(names ui.Names) func(name string) ui.ChangeSubject {
	fields := []ui.ChangeField{
		{Name: "product", Label: "Product", Format: labelAmong(productOptions)},
		{Name: "provider", Label: "Provider", Empty: "Any", Format: ui.FormatAs(names.Of)},
		{Name: "tag_key", Label: "Tag key", Format: verbatim},
		{Name: "tag_value", Label: "Tag value", Format: verbatim},
		{Name: "repository", Label: "Repository", Empty: "Any"},
		{Name: "period", Label: "Period", Format: labelAmong(periodOptions)},
		{Name: "limit_usd", Label: "Limit", Empty: "None", Format: ui.FormatAs[pricing.Money](describeLimit)},
		{Name: "max_running", Label: "Maximum running", Empty: "None"},
		{Name: "action", Label: "At the limit", Format: labelAmong(actionOptions)},
		// The row's title is already the name.
		{Name: "name", Label: "Name", Format: ui.FormatAs(func(string) string { return "" })},
	}
	return func(name string) ui.ChangeSubject {
		return ui.ChangeSubject{Title: name, Fields: fields, Required: "period"}
	}
}

// verbatim keeps a tag that looks like a time from being shown as one.
var verbatim = ui.FormatAs(func(text string) string { return text })

func labelAmong(options []ui.Option) ui.ValueFormat {
	labels := ui.Names{}
	for _, option := range options {
		labels[option.Value] = option.Label
	}
	return ui.FormatAs(labels.Of)
}
