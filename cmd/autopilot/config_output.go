package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"autopilot/domain/config"
	"autopilot/handlers/api"
	"autopilot/views/format"
)

// maxKeptShown keeps what is left alone from burying what changes.
const maxKeptShown = 20

var actionSigns = map[config.Action]string{config.Add: "+", config.Update: "~", config.Remove: "-"}

// describeOutcome writes each change with its fields, then what was kept, and last a summary.
func describeOutcome(outcome api.ConfigOutcome, applied bool) string {
	var out strings.Builder
	counts := map[config.Action]int{}
	for _, change := range outcome.Changes {
		counts[change.Action]++
		fmt.Fprintf(&out, "%s %s\n", actionSigns[change.Action], subjectOf(change))
		for _, field := range change.Fields {
			fmt.Fprintf(&out, "    %s\n", describeField(field))
		}
		out.WriteString("\n")
	}
	writeKept(&out, outcome.Kept)

	org := printable(outcome.Organization)
	added, updated, removed := counts[config.Add], counts[config.Update], counts[config.Remove]
	switch {
	case len(outcome.Changes) == 0:
		fmt.Fprintf(&out, "Nothing to change in %s.\n", org)
	case applied:
		fmt.Fprintf(&out, "Applied to %s: %d added, %d changed, %d removed.\n", org, added, updated, removed)
	default:
		fmt.Fprintf(&out, "In %s: %d to add, %d to change, %d to remove.\n", org, added, updated, removed)
	}
	return out.String()
}

func writeKept(out *strings.Builder, kept []api.ConfigChange) {
	if len(kept) == 0 {
		return
	}
	out.WriteString("Not in the file, and kept unless you give --prune:\n")
	for _, change := range kept[:min(len(kept), maxKeptShown)] {
		var fields []string
		for _, field := range change.Fields {
			fields = append(fields, printable(field.Field))
		}
		if change.Action == config.Remove {
			fmt.Fprintf(out, "    %s\n", subjectOf(change))
		} else {
			fmt.Fprintf(out, "    %s (%s)\n", subjectOf(change), strings.Join(fields, ", "))
		}
	}
	if more := len(kept) - maxKeptShown; more > 0 {
		fmt.Fprintf(out, "    and %s more\n", format.Count(more))
	}
	out.WriteString("\n")
}

func subjectOf(change api.ConfigChange) string {
	if change.Name == "" {
		return change.Section
	}
	return change.Section + ": " + printable(change.Name)
}

func describeField(field api.ConfigFieldChange) string {
	name := printable(field.Field)
	switch {
	case field.From == nil:
		return fmt.Sprintf("+ %s: %s", name, describeValue(field.To))
	case field.To == nil:
		return fmt.Sprintf("- %s: %s", name, describeValue(field.From))
	default:
		return fmt.Sprintf("~ %s: %s -> %s", name, describeValue(field.From), describeValue(field.To))
	}
}

// describeValue writes JSON, in which text has quotes and so cannot be taken for a number.
func describeValue(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return printable(strings.TrimSpace(text.String()))
}

// printable escapes text that could start a line of its own, or command a terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
