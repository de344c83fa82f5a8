package config

import (
	"reflect"
	"regexp"
	"strconv"
	"sync"

	"autopilot/domain"
)

// The names of a document's sections.
const (
	SectionSandboxes    = "sandboxes.settings"
	SectionRates        = "sandboxes.rates"
	SectionRunners      = "ci.runners"
	SectionProviders    = "ci.providers"
	SectionOrganization = "ci.organization"
	SectionLevels       = "ci.levels"
	SectionBudgets      = "budgets"
)

// Document is a file as it was read. A section that it lacks is nil.
type Document struct {
	Sandboxes    *Item[SandboxSettings]
	Rates        *List[Rate]
	Runners      *List[Runner]
	Providers    *List[Provider]
	Organization *Item[LevelValues]
	Levels       *List[Level]
	Budgets      *List[Budget]
	// Mistakes are those that were found in reading it. The rest of it is still checked, so that one answer names them all.
	Mistakes Remarks
}

// List is a section of many items.
type List[E any] struct {
	Line  int
	Items []Item[E]
}

// Item is an entry, and where it stands in its file.
type Item[E any] struct {
	Entry E
	Source
}

// Source says which fields a file gives for an entry, and where.
type Source struct {
	Line int
	// Lines has each field that was read, even as null. Nested ones have paths such as plans[0].vcpus, and a name in a map or
	// a list has one such as gpus.H100.
	Lines map[string]int
	// Flawed means that some of the entry could not be read.
	Flawed bool
}

func (s Source) gives(field string) bool {
	_, given := s.Lines[field]
	return given
}

// givesInAnyCase is gives for a field that was read from the store, where a name in a map may have been given another case.
func (s Source) givesInAnyCase(field string) bool {
	if s.gives(field) {
		return true
	}
	for given := range s.Lines {
		if domain.Normalize(given) == domain.Normalize(field) {
			return true
		}
	}
	return false
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// lineOf returns the line of a problem with a field: that of the name which its message quotes, or else the nearest.
func (s Source) lineOf(field, message string) int {
	if name, err := strconv.Unquote(quoted.FindString(message)); err == nil && s.gives(field+"."+name) {
		return s.Lines[field+"."+name]
	}
	for end := len(field); end > 0; end-- {
		if isWhole := end == len(field) || field[end] == '.' || field[end] == '['; isWhole && s.gives(field[:end]) {
			return s.Lines[field[:end]]
		}
	}
	return s.Line
}

// over returns the entry, with the fields that the file does not give taken from base.
func (item Item[E]) over(base E) E {
	given := reflect.ValueOf(item.Entry)
	merged := reflect.ValueOf(&base).Elem()
	for _, field := range FieldsOf(given.Type()) {
		if item.gives(field.Name) {
			merged.FieldByIndex(field.Index).Set(given.FieldByIndex(field.Index))
		}
	}
	return base
}

// Field is a field of an entry, under its name in a file.
type Field struct {
	Name  string
	Index []int
}

var fieldsByType sync.Map

// FieldsOf lists the fields of an entry's type, or of a struct within one, in the order in which they are written.
func FieldsOf(entry reflect.Type) []Field {
	if known, found := fieldsByType.Load(entry); found {
		return known.([]Field)
	}
	var fields []Field
	for _, field := range reflect.VisibleFields(entry) {
		if !field.Anonymous {
			fields = append(fields, Field{Name: field.Tag.Get("json"), Index: field.Index})
		}
	}
	fieldsByType.Store(entry, fields)
	return fields
}
