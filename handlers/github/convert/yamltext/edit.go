package yamltext

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	plainInFlow = regexp.MustCompile(`^[\w][\w./@-]*$`)
	anchor      = regexp.MustCompile(`^&[\w-]+[ \t]*`)
)

// Edit puts Text in place of a span.
type Edit struct {
	Span
	Text string
}

func insert(at int, text string) Edit {
	return Edit{Span: Span{Start: at, End: at}, Text: text}
}

// Apply returns the document with some edits made. Insertions at one place keep their order, and an edit that starts
// inside an earlier one is dropped.
func (d *Document) Apply(edits []Edit) (*Document, error) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })

	var text strings.Builder
	copied := 0
	for _, edit := range edits {
		if edit.Start >= copied {
			text.WriteString(d.Text[copied:edit.Start])
			text.WriteString(edit.Text)
			copied = edit.End
		}
	}
	text.WriteString(d.Text[copied:])
	return Parse(text.String())
}

// Scalar writes a value that reads back as the same text, with quotes only if it needs them.
func Scalar(value string, inFlow bool) string {
	if readsAs(value, value) && (!inFlow || plainInFlow.MatchString(value)) {
		return value
	}
	return strconv.Quote(value) // YAML has all of Go's escapes
}

// readsAs reports whether text is a plain scalar with some value.
func readsAs(text, value string) bool {
	var read struct{ Value yaml.Node }
	err := yaml.Unmarshal([]byte("value: "+text), &read)
	return err == nil && read.Value.Kind == yaml.ScalarNode && read.Value.Style == 0 && read.Value.Value == value
}

// Flow writes a node on one line, with no anchor or alias.
func Flow(node *yaml.Node, inFlow bool) string {
	var parts []string
	switch node = Resolve(node); node.Kind {
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, Flow(item, true))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for key, value := range Pairs(node) {
			parts = append(parts, Flow(key, true)+": "+Flow(value, true))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}

	if node.Style&quotedStyles != 0 {
		return strconv.Quote(node.Value)
	}
	return Scalar(node.Value, inFlow)
}

// SetValue replaces an entry's value with some YAML.
func (d *Document) SetValue(e Entry, value string) Edit {
	span := d.SpanOf(e.Value)
	if e.Value.Line == e.Key.Line && span.End > span.Start {
		return Edit{Span: span, Text: value}
	}
	return Edit{Span: Span{Start: d.end(e.Key), End: span.End}, Text: ": " + value}
}

// EditScalar changes the text of an entry's value. Where it can, it keeps the value's quotes and lines, so change must
// treat all white space alike, and add no line break, double quote or backslash.
func (d *Document) EditScalar(e Entry, change func(string) string) Edit {
	value := change(Resolve(e.Value).Value)
	if e.Value.Kind == yaml.ScalarNode && e.Value.Anchor == "" && Text(e.Value) != "" {
		body := d.body(e.Value)
		text := d.Slice(body)
		switch {
		case e.Value.Style&yaml.SingleQuotedStyle != 0:
			return Edit{Span: body, Text: strings.ReplaceAll(change(strings.ReplaceAll(text, "''", "'")), "'", "''")}
		case e.Value.Style&blockStyles != 0,
			e.Value.Style&yaml.DoubleQuotedStyle != 0 && !strings.Contains(text, `\`),
			e.Value.Style == 0 && !e.InFlow && readsAs(change(text), value):
			return Edit{Span: body, Text: change(text)}
		}
	}
	return d.SetValue(e, Scalar(value, e.InFlow))
}

// DropAnchor takes the anchor off a node.
func (d *Document) DropAnchor(node *yaml.Node) Edit {
	start := d.start(node)
	return Edit{Span: Span{Start: start, End: start + len(anchor.FindString(d.Text[start:]))}}
}
