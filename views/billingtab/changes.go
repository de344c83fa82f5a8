package billingtab

import (
	"strings"

	"autopilot/domain"
	"autopilot/domain/billing/bills"
	"autopilot/views/format"
	"autopilot/views/ui"
)

var closingFields = []ui.ChangeField{
	{Name: "statements", Label: "Statements", Format: ui.FormatAs(format.Count[int64])},
	{Name: "total_usd", Label: "Total", Format: ui.FormatAs(format.Money)},
	{Name: "markup_percent", Label: "Markup", Format: ui.FormatAs(func(percent float64) string { return format.Number(percent) + "%" })},
	{Name: "own_markups", Label: "Exceptions", Format: ui.FormatAs(format.Count[int64]), Implied: "0"},
}

// ChangeSubject returns the wording of what the audit log holds about closings and bills.
func ChangeSubject(subject string, names ui.Names) ui.ChangeSubject {
	switch {
	case strings.HasPrefix(subject, "Closing of "):
		return ui.ChangeSubject{Title: subject, Fields: closingFields, Required: "statements", Added: "Closed"}
	case strings.HasPrefix(subject, bills.AuditPrefix):
		return ui.ChangeSubject{Title: subject, Fields: billFields(names), Required: "billed_usd", Added: "Imported"}
	default:
		return ui.ChangeSubject{Title: subject}
	}
}

func billFields(names ui.Names) []ui.ChangeField {
	return []ui.ChangeField{
		{Name: "providers", Label: "Providers", Format: ui.FormatAs(func(list []string) string { return domain.Join(domain.Map(list, names.Of)) })},
		{Name: "first_day", Label: "First day", Format: ui.FormatAs(format.Day)},
		{Name: "last_day", Label: "Last day", Format: ui.FormatAs(format.Day)},
		{Name: "billed_usd", Label: "Billed", Format: ui.FormatAs(format.Money)},
		{Name: "replaced_usd", Label: "Replaced", Format: ui.FormatAs(format.Money)},
	}
}
