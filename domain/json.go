package domain

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
)

var errNotAnObject = Errorf(CodeInvalid, "Expected a JSON object.")

// DecodeJSON reads data, ignoring unknown fields. Its errors are safe to show to the caller.
func DecodeJSON(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:min(int(e.Offset), len(data))], []byte("\n"))
		return Errorf(CodeInvalid, "Expected JSON, but at byte %d, on line %d: %v.", e.Offset, line, e)
	}
	return explainJSONError(err)
}

// IsNull reports whether a field was null or left out.
func IsNull(value json.RawMessage) bool {
	return len(value) == 0 || string(value) == "null"
}

// DecodeList reads field's list, and stops at the first item past limit, so that a huge one costs no memory.
// It returns nil only for a null list.
func DecodeList[T any](field string, list json.RawMessage, limit int) ([]T, error) {
	if IsNull(list) {
		return nil, nil
	}

	// An item takes at least two bytes, so a short list is within the limit and can be decoded in one quicker call.
	if len(list) <= 2*limit {
		items := []T{}
		if json.Unmarshal(list, &items) == nil {
			return items, nil
		}
	}

	decoder := json.NewDecoder(bytes.NewReader(list))
	if open, _ := decoder.Token(); open != json.Delim('[') {
		return nil, Invalid(field, "must be a list")
	}
	items := []T{}
	for decoder.More() {
		if len(items) == limit {
			return nil, Invalid(field, "must hold at most %d items; send fewer at a time", limit)
		}
		var item T
		if err := decoder.Decode(&item); err != nil {
			return nil, Invalid(field, "item %d must be %s", len(items), describeType(reflect.TypeFor[T]()))
		}
		items = append(items, item)
	}
	return items, nil
}

// EachMember visits an object's members one at a time, for as long as visit returns true.
// It reports false if object is anything but an object.
func EachMember(object json.RawMessage, visit func(name string, value json.RawMessage) bool) bool {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return false
	}
	for decoder.More() {
		var value json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return false
		}
		if !visit(name.(string), value) {
			break
		}
	}
	return true
}

// explainJSONError rewrites an error of encoding/json for the caller, without Go's type names.
func explainJSONError(err error) error {
	if CodeOf(err) != CodeInternal {
		return err
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Field == "" {
			return errNotAnObject
		}
		return Invalid(withoutGoNames(e.Field), "must be %s (got %s)", describeType(e.Type), Truncate(e.Value, 50))
	}
	return Errorf(CodeInvalid, "A value cannot be read: %s", Truncate(err.Error(), 300))
}

// withoutGoNames drops the names of embedded structs, which encoding/json puts in a field's path.
func withoutGoNames(path string) string {
	for {
		first, rest, nested := strings.Cut(path, ".")
		if !nested || first == strings.ToLower(first) {
			return path
		}
		path = rest
	}
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}
