package convert_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// This is GitHub's expression language, as far as the generated workflows use it. It shares nothing with the converter.

var token = regexp.MustCompile(`'(?:[^']|'')*'|[\w-]+|&&|\|\||==|!=|\S`)

// scope holds the contexts by name, and the results of the status functions under names such as "success()".
type scope map[string]any

type expression func(scope) any

type parser struct {
	tokens     []string
	usesStatus bool
}

// compileValue compiles text that may have ${{ }} in it.
func compileValue(text string) expression {
	parts := regexp.MustCompile(`(?s)\$\{\{((?:'[^']*'|[^'])*?)\}\}|(.)`).FindAllStringSubmatch(text, -1)
	var pieces []expression
	for _, part := range parts {
		if part[2] != "" {
			pieces = append(pieces, func(scope) any { return part[2] })
		} else {
			code, _ := compile(part[1])
			pieces = append(pieces, code)
		}
	}
	if len(pieces) == 1 {
		return pieces[0]
	}
	return func(s scope) any {
		var joined strings.Builder
		for _, piece := range pieces {
			joined.WriteString(asText(piece(s)))
		}
		return joined.String()
	}
}

// compileCondition compiles a job's if.
func compileCondition(value any) func(scope) bool {
	text := asText(value)
	if strings.TrimSpace(text) == "" {
		text = "true"
	}
	if inner, isWrapped := strings.CutPrefix(text, "${{"); isWrapped {
		code, isWhole := strings.CutSuffix(inner, "}}")
		if text = code; !isWhole {
			// With anything after its braces it is a string, which is true.
			code, _, _ = strings.Cut(inner, "}}")
			text = "(" + code + ") || true"
		}
	}
	code, usesStatus := compile(text)
	return func(s scope) bool { return (usesStatus || s["success()"] == true) && isTruthy(code(s)) }
}

func compile(code string) (e expression, usesStatus bool) {
	p := &parser{tokens: token.FindAllString(code, -1)}
	e = p.binary(0)
	if len(p.tokens) > 0 {
		panic(fmt.Sprintf("unexpected %q in %q", p.tokens[0], code))
	}
	return e, p.usesStatus
}

func (p *parser) next() string {
	next := p.tokens[0]
	p.tokens = p.tokens[1:]
	return next
}

func (p *parser) accept(want string) bool {
	found := len(p.tokens) > 0 && p.tokens[0] == want
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(want string) {
	if !p.accept(want) {
		panic(fmt.Sprintf("no %q before %q", want, p.tokens))
	}
}

func (p *parser) binary(level int) expression {
	levels := [][]string{{"||"}, {"&&"}, {"==", "!="}}
	if level == len(levels) {
		return p.unary()
	}
	result := p.binary(level + 1)
	for len(p.tokens) > 0 && slices.Contains(levels[level], p.tokens[0]) {
		left, operator, right := result, p.next(), p.binary(level+1)
		result = func(s scope) any {
			value := left(s)
			switch {
			case operator == "==" || operator == "!=":
				return strings.EqualFold(asText(value), asText(right(s))) == (operator == "==")
			case isTruthy(value) == (operator == "||"):
				return value
			default:
				return right(s)
			}
		}
	}
	return result
}

func (p *parser) unary() expression {
	if p.accept("!") {
		operand := p.unary()
		return func(s scope) any { return !isTruthy(operand(s)) }
	}
	result := p.primary()
	for {
		var key expression
		switch {
		case p.accept("."):
			name := p.next()
			key = func(scope) any { return name }
		case p.accept("["):
			key = p.binary(0)
			p.expect("]")
		default:
			return result
		}
		object := result
		result = func(s scope) any { return property(object(s), asText(key(s))) }
	}
}

func (p *parser) primary() expression {
	word := p.next()
	name := strings.ToLower(word)
	switch {
	case word == "(":
		defer p.expect(")")
		return p.binary(0)
	case word[0] == '\'':
		return func(scope) any { return strings.ReplaceAll(word[1:len(word)-1], "''", "'") }
	case name == "true" || name == "false":
		return func(scope) any { return name == "true" }
	case !p.accept("("):
		return func(s scope) any { return s[name] }
	case p.accept(")"):
		p.usesStatus = true
		return func(s scope) any { return s[name+"()"] }
	}

	arguments := []expression{p.binary(0)}
	for p.accept(",") {
		arguments = append(arguments, p.binary(0))
	}
	p.expect(")")
	return func(s scope) any {
		var values []any
		for _, argument := range arguments {
			values = append(values, argument(s))
		}
		return call(name, values)
	}
}

func call(function string, arguments []any) (result any) {
	switch function {
	case "contains":
		if items, isList := arguments[0].([]any); isList {
			return slices.Contains(items, arguments[1])
		}
		return strings.Contains(asText(arguments[0]), asText(arguments[1]))
	case "format":
		text := asText(arguments[0])
		for i, argument := range arguments[1:] {
			text = strings.ReplaceAll(text, fmt.Sprintf("{%d}", i), asText(argument))
		}
		return text
	case "tojson":
		text, _ := json.Marshal(arguments[0])
		return string(text)
	case "fromjson":
		if err := json.Unmarshal([]byte(asText(arguments[0])), &result); err != nil {
			panic(err)
		}
		return result
	default:
		panic("no function " + function)
	}
}

func property(value any, name string) any {
	if items, isList := value.([]any); isList {
		var each []any
		for _, item := range items {
			each = append(each, property(item, name))
		}
		return each
	}
	object, _ := value.(map[string]any)
	if name == "*" {
		return append([]any{}, slices.Collect(maps.Values(object))...)
	}
	for key, found := range object {
		if strings.EqualFold(key, name) {
			return found
		}
	}
	return nil
}

func isTruthy(value any) bool {
	return asText(value) != "" && value != false
}

func asText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		return fmt.Sprint(value)
	}
}
