package yamltext

import (
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	quotedStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	blockStyles  = yaml.LiteralStyle | yaml.FoldedStyle
)

var (
	properties = regexp.MustCompile(`^(?:(?:&[\w-]+|![^\s]*)(?:\s+(?:#.*\s*)*)?)*`)
	quoted     = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	closer     = regexp.MustCompile(`^(?:[\s,:]|#.*)*[\]}]`)
)

// Span is the bytes of a text from Start up to End.
type Span struct {
	Start, End int
}

// Contains reports whether other is within the span.
func (s Span) Contains(other Span) bool {
	return s.Start <= other.Start && other.End <= s.End
}

// Slice returns a span's text.
func (d *Document) Slice(s Span) string {
	return d.Text[s.Start:s.End]
}

// SpanOf returns where a node is written, with its anchor and without any comment after it.
func (d *Document) SpanOf(node *yaml.Node) Span {
	return Span{Start: d.start(node), End: d.end(node)}
}

// EntrySpan returns where an entry is written: from its key to the end of its value, and in a block mapping to the end of that line.
func (d *Document) EntrySpan(e Entry) Span {
	if e.InFlow {
		return Span{Start: d.start(e.Key), End: d.end(e.Value)}
	}
	return Span{Start: d.start(e.Key), End: d.lineEnd(d.end(e.Value))}
}

// Enclosing returns the innermost entry that holds a span.
func (d *Document) Enclosing(s Span) (innermost Entry) {
	for _, e := range d.Entries {
		if d.start(e.Key) > s.Start {
			break
		}
		if d.EntrySpan(e).Contains(s) {
			innermost = e
		}
	}
	return innermost
}

func (d *Document) start(node *yaml.Node) int {
	if node.Line > len(d.lineStarts) {
		return len(d.Text) // an empty value at the end of a text with no last line break
	}
	offset := d.lineStarts[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.Text[offset:])
		offset += size
	}
	return offset
}

// contentStart returns where a node starts, after any anchor and tag.
func (d *Document) contentStart(node *yaml.Node) int {
	start := d.start(node)
	return start + len(properties.FindString(d.Text[start:]))
}

func (d *Document) end(node *yaml.Node) int {
	switch {
	case node.Kind == yaml.AliasNode:
		return d.start(node) + len("*"+node.Value)
	case node.Kind == yaml.ScalarNode && node.Style&quotedStyles != 0:
		return d.body(node).End + 1
	case node.Kind == yaml.ScalarNode:
		return d.body(node).End
	}

	start := d.contentStart(node)
	end := start + 1
	if len(node.Content) > 0 {
		end = d.end(node.Content[len(node.Content)-1])
	}
	// A pair in a flow list is a mapping with no braces.
	if isFlow(node) && strings.ContainsAny(d.Text[start:start+1], "[{") {
		end += len(closer.FindString(d.Text[end:]))
	}
	return end
}

// body returns a scalar's text, without its quotes or its block's header.
func (d *Document) body(node *yaml.Node) Span {
	if node.Value == "" && node.Style&quotedStyles == 0 {
		start := d.start(node)
		end := start + len(emptyValue.FindString(d.Text[start:]))
		return Span{Start: end, End: end}
	}

	start := d.contentStart(node)
	switch {
	case node.Style&quotedStyles != 0:
		return Span{Start: start + 1, End: start + len(quoted.FindString(d.Text[start:])) - 1}
	case node.Style&blockStyles != 0:
		start = d.lineEnd(start)
	}

	// A plain or block scalar has no escapes, so its text and its value differ only in white space.
	end := start
	for i := range len(node.Value) {
		if isBlank(node.Value[i]) {
			continue
		}
		for end < len(d.Text) && isBlank(d.Text[end]) {
			end++
		}
		end++
	}
	return Span{Start: start, End: min(end, len(d.Text))}
}

// emptyValue is all that can be written of a value with no text: an anchor, and a block's header.
var emptyValue = regexp.MustCompile(`^(?:&[\w-]+)?(?:[ \t]*[|>][-+\d]*)?`)

// LineAt returns the number of the line that holds an offset.
func (d *Document) LineAt(offset int) int {
	return max(sort.SearchInts(d.lineStarts, offset+1), 1)
}

func (d *Document) lineStart(offset int) int {
	return d.lineStarts[d.LineAt(offset)-1]
}

// lineEnd returns where an offset's line ends, before its line break.
func (d *Document) lineEnd(offset int) int {
	if i := strings.IndexAny(d.Text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(d.Text)
}

func (d *Document) nextLineStart(offset int) int {
	if line := d.LineAt(offset); line < len(d.lineStarts) {
		return d.lineStarts[line]
	}
	return len(d.Text)
}

// Indent returns what stands before a node on its line.
func (d *Document) Indent(node *yaml.Node) string {
	start := d.start(node)
	return d.Text[d.lineStart(start):start]
}

// newlineAt returns the line break that is in use around an offset.
func (d *Document) newlineAt(offset int) string {
	for _, text := range []string{d.Text[offset:], d.Text} {
		switch i := strings.IndexAny(text, "\r\n"); {
		case i >= 0 && strings.HasPrefix(text[i:], "\r\n"):
			return "\r\n"
		case i >= 0:
			return text[i : i+1]
		}
	}
	return "\n"
}

func isBlank(b byte) bool {
	return b == ' ' || b == '\t' || b == '\r' || b == '\n'
}
