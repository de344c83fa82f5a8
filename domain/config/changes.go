package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/budget"
	"autopilot/domain/ci/runners"
	"autopilot/domain/ci/settings"
	"autopilot/domain/sandbox"
)

// Action is what happens to an item. The values are part of the JSON API.
type Action string

// The actions of a Change.
const (
	Add    Action = "add"
	Update Action = "update"
	Remove Action = "remove"
)

// Change is what happens to one item.
type Change struct {
	Action  Action
	Section string
	Name    string // empty in a section that is not a list
	Fields  []FieldChange
}

// FieldChange is one field's values, each nil where it is not set. A name in a map or in Names is a field, such as pins.build.
type FieldChange struct {
	Field    string
	From, To any
}

// refusals has the items of a file that a plan could not use, by section and key.
type refusals map[string]map[string]Source

func (r refusals) add(section, key string, source Source) {
	if r[section] == nil {
		r[section] = map[string]Source{}
	}
	r[section][key] = source
}

// changesBetween lists what differs, in the order of a file. after says nothing true of an item that its plan refused, so such
// an item is listed as losing the fields that the file lacks.
func changesBetween(before, after state, refused refusals) []Change {
	sandboxes := func(s state) map[string]sandbox.Settings { return map[string]sandbox.Settings{"": s.sandboxes} }
	organization := func(s state) map[string]settings.LevelSnapshot {
		return map[string]settings.LevelSnapshot{"": s.ci.Levels[organizationKey]}
	}
	describeLevel := func(_ string, l settings.LevelSnapshot) (string, any) {
		return strings.TrimSpace(l.Key()), newLevel(l)
	}
	levels := changesIn(SectionLevels, refused, before.ci.Levels, after.ci.Levels, describeLevel)

	return slices.Concat(
		changesIn(SectionSandboxes, refused, sandboxes(before), sandboxes(after), func(_ string, s sandbox.Settings) (string, any) {
			return "", newSandboxSettings(s)
		}),
		changesIn(SectionRates, refused, before.rates, after.rates, func(_ string, r sandbox.Rate) (string, any) {
			return r.Provider, newRate(r)
		}),
		changesIn(SectionRunners, refused, before.runners, after.runners, func(_ string, r runners.OwnRunner) (string, any) {
			return r.Label, newRunner(r)
		}),
		changesIn(SectionProviders, refused, before.ci.Providers, after.ci.Providers, func(name string, s settings.ProviderSettings) (string, any) {
			return name, newProvider(name, s)
		}),
		changesIn(SectionOrganization, refused, organization(before), organization(after), describeLevel),
		slices.DeleteFunc(levels, func(c Change) bool { return c.Name == "" }),
		changesIn(SectionBudgets, refused, before.budgets, after.budgets, func(_ string, b budget.Budget) (string, any) {
			return b.Name, newBudget(b)
		}),
	)
}

func changesIn[V any](
	section string,
	refused refusals,
	before, after map[string]V,
	describe func(key string, value V) (name string, entry any),
) []Change {
	if len(refused[section]) > 0 {
		after = maps.Clone(after)
		for key := range refused[section] {
			delete(after, key)
		}
	}

	var changes []Change
	for _, d := range domain.Differences(before, after) {
		change := Change{Action: Update, Section: section}
		var from, to any
		if d.Before == nil {
			change.Action = Add
		} else {
			change.Name, from = describe(d.Key, *d.Before)
		}
		if d.After == nil {
			change.Action = Remove
		} else {
			change.Name, to = describe(d.Key, *d.After)
		}
		change.Fields = fieldChanges(from, to)
		if source, isRefused := refused[section][d.Key]; isRefused {
			change.Action = Update
			change.Fields = slices.DeleteFunc(change.Fields, func(f FieldChange) bool { return source.givesInAnyCase(f.Field) })
		}
		if len(change.Fields) > 0 {
			changes = append(changes, change)
		}
	}
	return changes
}

// fieldChanges compares two entries of one type. Either may be nil, but not both.
func fieldChanges(before, after any) []FieldChange {
	entry := cmp.Or(reflect.TypeOf(before), reflect.TypeOf(after))
	var changes []FieldChange
	for _, field := range FieldsOf(entry) {
		for _, d := range domain.Differences(valuesOf(before, field), valuesOf(after, field)) {
			changes = append(changes, FieldChange{Field: d.Key, From: domain.OrZero(d.Before), To: domain.OrZero(d.After)})
		}
	}
	return changes
}

// valuesOf returns what an entry sets in a field, by path.
func valuesOf(entry any, field Field) map[string]any {
	if entry == nil {
		return nil
	}
	value := reflect.ValueOf(entry).FieldByIndex(field.Index)
	if value.IsZero() {
		return nil
	}

	values := map[string]any{}
	if names, isNames := reflect.TypeAssert[Names](value); isNames {
		for _, name := range names {
			values[field.Name+"."+name] = true
		}
	} else if value.Kind() == reflect.Map {
		for name, item := range value.Seq2() {
			values[field.Name+"."+name.String()] = item.Interface()
		}
	} else {
		values[field.Name] = reflect.Indirect(value).Interface()
	}
	return values
}

// size counts the items that changes write. A name in a map, such as a label, has its own row in the audit log, and counts too.
func size(changes []Change) int {
	items := len(changes)
	for _, change := range changes {
		for _, field := range change.Fields {
			if strings.Contains(field.Field, ".") {
				items++
			}
		}
	}
	return items
}
