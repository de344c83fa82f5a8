// Package yamltext changes parts of a YAML document's text, and leaves every other byte as it is.
//
// The parser tells where each node starts. This package works out where it ends, and describes a change as an Edit of that span.
package yamltext

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const byteOrderMark = "\ufeff"

// lineBreak is what the parser counts as one.
var lineBreak = regexp.MustCompile(`\r\n|[\n\r\x{85}\x{2028}\x{2029}]`)

// Document is a text and its parsed form. It never changes.
type Document struct {
	Text string
	Root *yaml.Node
	// Entries is every key of every mapping, in the order of the text. It does not follow aliases.
	Entries []Entry

	byPath     map[string]Entry
	lineStarts []int
}

// Entry is a key of a mapping, and its value.
type Entry struct {
	Key, Value *yaml.Node
	// Path is the keys and list indexes that lead to the entry, each after a slash.
	Path string
	// InFlow means that the entry is between braces or brackets.
	InFlow bool

	mapping *yaml.Node
}

// Parse reads a document. Its error is an *Error.
func Parse(text string) (*Document, error) {
	d := &Document{Text: text, Root: &yaml.Node{}, byPath: map[string]Entry{}}
	d.lineStarts = []int{len(text) - len(strings.TrimPrefix(text, byteOrderMark))}
	for _, match := range lineBreak.FindAllStringIndex(text, -1) {
		d.lineStarts = append(d.lineStarts, match[1])
	}
	if err := d.checkEncoding(); err != nil {
		return nil, err
	}

	var file yaml.Node
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		return nil, d.locate(err)
	}
	if len(file.Content) == 0 {
		return d, nil
	}
	if err := (expandedSizes{}).check(&file); err != nil {
		return nil, err
	}
	d.Root = file.Content[0]
	d.index(d.Root, "", false)
	return d, nil
}

func (d *Document) index(node *yaml.Node, path string, inFlow bool) {
	inFlow = inFlow || isFlow(node)
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			d.index(child, path+"/"+strconv.Itoa(i), inFlow)
		case i%2 == 1:
			key := node.Content[i-1]
			entry := Entry{Key: key, Value: child, Path: path + "/" + key.Value, InFlow: inFlow, mapping: node}
			d.Entries = append(d.Entries, entry)
			d.byPath[entry.Path] = entry
			d.index(child, entry.Path, inFlow)
		}
	}
}

// Find returns the entry at a path, such as "/jobs/test". It does not follow aliases.
func (d *Document) Find(path string) (Entry, bool) {
	entry, found := d.byPath[path]
	return entry, found
}

// Resolve returns the node that an alias stands for, and any other node itself.
func Resolve(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Get follows keys through mappings, aliases and merges. It returns nil if one is missing.
func Get(node *yaml.Node, keys ...string) *yaml.Node {
	node = Resolve(node)
	if node == nil || len(keys) == 0 {
		return node
	}
	for key, value := range Pairs(node) {
		if key.Value == keys[0] {
			return Get(value, keys[1:]...)
		}
	}
	return nil
}

// Text returns the scalar that keys lead to, or "".
func Text(node *yaml.Node, keys ...string) string {
	if node = Get(node, keys...); node == nil || node.Kind != yaml.ScalarNode || node.ShortTag() == "!!null" {
		return ""
	}
	return node.Value
}

// Items returns the nodes of a list, or a scalar that is not empty as a list of one.
func Items(node *yaml.Node) []*yaml.Node {
	switch node = Resolve(node); {
	case node != nil && node.Kind == yaml.SequenceNode:
		return node.Content
	case Text(node) != "":
		return []*yaml.Node{node}
	default:
		return nil
	}
}

func isFlow(node *yaml.Node) bool {
	return node.Style&yaml.FlowStyle != 0
}
