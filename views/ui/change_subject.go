package ui

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/audit"
	"autopilot/domain/audit/auditlog"
	"autopilot/views/format"
)

// ChangeSubject says how Recent changes words one subject of the audit log, which stores the API's names and JSON values.
// Whatever it leaves out is still shown, in plain words.
type ChangeSubject struct {
	Title  string
	Fields []ChangeField // in the order of the subject's form
	// Required names a field that has a value for as long as the subject exists. It marks a save as Added or Removed.
	Required string
	// Match describes a field whose name is not fixed, such as a runner's label. It is tried before Fields, and may be nil.
	Match func(audit.Change) (ChangeField, bool)
}

// ChangeField says how Recent changes words one field.
type ChangeField struct {
	Name   string
	Label  string
	Empty  string      // what no value means, such as "No limit"; without it, a first value is shown alone
	Format ValueFormat // nil for the plain form: On or Off, a time in the organization's zone, a list with commas
}

// ValueFormat words a JSON value, or reports false if it cannot read it. Empty text counts as no value.
type ValueFormat func(value string) (text string, ok bool)

// FormatAs returns the format of a field whose values decode as T.
func FormatAs[T any](write func(T) string) ValueFormat {
	return func(value string) (string, bool) {
		var decoded T
		if err := json.Unmarshal([]byte(value), &decoded); err != nil {
			return "", false
		}
		return write(decoded), true
	}
}

// saveEvent is what a save did to its subject as a whole.
type saveEvent string

const (
	edited  saveEvent = ""
	added   saveEvent = "Added"
	removed saveEvent = "Removed"
)

func (s ChangeSubject) eventOf(entry auditlog.Entry) saveEvent {
	for _, change := range entry.Changes {
		switch {
		case change.Field == s.Required && change.From == audit.Unset:
			return added
		case change.Field == s.Required && change.To == audit.Unset:
			return removed
		}
	}
	return edited
}

// changeLine is one field's change in words. from is empty if only one value is worth showing.
type changeLine struct {
	label string
	from  string
	to    string
}

// lines leaves out a field that reads the same before and after, such as a discount that went from unset to 0.
// For a subject that was added or removed, it lists the values that it has or had.
func (s ChangeSubject) lines(entry auditlog.Entry, zone *time.Location) []changeLine {
	changes := slices.SortedStableFunc(slices.Values(entry.Changes), func(a, b audit.Change) int {
		return cmp.Compare(s.position(a.Field), s.position(b.Field))
	})
	event := s.eventOf(entry)

	var lines []changeLine
	for _, change := range changes {
		field := s.fieldOf(change)
		from := field.describe(change.From, zone)
		to := field.describe(change.To, zone)
		switch {
		case from == to:
		case event == removed && change.To == audit.Unset:
			lines = append(lines, changeLine{label: field.Label, to: from})
		case event != edited:
			lines = append(lines, changeLine{label: field.Label, to: to})
		default:
			lines = append(lines, changeLine{label: field.Label, from: from, to: cmp.Or(to, "Not set")})
		}
	}
	return lines
}

// position returns a field's index in Fields, or their count if it is not among them.
func (s ChangeSubject) position(name string) int {
	if i := slices.IndexFunc(s.Fields, func(field ChangeField) bool { return field.Name == name }); i >= 0 {
		return i
	}
	return len(s.Fields)
}

func (s ChangeSubject) fieldOf(change audit.Change) ChangeField {
	if s.Match != nil {
		if field, ok := s.Match(change); ok {
			return field
		}
	}
	if i := s.position(change.Field); i < len(s.Fields) {
		return s.Fields[i]
	}
	return ChangeField{Label: format.Capital(spaced(change.Field))}
}

func (f ChangeField) describe(value string, zone *time.Location) string {
	if value == audit.Unset {
		return f.Empty
	}
	if f.Format != nil {
		if text, ok := f.Format(value); ok {
			return cmp.Or(text, f.Empty)
		}
	}

	var decoded any
	if err := json.Unmarshal([]byte(value), &decoded); err != nil {
		return value
	}
	return cmp.Or(plainValue(decoded, zone), f.Empty)
}

// plainValue words any decoded JSON value.
func plainValue(value any, zone *time.Location) string {
	switch value := value.(type) {
	case bool:
		return OnOff(value)
	case float64:
		return format.Number(value)
	case string:
		if at, err := time.Parse(time.RFC3339, value); err == nil {
			return format.Time(at, zone)
		}
		return value
	case []any:
		items := domain.Map(value, func(item any) string { return plainValue(item, zone) })
		return cmp.Or(strings.Join(items, ", "), "None")
	case map[string]any:
		names := slices.Sorted(maps.Keys(value))
		return strings.Join(domain.Map(names, func(name string) string { return spaced(name) + " " + plainValue(value[name], zone) }), ", ")
	default:
		return ""
	}
}

func spaced(name string) string {
	return strings.ReplaceAll(name, "_", " ")
}

// OnOff writes a switch's value.
func OnOff(on bool) string {
	if on {
		return "On"
	}
	return "Off"
}

// YesNo writes the answer to a question.
func YesNo(yes bool) string {
	if yes {
		return "Yes"
	}
	return "No"
}
