// Package alerttext puts the monitors' findings into plain words, and links each to its page.
// A message is also read days later and far away, so it gives dates and names the time zone.
package alerttext

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"autopilot/domain"
	"autopilot/domain/monitor"
	"autopilot/domain/sandbox"
	"autopilot/domain/spend"
	"autopilot/views/citab"
	"autopilot/views/format"
	"autopilot/views/sandboxes"
	"autopilot/views/ui"
)

// Wording is a monitor.Wording.
type Wording struct{}

var productNames = map[spend.Product]string{spend.Sandboxes: "sandboxes", spend.CI: "CI jobs", spend.All: "sandboxes and CI jobs"}

// Spike links to the whole day, whose chart shows the hour beside the others.
func (Wording) Spike(s monitor.Spike) monitor.Message {
	const clock = "15:04"
	date := s.Period.From.Format(time.DateOnly)
	link := ui.Link{Path: sandboxes.ManagedPath}.With("from", date, "to", date)
	title := "Sandbox spend has spiked"
	if s.Product == spend.CI {
		link = link.At(citab.OverviewPath)
		title = "CI spend has spiked"
	}

	usual := "nothing"
	if s.Usual > 0 {
		usual = format.Money(s.Usual)
	}
	hour := "That hour"
	if s.InProgress() {
		hour = "That whole hour"
	}
	text := fmt.Sprintf("%s cost %s from %s to %s on %s (%s). %s usually costs %s.", format.Capital(productNames[s.Product]), format.Money(s.Cost),
		s.Period.From.Format(clock), s.Period.To.Format(clock), format.Date(s.Period.From, s.Period.From.Location()), s.Period.From.Location(), hour, usual)

	switch cause := s.Cause; {
	case cause.Tag.Key != "":
		tag := cause.Tag.Key + ": " + cmp.Or(cause.Tag.Value, "(empty)")
		title += " for " + tag
		text += fmt.Sprintf(" Those tagged %s account for %s.", tag, format.Money(cause.Cost))
		link = link.With("tag_key", cause.Tag.Key).Set("tag_value", cause.Tag.Value)
	case cause.Repository != "":
		title += " in " + cause.Repository
		text += fmt.Sprintf(" The workflow %s accounts for %s.", cmp.Or(cause.Workflow.Key(), "with no name"), format.Money(cause.Cost))
		link = link.With("repository", cause.Repository, "workflow_path", cause.Workflow.Path)
	case s.Product == spend.CI:
		text += " No one workflow is behind it."
	default:
		text += " No one tag is behind it."
	}
	return monitor.Message{Title: title, Text: text, Path: link.String()}
}

// Forgotten describes the most expensive one, and sums them all.
func (Wording) Forgotten(f monitor.Forgotten) monitor.Message {
	top := f.Runs[0]
	example := fmt.Sprintf("%s on %s has run for %s, where others like it usually run for %s.",
		top.ID, sandboxProvider(top.Provider), format.Duration(top.Length.Truncate(time.Minute)), format.Duration(top.Usual))

	message := monitor.Message{Title: "A sandbox seems forgotten", Path: ForgottenLink(f.Runs).String()}
	spent := "It has cost %s, and costs %s an hour."
	if len(f.Runs) > 1 {
		message.Title = format.Count(len(f.Runs)) + " sandboxes seem forgotten"
		example = "For example, " + example
		spent = "Together they have cost %s, and cost %s an hour."
	}
	spent = fmt.Sprintf(spent, format.Money(f.Cost), format.Money(f.Hourly))
	switch {
	case f.Unpriced == len(f.Runs):
		spent = "The cost is unknown, for lack of a price."
	case f.Unpriced > 0:
		spent += " That leaves out " + format.Count(f.Unpriced) + " with no price."
	}
	message.Text = example + " " + spent
	return message
}

// ForgottenLink leads to the one sandbox, or to all that are running, oldest first. runs must not be empty.
func ForgottenLink(runs []monitor.ForgottenRun) ui.Link {
	if len(runs) == 1 {
		return sandboxes.SandboxLink(runs[0].Key)
	}

	// The period goes on to the present, since History shows only the cost that accrued within it.
	starts := domain.Map(runs, func(run monitor.ForgottenRun) time.Time { return run.StartedAt.UTC() })
	link := ui.Link{Path: sandboxes.HistoryPath}.With(
		"state", string(sandbox.Running),
		"capped", "false",
		"order", "oldest",
		"from", slices.MinFunc(starts, time.Time.Compare).Format(time.RFC3339),
	)
	if !slices.ContainsFunc(runs, func(run monitor.ForgottenRun) bool { return run.Provider != runs[0].Provider }) {
		link = link.With("provider", runs[0].Provider)
	}
	return link
}
