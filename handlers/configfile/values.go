package configfile

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/domain"
	"autopilot/domain/config"
)

// A value is read by its field's type, from the text as it was written. YAML's own guesses are not used, since they make a
// boolean of the name no, a number of the tag 1e3, and 8 of the limit 010.

var (
	decimal  = regexp.MustCompile(`^[+-]?(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][+-]?\d+)?$`)
	booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
)

// fields reads a mapping into a struct. prefix is the struct's path within its item.
func (r *reader) fields(node *yaml.Node, where, prefix string, into reflect.Value) {
	fields := config.FieldsOf(into.Type())
	for _, p := range r.pairs(node, where, fieldName, 0) {
		name := fieldName(p.key.Value)
		i := slices.IndexFunc(fields, func(f config.Field) bool { return f.Name == name })
		if i < 0 {
			r.failUnknown(p.key, "field", where, domain.Map(fields, func(f config.Field) string { return f.Name }))
		} else if r.field(p, prefix+name, into.FieldByIndex(fields[i].Index)) {
			r.lines[prefix+name] = p.key.Line
		}
	}
}

// field is value for what may be null, which leaves it unset.
func (r *reader) field(p pair, path string, into reflect.Value) (ok bool) {
	if !isNull(p.value) {
		return r.value(p.value, path, into)
	}
	// A blank may be a value that was forgotten, and unsetting a limit or a list of what is allowed lifts it.
	isCollection := into.Kind() == reflect.Map || into.Type() == reflect.TypeFor[config.Names]()
	if p.value.Value == "" && !isCollection {
		r.fail(p.key, "%s: has no value; give one, or write null to unset it", path)
		return false
	}
	return true
}

// value reads a node into a value of any type that an entry has, and reports whether it could.
func (r *reader) value(node *yaml.Node, path string, into reflect.Value) (ok bool) {
	if node.Style&yaml.TaggedStyle != 0 && (!strings.HasPrefix(node.Tag, "!!") || node.Tag == "!!binary") {
		r.fail(node, "%s: the tag %s means nothing here; if it is part of the text, put that in quotes", path, quote(node.Tag))
		return false
	}

	switch into.Kind() {
	case reflect.Pointer:
		value := reflect.New(into.Type().Elem())
		if ok = r.value(node, path, value.Elem()); ok {
			into.Set(value)
		}
		return ok
	case reflect.Struct:
		mistakes := len(r.mistakes)
		r.fields(node, path, path+".", into)
		return len(r.mistakes) == mistakes
	case reflect.Map:
		r.namedValues(node, path, into)
		return true
	case reflect.Slice:
		return r.list(node, path, into)
	}

	if expected := readScalar(node, into); expected != "" {
		r.fail(node, "%s: must be %s, but is %s", path, expected, describe(node))
		return false
	}
	return true
}

func (r *reader) namedValues(node *yaml.Node, path string, into reflect.Value) {
	for _, p := range r.pairs(node, path, func(name string) string { return name }, 0) {
		value := reflect.New(into.Type().Elem()).Elem()
		if !r.value(p.value, path+"."+domain.Truncate(p.key.Value, 300), value) {
			continue
		}
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		into.SetMapIndex(reflect.ValueOf(p.key.Value), value)
		r.lines[path+"."+p.key.Value] = p.key.Line
	}
}

func (r *reader) list(node *yaml.Node, path string, into reflect.Value) (ok bool) {
	ofNames := into.Type().Elem().Kind() == reflect.String
	if names := domain.SplitList(node.Value); ofNames && node.Kind == yaml.ScalarNode && len(names) > 0 {
		into.Set(reflect.ValueOf(names).Convert(into.Type()))
		return true
	}
	if node.Kind != yaml.SequenceNode {
		r.fail(node, "%s: must be a list, but is %s", path, describe(node))
		return false
	}

	items := reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content))
	ok = true
	for i := 0; i < len(node.Content) && !r.isHopeless(); i++ {
		item := r.visit(node.Content[i])
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		if ofNames {
			itemPath = path + "." + item.Value
		}
		if r.value(item, strings.TrimSuffix(itemPath, "."), items.Index(i)) {
			r.lines[itemPath] = cmp.Or(r.lines[itemPath], item.Line)
		} else {
			ok = false
		}
	}
	if ok {
		into.Set(items)
	}
	return ok
}

// readScalar sets text, a boolean or a number. If the node is none, it returns what was expected.
func readScalar(node *yaml.Node, into reflect.Value) (expected string) {
	text := strings.TrimSpace(node.Value)
	switch into.Kind() {
	case reflect.String:
		if node.Kind != yaml.ScalarNode || isNull(node) || !domain.IsValidText(node.Value) {
			return "text, in quotes if it is empty or has signs such as : [ or {"
		}
		into.SetString(node.Value)
	case reflect.Bool:
		value, known := booleans[strings.ToLower(text)]
		if !known {
			return "true or false"
		}
		into.SetBool(value)
	case reflect.Float64:
		number, ok := parseNumber(text)
		if !ok {
			return "a number such as 1500.25, with no unit and no comma"
		}
		into.SetFloat(number)
	default:
		const largestExact = 1 << 53
		number, ok := parseNumber(text)
		if !ok || number != math.Trunc(number) || math.Abs(number) > largestExact {
			return "a whole number such as 1500, with no unit and no comma"
		}
		into.SetInt(int64(number))
	}
	return ""
}

func parseNumber(text string) (number float64, ok bool) {
	if !decimal.MatchString(text) {
		return 0, false
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if number == 0 {
		number = 0 // and not -0, which would be written back with its sign
	}
	return number, err == nil
}
