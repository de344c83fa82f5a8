package configfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"autopilot/domain"
	"autopilot/domain/config"
)

const (
	// maxNodes is the most that a file may have once its aliases are expanded, which a few lines can make billions.
	maxNodes = 1 << 20
	// maxMergeDepth ends a mapping that merges itself.
	maxMergeDepth = 16
	// maxMistakes ends the reading of what is clearly some other file.
	maxMistakes = 1000
)

// reader walks a file's nodes, and goes on past a mistake.
type reader struct {
	mistakes config.Remarks
	// lines is the Lines of the item that is being read.
	lines       map[string]int
	visited     int
	exhaustedAt int // the line at which visited passed maxNodes
}

// pair is a key of a mapping, and its value. Neither is an alias.
type pair struct {
	key, value *yaml.Node
}

func (r *reader) fail(at *yaml.Node, format string, args ...any) {
	if !r.isHopeless() {
		r.mistakes.Add(at.Line, format, args...)
	}
}

func (r *reader) isHopeless() bool {
	return len(r.mistakes) >= maxMistakes || r.visited > maxNodes
}

// visit counts a node, and returns what it stands for.
func (r *reader) visit(node *yaml.Node) *yaml.Node {
	if r.visited++; r.visited == maxNodes+1 {
		r.exhaustedAt = node.Line
	}
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// pairs returns a mapping's own pairs, and then those that it merges with <<. Keys with one identity are the same key.
func (r *reader) pairs(node *yaml.Node, where string, identity func(string) string, depth int) []pair {
	if isNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		r.fail(node, "%s: must be lines of name: value, not %s", where, describe(node))
		return nil
	}

	var own, merged []pair
	firstLines := map[string]int{}
	for i := 0; i < len(node.Content) && !r.isHopeless(); i += 2 {
		p := pair{key: r.visit(node.Content[i]), value: r.visit(node.Content[i+1])}
		first, repeated := firstLines[identity(p.key.Value)]
		switch {
		case p.key.ShortTag() == "!!merge":
			merged = append(merged, r.merge(p, where, identity, depth)...)
		case p.key.Kind != yaml.ScalarNode:
			r.fail(p.key, "%s: a name must be text, not %s", where, describe(p.key))
		case repeated:
			r.fail(p.key, "%s is already given at line %d", quote(p.key.Value), first)
		default:
			firstLines[identity(p.key.Value)] = p.key.Line
			own = append(own, p)
		}
	}

	for _, p := range merged {
		if _, overridden := firstLines[identity(p.key.Value)]; !overridden {
			firstLines[identity(p.key.Value)] = p.key.Line
			own = append(own, p)
		}
	}
	return own
}

func (r *reader) merge(p pair, where string, identity func(string) string, depth int) (merged []pair) {
	if depth == maxMergeDepth {
		r.fail(p.key, "merges here go too deep, or without end")
		return nil
	}
	sources := []*yaml.Node{p.value}
	if p.value.Kind == yaml.SequenceNode {
		sources = p.value.Content
	}
	for _, source := range sources {
		if !r.isHopeless() {
			merged = append(merged, r.pairs(r.visit(source), where, identity, depth+1)...)
		}
	}
	return merged
}

// sections hands each pair of a mapping to the function of its name.
func (r *reader) sections(node *yaml.Node, where string, readers map[string]func(pair)) {
	for _, p := range r.pairs(node, where, fieldName, 0) {
		if read, known := readers[fieldName(p.key.Value)]; known {
			read(p)
		} else if fieldName(p.key.Value) == "retention" {
			r.fail(p.key, "retention is not set in this file, since it deletes history; set it under Settings, Organization, or with PUT /api/v1/tenant/retention")
		} else {
			r.failUnknown(p.key, "section", where, slices.Sorted(maps.Keys(readers)))
		}
	}
}

var separators = strings.NewReplacer("-", "_", " ", "_")

// fieldName reads "Limit USD" and "limit-usd" as limit_usd.
func fieldName(key string) string {
	return separators.Replace(domain.Normalize(key))
}

func (r *reader) failUnknown(key *yaml.Node, kind, where string, known []string) {
	if meant := closest(fieldName(key.Value), known); meant != "" {
		r.fail(key, "%s is not a %s of %s; did you mean %s?", quote(key.Value), kind, where, meant)
	} else {
		r.fail(key, "%s is not a %s of %s, which has %s", quote(key.Value), kind, where, domain.Join(known))
	}
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// describe says what stands in a file, for a message.
func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "a name with a value"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(node):
		return "empty"
	default:
		return quote(node.Value)
	}
}

func quote(text string) string {
	return fmt.Sprintf("%q", domain.Truncate(text, 64))
}
