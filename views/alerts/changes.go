package alerts

import (
	"autopilot/views/format"
	"autopilot/views/ui"
)

// ChangeSubject returns the wording of what the audit log holds about a destination, whose subject is its name.
func ChangeSubject(name string) ui.ChangeSubject {
	return ui.ChangeSubject{Title: name, Required: "kind", Fields: []ui.ChangeField{
		{Name: "name", Label: "Name", Format: ui.Verbatim, Implied: name},
		{Name: "kind", Label: "Kind", Format: ui.FormatAs(format.Capital)},
		{Name: "host", Label: "Host"},
		{Name: "url", Label: "URL", Format: ui.FormatAs(format.Capital)},
		{Name: "secret", Label: "Secret", Format: ui.FormatAs(format.Capital)},
		{Name: "types", Label: "Alerts", Empty: describeTypes(nil), Format: ui.FormatAs(describeTypes)},
	}}
}
