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

// ChangeSubject says how to word one subject of the audit log, which stores the API's names and JSON values.
// Whatever it leaves out is still shown, in plain words.
type ChangeSubject struct {
	Title  string
	Fields []ChangeField // in the order of the subject's form
	// Required names a field that has a value for as long as the subject exists. It marks a save as Added or Removed.
	Required string
	// Added and Removed replace those words, if the subject has better ones.
	Added, Removed string
	// Action names what a save did, such as "Voided", or returns "" to leave that to Required. It may be nil.
	Action func(auditlog.Entry) string
	// ActionWarns gives the action a warning's color.
	ActionWarns bool
	// Match describes a field whose name is not fixed, such as a runner's label. It is tried before Fields, and may be nil.
	Match func(audit.Change) (ChangeField, bool)
}

// ChangeField says how to word one field.
type ChangeField struct {
	Name   string
	Label  string
	Empty  string      // what no value means, such as "No limit"; without it, a first value is shown alone
	Format ValueFormat // nil for the plain form: On or Off, a time in the organization's zone, a list with commas
	// Implied is a value that goes without saying, such as the name that the title has. Its coming or going gets no line.
	Implied string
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

// Verbatim is the format of users' text, which must not be shown as a time just because it looks like one.
var Verbatim = FormatAs(func(text string) string { return text })

// Save is an entry of the audit log in words.
type Save struct {
	Title   string
	Action  string // empty for a plain edit
	Changes []FieldChange
	event   saveEvent
	warns   bool
}

// FieldChange is one field's change, as it is stored and in words.
type FieldChange struct {
	audit.Change
	Label            string
	FromText, ToText string // empty for no value, unless the field has words for that
	// Unworded marks a field or a value that the subject does not describe, and that is shown much as it is stored.
	Unworded bool
	implied  string
}

// saveEvent is what a save did to its subject as a whole.
type saveEvent int

const (
	edited saveEvent = iota
	added
	removed
)

// Describe words an entry, with its changes in the order of the form.
func (s ChangeSubject) Describe(entry auditlog.Entry, zone *time.Location) Save {
	save := Save{Title: s.Title, event: s.eventOf(entry), warns: s.ActionWarns}
	if s.Action != nil {
		save.Action = s.Action(entry)
	}
	switch save.event {
	case added:
		save.Action = cmp.Or(save.Action, s.Added, "Added")
	case removed:
		save.Action = cmp.Or(save.Action, s.Removed, "Removed")
	}

	for _, change := range entry.Changes {
		field, isKnown := s.fieldOf(change)
		from, readFrom := field.describe(change.From, zone)
		to, readTo := field.describe(change.To, zone)
		save.Changes = append(save.Changes, FieldChange{
			Change: change, Label: field.Label, FromText: from, ToText: to, Unworded: !isKnown || !readFrom || !readTo, implied: field.Implied,
		})
	}
	slices.SortStableFunc(save.Changes, func(a, b FieldChange) int { return cmp.Compare(s.position(a.Field), s.position(b.Field)) })
	return save
}

func (s ChangeSubject) eventOf(entry auditlog.Entry) saveEvent {
	switch change, found := entry.Change(s.Required); {
	case found && change.From == audit.Unset:
		return added
	case found && change.To == audit.Unset:
		return removed
	default:
		return edited
	}
}

// changeLine is one field's change as a page lists it. from is empty if only one value is worth showing.
type changeLine struct {
	label string
	from  string
	to    string
}

// lines leaves out a field that reads the same before and after, such as a discount that went from unset to 0.
// For a subject that was added or removed, it lists the values that it has or had.
func (s Save) lines() (lines []changeLine) {
	for _, c := range s.Changes {
		switch {
		case c.FromText == c.ToText, c.FromText+c.ToText == c.implied:
		case s.event == removed && c.To == audit.Unset:
			lines = append(lines, changeLine{label: c.Label, to: c.FromText})
		case s.event != edited:
			lines = append(lines, changeLine{label: c.Label, to: c.ToText})
		default:
			lines = append(lines, changeLine{label: c.Label, from: c.FromText, to: cmp.Or(c.ToText, "Not set")})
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

func (s ChangeSubject) fieldOf(change audit.Change) (field ChangeField, isKnown bool) {
	if s.Match != nil {
		if field, ok := s.Match(change); ok {
			return field, true
		}
	}
	if i := s.position(change.Field); i < len(s.Fields) {
		return s.Fields[i], true
	}
	return ChangeField{Label: format.Capital(spaced(change.Field))}, false
}

// describe reports false if the field's format cannot read the value, which it then gives in the plain form.
func (f ChangeField) describe(value string, zone *time.Location) (text string, ok bool) {
	if value == audit.Unset {
		return f.Empty, true
	}
	if f.Format != nil {
		if text, ok := f.Format(value); ok {
			return cmp.Or(text, f.Empty), true
		}
	}

	var decoded any
	if err := json.Unmarshal([]byte(value), &decoded); err != nil {
		return value, false
	}
	return cmp.Or(plainValue(decoded, zone), f.Empty), f.Format == nil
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
