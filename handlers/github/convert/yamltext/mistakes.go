package yamltext

import (
	"fmt"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// maxNodes is the most that a document may have once its aliases are expanded, which a few lines can make billions.
const maxNodes = 1 << 20

var parserPrefix = regexp.MustCompile(`^yaml: (?:line \d+: )?`)

// Error is a mistake at a line of a document.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// Errorf returns an Error at a node's line.
func Errorf(at *yaml.Node, format string, args ...any) error {
	return &Error{Line: max(at.Line, 1), Message: fmt.Sprintf(format, args...)}
}

// checkEncoding refuses UTF-16, which the parser would read, but at offsets that are not the text's.
func (d *Document) checkEncoding() error {
	for offset, r := range d.Text {
		if r == utf8.RuneError && !strings.HasPrefix(d.Text[offset:], string(r)) || r < ' ' && !isBlank(byte(r)) {
			return &Error{Line: d.LineAt(offset), Message: "this is not UTF-8 text; save the file as UTF-8"}
		}
	}
	return nil
}

// locate finds the line of the parser's error, as the first with which the text gives that error. The parser itself names
// where the enclosing block starts, if anything.
func (d *Document) locate(err error) *Error {
	lines := sort.Search(len(d.lineStarts), func(lines int) bool {
		other := yaml.Unmarshal([]byte(d.Text[:d.lineStarts[lines]]), &yaml.Node{})
		return other != nil && other.Error() == err.Error()
	})
	return &Error{Line: lines, Message: parserPrefix.ReplaceAllString(err.Error(), "")}
}

// expandedSizes holds how many nodes each node stands for. It is 0 for one that is still being counted.
type expandedSizes map[*yaml.Node]int

// check finds the mistakes that the parser leaves to a decoder.
func (sizes expandedSizes) check(node *yaml.Node) error {
	sizes[node] = 0
	size := 1
	keys := map[string]int{}
	for i, child := range node.Content {
		if err := sizes.check(child); err != nil {
			return err
		}
		if size += sizes[Resolve(child)]; size > maxNodes || sizes[Resolve(child)] == 0 {
			return Errorf(child, "aliases here expand too far, or without end")
		}
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			continue
		}

		key := Resolve(child)
		if key.Kind != yaml.ScalarNode {
			return Errorf(child, "a key must be text; if this is an expression, it starts with ${{")
		}
		if line, isRepeated := keys[key.Value]; isRepeated {
			return Errorf(child, "%q is already given at line %d", key.Value, line)
		}
		keys[key.Value] = child.Line
	}
	sizes[node] = size
	return nil
}
