// Package ui holds the components that pages are built from.
package ui

import (
	"cmp"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"autopilot/domain"
	"autopilot/views/format"
)

// Form is what a form holds and what is wrong with it. The zero value is an empty form.
type Form struct {
	Values   url.Values
	Problems domain.FieldErrors
	ReadOnly bool
	// ID distinguishes the element ids of two forms on one page that have a field of the same name.
	ID string

	saved     url.Values // the stored values, for an EditForm
	conflicts []string   // the fields that someone else has changed too
}

// NewForm returns a form that holds the given names and values, in pairs.
func NewForm(pairs ...string) Form {
	values := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		values.Add(pair[0], pair[1])
	}
	return Form{Values: values}
}

// Get returns a field's value as typed.
func (f Form) Get(name string) string { return f.Values.Get(name) }

// Has reports whether value is among those chosen for a field.
func (f Form) Has(name, value string) bool { return slices.Contains(f.Values[name], value) }

// On reports whether a Switch is on. A handler that saves it calls Bool, which refuses any other value.
func (f Form) On(name string) bool { return f.Has(name, "true") }

// Bool returns a choice of "true" or "false", or nil if the field is empty. Anything else is noted as a problem.
func (f *Form) Bool(name string) *bool {
	switch f.Get(name) {
	case "":
		return nil
	case "true", "false":
		return new(f.On(name))
	default:
		f.Problems.Add(name, "must be on or off")
		return nil
	}
}

// Failed reports whether the form was sent and refused.
func (f Form) Failed() bool { return len(f.Problems) > 0 }

// Reject adds err's field errors to the form. It reports false if err is not a validation error.
func (f *Form) Reject(err error) bool {
	if domain.CodeOf(err) != domain.CodeInvalid {
		return false
	}
	problems := domain.FieldErrorsOf(err)
	if problems == nil {
		problems.Add("", "%v", err)
	}
	// A number that could not be read is already marked, and would also be called missing.
	marked := f.Problems
	for _, problem := range problems {
		if marked.For(problem.Field) == "" {
			f.Problems = append(f.Problems, problem)
		}
	}
	return true
}

// Number returns a field's number as people type one, or nil if the field is empty. Anything else is noted as a problem.
func (f *Form) Number(name string) *float64 {
	// Only the field's own unit may go with the number. "7%" is not a way to write seven dollars.
	unit := "$"
	if strings.HasSuffix(name, "_percent") {
		unit = "%"
	}
	text := strings.Trim(f.Get(name), unit+" \t\u00a0")
	if text == "" {
		return nil
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case strings.Contains(text, ","):
		f.Problems.Add(name, "has a comma, which could mark decimals or thousands; write it like 1250.5")
	case strings.ContainsAny(text, "$%"):
		f.Problems.Add(name, "has a unit that this field is not in; write only the number")
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		f.Problems.Add(name, "must be a number")
	}
	if f.Problems.For(name) != "" {
		return nil
	}
	return &number
}

// Int is Number for a field that takes no fraction.
func (f *Form) Int(name string) *int {
	if strings.Contains(f.Get(name), ",") {
		f.Problems.Add(name, "has a comma; write a whole number, like 1000")
		return nil
	}
	number := f.Number(name)
	if number == nil {
		return nil
	}
	if *number != math.Trunc(*number) || math.Abs(*number) > math.MaxInt32 {
		f.Problems.Add(name, "must be a whole number")
		return nil
	}
	return new(int(*number))
}

// Field describes one control.
type Field struct {
	Name  string
	Label string
	Hint  string
	Empty string           // what no value means, such as "No limit"
	Type  string           // an input's type; text if empty
	Attrs templ.Attributes // any others: placeholder, autocomplete, required
}

// Option is one of a field's choices.
type Option struct {
	Value string
	Label string
	Hint  string
}

func (f Form) idOf(field Field) string {
	return strings.TrimPrefix(f.ID+"-"+field.Name, "-")
}

// control returns the attributes that tie a control to its label, hint and problem.
func (f Form) control(field Field) templ.Attributes {
	id := f.idOf(field)
	attrs := templ.Attributes{"id": id, "name": field.Name}
	switch {
	case f.Problems.For(field.Name) != "":
		attrs["aria-invalid"] = "true"
		attrs["aria-describedby"] = id + "-problem"
	case field.Hint != "":
		attrs["aria-describedby"] = id + "-hint"
	}
	maps.Copy(attrs, field.Attrs)
	return attrs
}

// inputValue returns the value to fill an input with. A password is never sent back.
func (f Form) inputValue(field Field) string {
	if field.Type == "password" {
		return ""
	}
	return f.Get(field.Name)
}

// describeValue returns a field's value as a reader would say it.
func describeValue(values []string, field Field, options []Option) string {
	var names []string
	for _, option := range options {
		if slices.Contains(values, option.Value) || option.Value == "" && len(values) == 0 {
			names = append(names, option.Label)
		}
	}
	if names == nil {
		names = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
	}
	if field.Type == "datetime-local" {
		names = domain.Map(names, func(text string) string {
			at, _, _ := domain.ParseTimeIn(text, time.UTC) // it is a stored time, and already in the reader's zone
			return format.Time(at, time.UTC)
		})
	}
	return cmp.Or(strings.Join(names, ", "), field.Empty, "Not set")
}

var switchOptions = []Option{{Value: "true", Label: "On"}, {Value: "false", Label: "Off"}, {Label: "Off"}}

// withChosen adds the field's value to options that lack it. The list would otherwise show, and then save, another.
func (f Form) withChosen(field Field, options []Option) []Option {
	value := f.Get(field.Name)
	if value == "" || slices.ContainsFunc(options, func(option Option) bool { return option.Value == value }) {
		return options
	}
	return append(slices.Clip(options), Option{Value: value, Label: value})
}
