// Package alerts holds the pages of alerts, their deliveries and their destinations.
package alerts

import (
	"net/url"
	"time"

	"autopilot/domain"
	"autopilot/domain/alert"
	"autopilot/domain/audit/auditlog"
	"autopilot/views/format"
	"autopilot/views/ui"
)

// The addresses of the pages and their forms.
const (
	Path             = alert.PagePath
	DeliveriesPath   = Path + "/deliveries"
	DestinationsPath = Path + "/destinations"
	EditPath         = DestinationsPath + "/edit"
	RemovePath       = DestinationsPath + "/remove"
	SecretPath       = DestinationsPath + "/secret"
	TestPath         = DestinationsPath + "/test"
)

// Frame is what every view has.
type Frame struct {
	Here    ui.Link
	Zone    *time.Location
	IsAdmin bool
}

// ListView is the list of alerts.
type ListView struct {
	Frame
	Alerts []alert.Entry
	Next   string
	// Unsent says that no destination exists. Only an admin can tell.
	Unsent bool
}

// DeliveriesView is the list of messages.
type DeliveriesView struct {
	Frame
	Messages []alert.Message
	Next     string
}

// DestinationsView is the list of destinations, with the form for a new one.
type DestinationsView struct {
	Frame
	Destinations []alert.Summary
	Form         ui.Form
	Changes      []auditlog.Entry
	Saved        alert.Saved    // shown if it has a new secret
	Tested       *alert.Message // the test that was just sent
}

// EditView is the form of one destination.
type EditView struct {
	Frame
	Destination alert.Summary
	Form        ui.Form
}

// EditForm returns a destination's form. Its URL is always empty.
func EditForm(d alert.Summary) ui.Form {
	form := ui.NewForm("kind", string(d.Kind), "url", "")
	form.Values["types"] = domain.Map(d.Types, func(t alert.Type) string { return string(t) })
	return form.AsSaved()
}

func editLink(d alert.Summary) string {
	return ui.Link{Path: EditPath, Query: url.Values{"name": {d.Name}}}.String()
}

func (f Frame) tabs() []ui.Tab {
	tabs := []ui.Tab{{Label: "Alerts", Path: Path}, {Label: "Deliveries", Path: DeliveriesPath}}
	if f.IsAdmin {
		tabs = append(tabs, ui.Tab{Label: "Destinations", Path: DestinationsPath})
	}
	return tabs
}

func (f Frame) filter(name string) string {
	return domain.Normalize(f.Here.Query.Get(name))
}

func (f Frame) isFiltered() bool {
	return f.filter("type") != "" || f.filter("status") != ""
}

var (
	typeOptions = domain.Map(alert.Types, func(t alert.Type) ui.Option { return ui.Option{Value: string(t), Label: t.Label()} })
	kindOptions = []ui.Option{
		{Value: string(alert.Slack), Label: "Slack", Hint: "An incoming webhook's URL. People read the message."},
		{Value: string(alert.Webhook), Label: "Webhook", Hint: "Your own program gets signed JSON."},
	}
	statusOptions = []ui.Option{
		{Label: "Open and closed"}, {Value: string(alert.StatusOpen), Label: "Open"}, {Value: string(alert.StatusClosed), Label: "Closed"},
	}
	stateOptions = append([]ui.Option{{Label: "Any outcome"}}, domain.Map(alert.States, func(s alert.State) ui.Option {
		return ui.Option{Value: string(s), Label: format.Capital(string(s))}
	})...)
)

func describeTypes(types []alert.Type) string {
	if len(types) == 0 {
		return "Every type"
	}
	return domain.Join(domain.Map(types, alert.Type.Label))
}

func toneOf(e alert.Entry) ui.Tone {
	switch {
	case e.Status == alert.StatusClosed:
		return ui.Neutral
	case e.Type == alert.BudgetExceeded:
		return ui.Bad
	default:
		return ui.Warn
	}
}

func describeState(m alert.Message) (ui.Tone, string) {
	switch {
	case m.State == alert.Delivered:
		return ui.Good, "Delivered"
	case m.State == alert.Failed:
		return ui.Bad, "Failed"
	case m.State == alert.Canceled:
		return ui.Neutral, "Canceled"
	case m.Problem != "":
		return ui.Warn, "Retrying"
	default:
		return ui.Info, "Sending"
	}
}

// describeAttempts says what the state's badge does not.
func describeAttempts(m alert.Message, zone *time.Location) string {
	attempts := format.Plural(m.Attempts, "attempt", "attempts")
	switch {
	case m.State == alert.Canceled:
		return "The destination was removed."
	case m.State == alert.Failed:
		return m.Problem + " Given up after " + attempts + "."
	case m.Problem != "":
		return m.Problem + " " + attempts + " so far, and the next at " + format.Time(m.NextAttemptAt, zone) + "."
	case m.State == alert.Delivered && m.Attempts > 1:
		return "It took " + attempts + ", the last at " + format.Time(m.AttemptedAt, zone) + "."
	default:
		return ""
	}
}
