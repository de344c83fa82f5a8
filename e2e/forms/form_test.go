package forms_test

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/PuerkitoBio/goquery"

	"autopilot/cmd/autopilot/app/apptest"
)

const postForms = "form[method=post]"

// textExamples are tried in turn in a text field, after its placeholder.
var textExamples = []string{"7", "8", "1024", "Asia/Kolkata", "Asia/Tokyo", "walker/api", "walker = 7", "walker"}

type form struct {
	page     *page
	index    int // among the page's POST forms
	action   string
	route    string
	hidden   url.Values
	controls []control
	buttons  []button
}

type control struct {
	name     string
	kind     string
	shown    []string
	examples [][]string // other values, of which the server may refuse some
}

type button struct {
	form        *form
	label       string
	index       int // among the form's buttons
	name, value string
}

func parseForm(p *page, index int, element *goquery.Selection, document *goquery.Document) *form {
	f := &form{page: p, index: index, action: element.AttrOr("action", p.address), hidden: hiddenFields(element)}

	inputs := element.Find("input[name]:not([type=hidden]), select[name], textarea[name]")
	for _, input := range inputs.EachIter() {
		name := input.AttrOr("name", "")
		if !slices.ContainsFunc(f.controls, func(c control) bool { return c.name == name }) {
			f.controls = append(f.controls, parseControl(inputs.Filter(`[name="`+name+`"]`)))
		}
	}

	buttons := element.Find("button:not([type=button], [form])")
	if id, hasID := element.Attr("id"); hasID {
		buttons = buttons.AddSelection(document.Find(`button[form="` + id + `"]`))
	}
	for i, b := range buttons.EachIter() {
		f.buttons = append(f.buttons, button{
			form: f, index: i, label: strings.TrimSpace(b.Text()), name: b.AttrOr("name", ""), value: b.AttrOr("value", ""),
		})
	}
	return f
}

func hiddenFields(element *goquery.Selection) url.Values {
	values := url.Values{}
	for _, input := range element.Find("input[type=hidden]").EachIter() {
		values.Add(input.AttrOr("name", ""), input.AttrOr("value", ""))
	}
	return values
}

// parseControl reads the elements that share a name.
func parseControl(inputs *goquery.Selection) control {
	c := control{name: inputs.AttrOr("name", ""), kind: inputs.AttrOr("type", goquery.NodeName(inputs))}
	valuesOf := func(elements *goquery.Selection) []string {
		return elements.Map(func(_ int, e *goquery.Selection) string { return e.AttrOr("value", "") })
	}

	var examples []string
	switch c.kind {
	case "checkbox":
		c.shown = valuesOf(inputs.Filter("[checked]"))
		for _, toggled := range valuesOf(inputs) {
			c.examples = append(c.examples, slices.DeleteFunc(valuesOf(inputs), func(value string) bool {
				return slices.Contains(c.shown, value) == (value == toggled)
			}))
		}
		return c
	case "radio":
		c.shown = valuesOf(inputs.Filter("[checked]"))
		examples = valuesOf(inputs)
	case "select":
		examples = valuesOf(inputs.Find("option"))
		c.shown = append(valuesOf(inputs.Find("option[selected]")), examples...)[:1]
	default:
		c.shown = []string{inputs.AttrOr("value", inputs.Text())}
		examples = typedExamples(c.kind, inputs)
	}

	for _, example := range examples {
		if !slices.Contains(c.shown, example) {
			c.examples = append(c.examples, []string{example})
		}
	}
	return c
}

func typedExamples(kind string, input *goquery.Selection) []string {
	now := time.Now().UTC()
	switch {
	case input.Is("[readonly]"):
		return nil
	case input.Is("[name=token]"):
		return []string{hubToken}
	case kind == "password":
		return []string{apptest.Password, "another long password"}
	case input.Is("[name=email]"):
		return []string{observerEmail, "walker@example.com"}
	case kind == "url":
		// A server posts to what is typed here, so it must never be an outside address.
		return []string{receiverURL + "/first", receiverURL + "/second"}
	case kind == "date":
		return []string{now.Format(time.DateOnly)}
	case kind == "datetime-local":
		const layout = "2006-01-02T15:04"
		return []string{now.Add(-time.Minute).Format(layout), now.Add(24 * time.Hour).Format(layout)}
	default:
		return slices.Concat([]string{cmp.Or(input.AttrOr("placeholder", ""), "6")}, textExamples)
	}
}

// values returns what the form sends if nothing is touched.
func (f *form) values() url.Values {
	values := maps.Clone(f.hidden)
	for _, c := range f.controls {
		values[c.name] = c.shown
	}
	return values
}

func (f *form) hasPassword() bool {
	return slices.ContainsFunc(f.controls, func(c control) bool { return c.kind == "password" })
}

// fieldKey identifies a field from one loading of its page to the next.
type fieldKey string

func (f *form) fieldKey(name string) fieldKey {
	subject := maps.Clone(f.hidden)
	maps.DeleteFunc(subject, func(name string, _ []string) bool { return strings.HasPrefix(name, "_") })
	return fieldKey(name + " in " + f.action + " " + subject.Encode())
}

func (p *page) fields() map[fieldKey][]string {
	fields := map[fieldKey][]string{}
	for _, f := range p.forms {
		for _, c := range f.controls {
			fields[f.fieldKey(c.name)] = c.shown
		}
	}
	return fields
}

// outcome is how the server answered a form.
type outcome struct {
	status  int
	body    string   // as it was sent
	invalid []string // the fields that were marked
}

func (o outcome) accepted() bool {
	return o.status < http.StatusBadRequest
}

// The example that solve starts each field at.
const (
	asShown    = -1
	allChanged = 0
)

// solve sends the form until it is accepted or the examples run out. Each field that is marked goes on to its next example,
// and after the last one back to what it showed.
func (f *form) solve(start int, send func(url.Values) outcome) outcome {
	tried := map[string]int{}
	for {
		values := f.values()
		for _, c := range f.controls {
			if example := start + tried[c.name]; example >= 0 && example < len(c.examples) {
				values[c.name] = c.examples[example]
			}
		}

		result := send(values)
		if result.accepted() {
			return result
		}

		advanced := false
		for _, c := range f.controls {
			// Some problems, such as a list with nothing ticked or a wrong password, mark no field.
			isSuspect := slices.Contains(result.invalid, c.name) || len(result.invalid) == 0 && strings.Join(c.shown, "") == ""
			if isSuspect && start+tried[c.name] < min(len(c.examples), len(textExamples)+1) {
				tried[c.name]++
				advanced = true
			}
		}
		if !advanced {
			return result
		}
	}
}
