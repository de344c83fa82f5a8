package yamltext

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Each edit here that adds something has one that takes exactly the same bytes out again.

// InsertBefore adds lines of YAML to a mapping, before an entry and the comments above it. In a flow mapping, text
// must be one entry.
func (d *Document) InsertBefore(e Entry, text string) Edit {
	start := d.start(e.Key)
	if e.InFlow {
		return insert(start, text+", ")
	}

	indent := d.Indent(e.Key)
	var lines strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			lines.WriteString(indent + line)
		}
		lines.WriteString(d.newlineAt(start))
	}
	return insert(d.commentsStart(e), lines.String())
}

// commentsStart returns where the comments directly above a block mapping's entry start, or else its line does.
func (d *Document) commentsStart(e Entry) int {
	// A line that starts with # may be the last of the previous entry's block scalar, but that is indented further.
	prefix := d.Indent(e.Key) + "#"
	line := e.Key.Line - 1
	for line > 0 && strings.HasPrefix(d.Text[d.lineStarts[line-1]:], prefix) {
		line--
	}
	return d.lineStarts[line]
}

// InsertComments adds comment lines above a top-level entry, or at the top of a document that is in flow style.
func (d *Document) InsertComments(e Entry, comments []string) Edit {
	at := d.lineStart(d.start(e.Key))
	if e.InFlow {
		at = d.lineStarts[0]
	}

	var lines strings.Builder
	for _, comment := range comments {
		lines.WriteString("# " + comment + d.newlineAt(at))
	}
	return insert(at, lines.String())
}

// Remove takes an entry out of its mapping. In a block mapping it takes whole lines, and up to some empty ones after them.
func (d *Document) Remove(e Entry, emptyLines int) Edit {
	span := d.EntrySpan(e)
	siblings := e.mapping.Content
	switch i := slices.Index(siblings, e.Key); {
	case !e.InFlow:
		span = Span{Start: d.lineStart(span.Start), End: d.nextLineStart(span.End)}
		for ; emptyLines > 0 && d.lineEnd(span.End) == span.End; emptyLines-- {
			span.End = d.nextLineStart(span.End)
		}
	case i+2 < len(siblings):
		span.End = d.start(siblings[i+2])
	case i > 0:
		span.Start = d.end(siblings[i-1])
	}
	return Edit{Span: span}
}

// Append adds a plain scalar to a list that is not empty.
func (d *Document) Append(list *yaml.Node, item string) Edit {
	end := d.end(list.Content[len(list.Content)-1])
	if isFlow(list) {
		return insert(end, ", "+item)
	}
	return insert(d.lineEnd(end), d.newlineAt(end)+d.Indent(list)+"- "+item)
}

// RemoveItem takes an item out of a list that has others.
func (d *Document) RemoveItem(list *yaml.Node, i int) Edit {
	span := d.SpanOf(list.Content[i])
	switch {
	case isFlow(list) && i == 0:
		span.End = d.start(list.Content[1])
	case isFlow(list):
		span.Start = d.end(list.Content[i-1])
	default:
		lineAbove := d.lineStart(d.lineStart(span.Start) - 1)
		span = Span{Start: d.lineEnd(lineAbove), End: d.lineEnd(span.End)}
	}
	return Edit{Span: span}
}
