package convert

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	openExpression  = "${{"
	closeExpression = "}}"
	whiteSpace      = " \t\r\n"
)

var (
	stringLiteral = regexp.MustCompile(`'(?:[^']|'')*'`)
	// embedded is an expression in a text. Closing braces inside one of its strings do not end it.
	embedded = regexp.MustCompile(`(?s)\$\{\{((?:'(?:[^']|'')*'|[^'])*?)\}\}`)
	// term is a name and the property that is read from it, or a function's name, or a number, or a later property.
	term       = regexp.MustCompile(`((?:\.\s*)?[\w-]+)\s*(?:\.\s*([\w-]+)|(\())?`)
	lineBreaks = regexp.MustCompile(`\s*[\r\n]\s*`)
	indexing   = regexp.MustCompile(`\[\s*'([\w-]+)'\s*\]`)
)

// mask blanks the inside of an expression's strings, so that a search finds only code, at the same offsets.
func mask(expression string) string {
	return stringLiteral.ReplaceAllStringFunc(expression, func(literal string) string {
		return "'" + strings.Repeat(" ", len(literal)-2) + "'"
	})
}

// replaceCode is ReplaceAllStringFunc for the code of an expression, outside its strings.
func replaceCode(expression string, pattern *regexp.Regexp, replace func(match string) string) string {
	var result strings.Builder
	copied := 0
	for _, match := range pattern.FindAllStringIndex(mask(expression), -1) {
		result.WriteString(expression[copied:match[0]])
		result.WriteString(replace(expression[match[0]:match[1]]))
		copied = match[1]
	}
	return result.String() + expression[copied:]
}

// expressionsIn returns the code of each ${{ }} in a text.
func expressionsIn(text string) (expressions []string) {
	for _, match := range embedded.FindAllStringSubmatch(text, -1) {
		expressions = append(expressions, match[1])
	}
	return expressions
}

// isOneExpression reports whether a text is a ${{ }} and nothing else, not even a line break.
func isOneExpression(text string) bool {
	return text != "" && embedded.FindString(text) == text
}

// editCode changes the code in a text that is one expression, with or without ${{ }}, and keeps what is around it.
func editCode(text string, change func(code string) string) string {
	start, end := 0, len(text)
	if isOneExpression(strings.Trim(text, whiteSpace)) {
		start = strings.Index(text, openExpression) + len(openExpression)
		end = strings.LastIndex(text, closeExpression)
	}
	code := strings.Trim(text[start:end], whiteSpace)
	start += strings.Index(text[start:], code)
	return text[:start] + change(code) + text[start+len(code):]
}

// asCode returns the expression whose value is what a text stands for.
func asCode(text string) string {
	expressions := expressionsIn(text)
	switch {
	case len(expressions) == 0:
		return quote(text)
	case isOneExpression(text):
		return oneLine(expressions[0])
	}

	var format strings.Builder
	var arguments strings.Builder
	for i, literal := range embedded.Split(text, -1) {
		format.WriteString(strings.NewReplacer("{", "{{", "}", "}}").Replace(literal))
		if i < len(expressions) {
			fmt.Fprintf(&format, "{%d}", i)
			arguments.WriteString(", " + oneLine(expressions[i]))
		}
	}
	return "format(" + quote(format.String()) + arguments.String() + ")"
}

func wrap(code string) string {
	return openExpression + " " + code + " " + closeExpression
}

func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// unquote returns the text of code that is one string.
func unquote(code string) (text string, isString bool) {
	if code == "" || stringLiteral.FindString(code) != code {
		return "", false
	}
	return strings.ReplaceAll(code[1:len(code)-1], "''", "'"), true
}

func oneLine(code string) string {
	return lineBreaks.ReplaceAllString(strings.Trim(code, whiteSpace), " ")
}

// reference is a read of a context, such as needs.build. Its property is empty if it may read any, as needs.* does.
type reference struct {
	context, property string
}

// referencesIn returns what some code reads, in lower case, since GitHub ignores case.
func referencesIn(code string) (references []reference) {
	code = mask(indexing.ReplaceAllString(strings.ToLower(code), ".$1"))
	for _, match := range term.FindAllStringSubmatch(code, -1) {
		name, property, isCall := match[1], match[2], match[3] != ""
		isValue := name == "true" || name == "false" || name == "null"
		if !isCall && !isValue && !strings.ContainsAny(name[:1], ".-0123456789") {
			references = append(references, reference{context: name, property: property})
		}
	}
	return references
}

// looseSpaces compiles a pattern in which a space matches any white space, since a formatter may wrap a long expression.
func looseSpaces(pattern string) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(pattern, " ", `\s+`))
}
