package budgets

import (
	"cmp"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/budget"
	"autopilot/views/format"
	"autopilot/views/ui"
)

const dateLayout = time.DateOnly

var presentPeriods = map[budget.Period]string{budget.Day: "today", budget.Week: "this week", budget.Month: "this month"}

// describeScope says what a budget covers, such as "Sandboxes on Modal tagged customer: acme".
func describeScope(b budget.Budget, names ui.Names) string {
	scope := b.Scope("")
	words := []string{"Sandboxes and CI"}
	switch {
	case !scope.HasCI():
		words = []string{"Sandboxes"}
	case !scope.HasSandboxes():
		words = []string{"CI jobs"}
	}

	if b.Provider != "" {
		words = append(words, "on", names.Of(b.Provider))
	}
	switch {
	case b.Repository != "":
		words = append(words, "in", b.Repository)
	case b.IsPerValue():
		words = append(words, "of each", b.TagKey)
	case b.TagKey != "":
		words = append(words, "tagged", describeTag(b.TagKey, b.TagValue))
	}
	return strings.Join(words, " ")
}

func describeTag(key, value string) string {
	return key + ": " + describeValue(value)
}

func describeValue(value string) string {
	return cmp.Or(value, "(empty)")
}

// describeLimits says what a budget allows, such as "$50 a day and 20 running at once".
func describeLimits(b budget.Budget) string {
	var limits []string
	if b.Limit > 0 {
		limits = append(limits, format.Limit(b.Limit)+" a "+string(b.Period))
	}
	if b.MaxRunning > 0 {
		limits = append(limits, format.Count(b.MaxRunning)+" running at once")
	}
	return strings.Join(limits, " and ")
}

// describeSpan names one of a budget's periods, to follow a verb: "on Nov 3, 2026", "in November 2026".
func describeSpan(period budget.Period, span domain.Period) string {
	if period == budget.Day {
		return "on " + spanName(period, span)
	}
	return "in " + spanName(period, span)
}

func spanName(period budget.Period, span domain.Period) string {
	switch period {
	case budget.Day:
		return dateOf(span.From)
	case budget.Week:
		return "the week of " + dateOf(span.From)
	default:
		return span.From.Format("January 2006")
	}
}

// dateOf writes a bound of a budget's period, which is already in the organization's zone.
func dateOf(t time.Time) string {
	return format.Date(t, t.Location())
}

func lastDay(span domain.Period) time.Time {
	return span.To.Add(-time.Nanosecond)
}

// inAll marks a figure of the whole budget, where it stands beside those of its fullest value.
// One value is enough, since another can be refused before it has run anything.
func inAll(s budget.Status) string {
	if s.ValueCount > 0 {
		return " in all"
	}
	return ""
}

// describeUnpriced counts what is missing from a budget's spend.
func describeUnpriced(b budget.Budget, count int64) string {
	switch scope := b.Scope(""); {
	case !scope.HasCI():
		return format.Plural(count, "unpriced run", "unpriced runs")
	case !scope.HasSandboxes():
		return format.Plural(count, "unpriced job", "unpriced jobs")
	default:
		return format.Plural(count, "unpriced run or job", "unpriced runs or jobs")
	}
}
