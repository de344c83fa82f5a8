// Package audittext puts the whole audit log into the words of the forms, for the page, the API and the export alike.
// An area with pages of its own words its subjects there, in changes.go.
package audittext

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/domain/pricing"
	"autopilot/views/alerts"
	"autopilot/views/billingtab"
	"autopilot/views/budgets"
	"autopilot/views/citab"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

var areaLabels = map[audit.Area]string{
	audit.Sandboxes:    "Sandboxes",
	audit.Corrections:  "Corrections",
	audit.CI:           "CI",
	audit.Suggestions:  "Suggestions",
	audit.Budgets:      "Budgets",
	audit.Billing:      "Billing",
	audit.Alerts:       "Alerts",
	audit.Keys:         "Keys",
	audit.People:       "People",
	audit.Organization: "Organization",
	audit.ListPrices:   "List prices",
	audit.SignIns:      "Sign-ins",
}

// AreaLabel returns what an area is called.
func AreaLabel(area audit.Area) string {
	return cmp.Or(areaLabels[area], string(area))
}

// Wording words one organization's entries. It is an auditlog.Wording.
type Wording struct {
	Zone *time.Location
	// A provider of both products can have a name for each.
	SandboxProviders ui.Names
	RunnerProviders  ui.Names
}

// Describe words an entry.
func (w Wording) Describe(entry auditlog.Entry) ui.Save {
	return w.subjectOf(entry).Describe(entry, w.Zone)
}

// Text returns the words of Describe, for a search.
func (w Wording) Text(entry auditlog.Entry) string {
	save := w.Describe(entry)
	words := []string{save.Title, save.Action}
	for _, change := range save.Changes {
		words = append(words, change.Label, change.FromText, change.ToText)
	}
	return strings.Join(words, " ")
}

// SignInEvents returns the words for each event of a sign-in.
func (Wording) SignInEvents() map[string]string {
	return signInEvents
}

func (w Wording) subjectOf(entry auditlog.Entry) ui.ChangeSubject {
	switch subject := entry.Subject; entry.Area {
	case audit.Sandboxes:
		return sandboxes.ChangeSubjects(w.SandboxProviders)(subject)
	case audit.Corrections:
		return sandboxes.CorrectionSubject(subject, w.SandboxProviders)
	case audit.CI:
		return citab.ChangeSubject(subject, w.RunnerProviders)
	case audit.Suggestions:
		return citab.SuggestionSubject(subject, w.RunnerProviders)
	case audit.Budgets:
		return budgets.ChangeSubject(subject, w.allProviders())
	case audit.Billing:
		return billingtab.ChangeSubject(subject, w.allProviders())
	case audit.Alerts:
		return alerts.ChangeSubject(subject)
	case audit.ListPrices:
		return w.listPricesSubject(subject)
	default:
		return accountSubject(entry.Area, subject)
	}
}

func (w Wording) allProviders() ui.Names {
	names := ui.Names{}
	maps.Copy(names, w.SandboxProviders)
	maps.Copy(names, w.RunnerProviders)
	return names
}

func (w Wording) listPricesSubject(subject string) ui.ChangeSubject {
	list := func(names ui.Names) ui.ValueFormat {
		return ui.FormatAs(func(providers []string) string { return domain.Join(domain.Map(providers, names.Of)) })
	}
	return ui.ChangeSubject{Title: subject, Action: func(auditlog.Entry) string { return "Imported" }, Fields: []ui.ChangeField{
		{Name: string(pricing.KindSandbox), Label: "Sandbox providers", Format: list(w.SandboxProviders)},
		{Name: string(pricing.KindRunners), Label: "Runner providers", Format: list(w.RunnerProviders)},
		{Name: string(pricing.KindImages), Label: "Current runner images", Format: ui.FormatAs(func([]string) string { return "Replaced" })},
		{Name: string(pricing.KindBenchmark), Label: "Benchmarks", Format: list(w.SandboxProviders)},
	}}
}
