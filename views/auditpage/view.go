// Package auditpage holds the Audit log page.
package auditpage

import (
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/views/audittext"
	"autopilot/views/ui"
)

// Path is the address of the Audit log page.
const Path = "/settings/audit"

const exportPath = "/api/v1/tenant/audit/export.csv"

// View is the Audit log page.
type View struct {
	auditlog.Page
	Filters ui.Form
	wording audittext.Wording
	first   ui.Link // the first page under the same filters
	here    ui.Link
}

// NewView returns the page for a request, still without its entries.
func NewView(request auditlog.Request, cursor string, wording audittext.Wording) View {
	filters := []string{"area", request.Areas, "who", request.Who, "search", request.Search, "from", request.From, "to", request.To}
	first := ui.Link{Path: Path}.With(filters...)
	return View{Filters: ui.NewForm(filters...), wording: wording, first: first, here: first.With("cursor", cursor)}
}

func (v View) isFiltered() bool {
	return len(v.first.Query) > 0
}

func areaOptions() []ui.Option {
	options := []ui.Option{{Label: "Everything"}, {Value: string(auditlog.AllButSignIns), Label: "All but sign-ins"}}
	return append(options, domain.Map(audit.Areas, func(area audit.Area) ui.Option {
		return ui.Option{Value: string(area), Label: audittext.AreaLabel(area)}
	})...)
}

// dateField is a date picker, unless the address holds something that one would drop, such as a time.
func (v View) dateField(name, label string) ui.Field {
	field := ui.Field{Name: name, Label: label}
	value := v.Filters.Get(name)
	if _, err := time.Parse(time.DateOnly, value); err == nil || value == "" {
		field.Type = "date"
	}
	return field
}
