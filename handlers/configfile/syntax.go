package configfile

import (
	"errors"
	"regexp"
	"strings"

	"autopilot/handlers/github/convert/yamltext"
)

// maxLocatedBytes is the largest file in which a syntax error is searched for, which parses it some 15 times.
const maxLocatedBytes = 512 << 10

var noBreakSpaceInLayout = regexp.MustCompile(`(^ *-?|:)\x{A0}`)

// locate gives a syntax error its own line. The parser may name the line on which the enclosing block starts.
func locate(text string, syntaxError error) error {
	if len(text) <= maxLocatedBytes {
		_, err := yamltext.Parse(text)
		if located, found := errors.AsType[*yamltext.Error](err); found {
			return explain(text, located)
		}
	}
	return mistake(0, strings.TrimPrefix(syntaxError.Error(), "yaml: "))
}

// explain names the commonest slips, of which the parser's own words say little.
func explain(text string, at *yamltext.Error) error {
	lines := strings.Split(text, "\n")
	lines = lines[:min(max(at.Line, 1), len(lines))]
	for i, line := range lines {
		// The parser takes it for text, and so fails only on a later line.
		if noBreakSpaceInLayout.MatchString(line) {
			return mistake(i+1, "this has a no-break space, as text from a web page may; type a plain space in its place")
		}
	}

	line := lines[len(lines)-1]
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	var hint string
	switch {
	case strings.HasPrefix(line, "```"):
		hint = "; delete the lines of backticks"
	case strings.Contains(indent, "\t"):
		hint = "; indent with spaces, not tabs"
	case strings.HasPrefix(at.Message, "mapping values are not allowed"):
		hint = "; check the indentation, and put quotes around text that has a colon"
	case strings.HasPrefix(at.Message, "did not find expected"):
		hint = "; check the indentation, and put quotes around text that starts with a sign such as * or ["
	}
	return mistake(at.Line, at.Message+hint)
}
