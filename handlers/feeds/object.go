package feeds

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/sandbox"
)

// object is a JSON object that is read one field at a time, so that a bad field spoils no other.
// Names match in snake_case or camelCase. A getter takes the names that a field may have, and reads the first that is there.
// It returns the zero value for a field that is null or absent, and for a bad one, which it also adds to the problems.
type object struct {
	path     string // where the object is in the payload, as a prefix for the names of its fields
	fields   map[string]json.RawMessage
	problems *[]string
}

func parsePayload(body []byte, problems *[]string) (object, bool) {
	payload := object{problems: problems}
	if !json.Valid(body) || !payload.load(body) {
		*problems = append(*problems, "the body is not a JSON object")
		return payload, false
	}
	return payload, true
}

func (o *object) load(raw json.RawMessage) bool {
	o.fields = map[string]json.RawMessage{}
	return domain.EachMember(raw, func(name string, value json.RawMessage) bool {
		if !domain.IsNull(value) && string(value) != `""` {
			o.fields[foldName(name)] = value
		}
		return true
	})
}

func foldName(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

func (o object) problem(name, format string, args ...any) {
	*o.problems = append(*o.problems, o.path+name+": "+fmt.Sprintf(format, args...))
}

// find returns the first of names that the object has, and its value.
func (o object) find(names ...string) (name string, raw json.RawMessage) {
	for _, name := range names {
		if raw, found := o.fields[foldName(name)]; found {
			return name, raw
		}
	}
	return names[0], nil
}

func (o object) has(names ...string) bool {
	_, raw := o.find(names...)
	return raw != nil
}

// require adds a problem if the object has none of names.
func (o object) require(names ...string) {
	if !o.has(names...) {
		o.problem(names[0], "is missing")
	}
}

func (o object) object(name string) object {
	child := object{path: o.path + name + ".", problems: o.problems}
	if _, raw := o.find(name); raw != nil && !child.load(raw) {
		o.problem(name, "must be an object")
	}
	return child
}

// requiredText reads a string that must be there.
func (o object) requiredText(names ...string) string {
	o.require(names...)
	return o.text(names...)
}

func (o object) text(names ...string) (text string) {
	if name, raw := o.find(names...); raw != nil && json.Unmarshal(raw, &text) != nil {
		o.problem(name, "must be a string")
	}
	return text
}

// number reads a number from 0 to limit, which may be quoted.
func (o object) number(limit float64, names ...string) (number float64, ok bool) {
	name, raw := o.find(names...)
	if raw == nil {
		return 0, false
	}
	number, err := strconv.ParseFloat(strings.Trim(string(raw), `" `), 64)
	if err != nil || math.IsNaN(number) || number < 0 || number > limit {
		o.problem(name, "must be a number from 0 to %.0f", limit)
		return 0, false
	}
	return number, true
}

// duration reads a number of milliseconds. The limit on CPU time is more than any other duration can be, too.
func (o object) duration(names ...string) (time.Duration, bool) {
	millis, ok := o.number(float64(sandbox.MaxActiveCPU.Milliseconds()), names...)
	return time.Duration(math.Round(millis)) * time.Millisecond, ok
}

// time reads a printed time or a Unix time. A Unix time of zero is how some senders leave one out.
func (o object) time(names ...string) time.Time {
	name, raw := o.find(names...)
	if raw == nil || string(raw) == "0" {
		return time.Time{}
	}

	t, err := domain.ParseTime(strings.Trim(string(raw), `"`))
	if err != nil {
		o.problem(name, "%v", err)
	}
	return t.UTC()
}

func (o object) tags(names ...string) sandbox.Tags {
	name, raw := o.find(names...)
	if raw == nil {
		return nil
	}
	tags, warnings := sandbox.ParseTags(raw)
	for _, warning := range warnings {
		o.problem(name, "%s", warning)
	}
	return tags
}
