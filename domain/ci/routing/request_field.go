package routing

import (
	"encoding/json"
	"math"
	"net/url"
	"strconv"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/internal/storage"
)

// maxFieldBytes leaves room for a GITHUB_WORKFLOW_REF with a long branch name.
const maxFieldBytes = 1024

// requestField is one member of a routing request. Each method parses it as one kind of value, or adds a problem.
type requestField struct {
	name     string
	value    json.RawMessage
	problems *domain.FieldErrors
}

// literal returns a string's text, or anything else as it is written.
func (f requestField) literal() string {
	var text string
	if json.Unmarshal(f.value, &text) != nil {
		return string(f.value)
	}
	return strings.TrimSpace(text)
}

func (f requestField) isSet() bool {
	text := f.literal()
	number, err := strconv.ParseFloat(text, 64)
	return text != "" && (err != nil || number != 0)
}

// text parses a string. It accepts a number too, since IDs are sent as either.
func (f requestField) text() string {
	text := f.literal()
	if strings.ContainsRune("{[tf", rune(f.value[0])) || len(text) > maxFieldBytes || !domain.IsValidText(text) {
		f.problems.Add(f.name, "must be text of at most %d bytes", maxFieldBytes)
		return ""
	}
	return text
}

func (f requestField) boolean() bool {
	on, err := strconv.ParseBool(domain.Normalize(f.literal()))
	if err != nil {
		f.problems.Add(f.name, "must be true or false")
	}
	return on
}

func (f requestField) booleanOrCount() bool {
	if on, err := strconv.ParseBool(domain.Normalize(f.literal())); err == nil {
		return on
	}
	return f.number() > 0
}

func (f requestField) number() float64 {
	number, err := strconv.ParseFloat(f.literal(), 64)
	if err != nil || math.IsNaN(number) || number < 0 || number > maxAmount {
		f.problems.Add(f.name, "must be a number from 0 to %d", maxAmount)
		return 0
	}
	return number
}

func (f requestField) integer() int {
	number := f.number()
	if number != math.Trunc(number) {
		f.problems.Add(f.name, "must be a whole number")
	}
	return int(number)
}

// list takes a JSON list, or names with commas between them.
func (f requestField) list() []string {
	if f.value[0] == '"' {
		return domain.SplitList(f.text())
	}
	names, err := domain.DecodeList[string](f.name, f.value, maxListItems)
	*f.problems = append(*f.problems, domain.FieldErrorsOf(err)...)
	return names
}

func (f requestField) id() int64 {
	id, err := strconv.ParseInt(f.literal(), 10, 64)
	if err != nil || id < 0 {
		f.problems.Add(f.name, "must be a whole number")
	}
	return id
}

// host takes an address, with or without its scheme.
func (f requestField) host() string {
	text := domain.Normalize(f.text())
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" {
		f.problems.Add(f.name, "must be an address such as https://github.com")
		return ""
	}
	return address.Hostname()
}

// member returns a member of an object, whose problems are reported under the object's name and its own.
func (f requestField) member(name string, value json.RawMessage) requestField {
	return requestField{name: f.name + "." + domain.Truncate(name, storage.MaxNameBytes), value: value, problems: f.problems}
}
