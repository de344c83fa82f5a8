package domain

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// DecodeStrictJSON reads an object and rejects unknown fields, so that a misspelled one is not silently ignored.
func DecodeStrictJSON(data []byte, into any) error {
	var object json.RawMessage
	if err := DecodeJSON(data, &object); err != nil {
		return err
	}
	if object[0] != '{' {
		return errNotAnObject
	}

	err := unmarshalStrict(object, into)
	_, isTypeError := errors.AsType[*json.UnmarshalTypeError](err)
	if err == nil || isTypeError {
		return explainJSONError(err)
	}

	root := jsonProbe{target: reflect.TypeOf(into).Elem()}
	name, found := root.findUnknownField(object)
	if !found {
		return explainJSONError(err)
	}
	printable := strings.Trim(strconv.Quote(name), `"`)
	return Invalid(Truncate(printable, 100), "is not a known field; check its spelling")
}

func unmarshalStrict(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// maxProbeDepth is deeper than any input of ours. Each level decodes its value again, so the depth must be bounded.
const maxProbeDepth = 8

// jsonProbe finds an unknown field, for which encoding/json has no error type. It decodes one part of the document
// at a time, so the decoder's own rules for tags, case and embedded structs decide what is known.
type jsonProbe struct {
	target reflect.Type
	// prefix and suffix wrap a value so that it sits where it did in the document, as in `{"plans":[` and `]}`.
	prefix string
	suffix string
	depth  int
}

// findUnknownField follows the first part of value that fails to decode, and reports whether it ends at an unknown field.
func (p jsonProbe) findUnknownField(value json.RawMessage) (name string, found bool) {
	if p.depth > maxProbeDepth {
		return "", false
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil {
		element := p.nested("[", "]")
		i := slices.IndexFunc(items, element.rejects)
		if i < 0 {
			return "", false
		}
		return element.findUnknownField(items[i])
	}

	EachMember(value, func(key string, member json.RawMessage) bool {
		quoted, _ := json.Marshal(key) // a string cannot fail
		field := p.nested("{"+string(quoted)+":", "}")
		switch {
		case !field.rejects(member):
			return true
		case field.isUnknown():
			name = key
			found = true
		default:
			name, found = field.findUnknownField(member)
		}
		return false
	})
	return name, found
}

func (p jsonProbe) nested(prefix, suffix string) jsonProbe {
	return jsonProbe{target: p.target, prefix: p.prefix + prefix, suffix: suffix + p.suffix, depth: p.depth + 1}
}

func (p jsonProbe) rejects(value json.RawMessage) bool {
	return p.decode(unmarshalStrict, string(value)) != nil
}

// isUnknown reports whether the field's name alone makes strict decoding fail where lenient decoding does not.
func (p jsonProbe) isUnknown() bool {
	return p.decode(unmarshalStrict, "null") != nil && p.decode(json.Unmarshal, "null") == nil
}

func (p jsonProbe) decode(unmarshal func([]byte, any) error, value string) error {
	return unmarshal([]byte(p.prefix+value+p.suffix), reflect.New(p.target).Interface())
}
