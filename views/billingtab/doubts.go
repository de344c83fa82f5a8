package billingtab

import (
	"strconv"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/billing/statements"
	"autopilot/domain/spend"
	"autopilot/views/citab"
	"autopilot/views/format"
	"autopilot/views/sandboxes"
)

// doubtWords is a doubt as the checklist puts it, with the link that leads to fixing it.
type doubtWords struct {
	title, reason string
	action, href  string
}

func wordDoubt(c statements.Closing, zone *time.Location, d statements.Doubt) doubtWords {
	if !d.Since.IsZero() {
		c.Period = domain.Period{From: d.Since, To: c.Period.From}
		d.Since = time.Time{}
		words := wordDoubt(c, zone, d)
		words.title += ", in closed months"
		return words
	}
	if d.Kind == statements.UnusedMarkups {
		title := format.Plural(d.Count, "exception has", "exceptions have") + " no statement: " + strings.Join(domain.Map(d.Names, strconv.Quote), ", ")
		return doubtWords{title, "If one is misspelled, the value that was meant gets the usual markup.", "See the values", "#statements"}
	}
	if c.Product == spend.CI {
		return wordCIDoubt(c, zone, d)
	}
	runs := format.Plural(d.Count, "run", "runs")
	history := func(pairs ...string) string { return inMonth(c, zone, sandboxes.HistoryPath, pairs...).String() }
	split := inMonth(c, zone, sandboxes.ManagedPath, "group_by", c.GroupBy)

	switch d.Kind {
	case statements.Unpriced:
		return doubtWords{runs + " with no price", "Their cost is on no statement.", "Add prices", sandboxes.PricesPath + "#unpriced"}
	case statements.Capped:
		return doubtWords{runs + " capped", "With no sign of life, a run is charged for 24 hours. It may have been shorter or longer.", "End or void them", history("capped", "true")}
	case statements.Running:
		return doubtWords{runs + " still running", "If one has stopped and that was never reported, it is charged too much.", "Review them", history("state", "running", "capped", "false")}
	case statements.DefaultSize:
		return doubtWords{runs + " of an assumed size", "A run that reports no size has its provider's default.", "Review them", history("default_size", "true")}
	case statements.FullCPU:
		return doubtWords{runs + " charged for a CPU that was always busy", "Their provider bills only busy time, which was not reported.", "Set the usual share", sandboxes.PricesPath}
	case statements.Repricing:
		return doubtWords{"A repricing of " + domain.Join(d.Names) + " is under way", "Until it ends, some of its " + runs + " have the old price.", "See its progress", sandboxes.PricesPath}
	case statements.Untagged:
		return doubtWords{"Runs with no " + c.GroupBy, "They are on a statement of their own. To move one, send its start again with the tag.", "See the split", split.String()}
	}

	const reason = "Each spelling gets a statement of its own. To move a run, void it and report it again under a new id."
	if len(d.Names) == 0 {
		return doubtWords{format.Count(d.Count) + " more values differ from another only by case or spaces", reason, "See the split", split.String()}
	}
	names := strings.Join(domain.Map(d.Names, strconv.Quote), ", ")
	return doubtWords{names + " differ only by case or spaces", reason, "Compare them", split.With("group_search", strings.TrimSpace(d.Names[0])).String()}
}

func wordCIDoubt(c statements.Closing, zone *time.Location, d statements.Doubt) doubtWords {
	jobs := format.Plural(d.Count, "job", "jobs")
	switch d.Kind {
	case statements.Unpriced:
		return doubtWords{jobs + " with no price", "Their cost is on no statement.", "Price their runners", citab.RunnersPath + "#own-runners"}
	case statements.Estimated:
		return doubtWords{jobs + " estimated", "GitHub has not reported their end.", "Review them", inMonth(c, zone, citab.JobsPath, "estimated", "true").String()}
	case statements.Repricing:
		return doubtWords{"A repricing of " + domain.Join(d.Names) + " is under way", "Until it ends, some of " + jobs + " have the old price.", "See the runners", citab.RunnersPath}
	default:
		return doubtWords{"The import from GitHub is not finished", "Some of the month's jobs may be missing.", "See its progress", citab.SetupPath}
	}
}
