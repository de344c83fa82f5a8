package yamltext

import (
	"iter"

	"go.yaml.in/yaml/v3"
)

// MergeKey is the key under which a mapping takes the entries of others.
const MergeKey = "<<"

// Pairs yields a mapping's keys and values: its own, and then those that it merges. Any other node has none.
func Pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for pending := []*yaml.Node{node}; len(pending) > 0; pending = pending[1:] {
			mapping := Resolve(pending[0])
			if mapping == nil || mapping.Kind != yaml.MappingNode {
				continue
			}
			for i := 0; i < len(mapping.Content); i += 2 {
				key, value := Resolve(mapping.Content[i]), mapping.Content[i+1]
				if key.Value == MergeKey {
					pending = append(append(pending, value), Items(value)...)
				} else if !yield(key, value) {
					return
				}
			}
		}
	}
}

// Walk visits a node and all that is written inside it. It does not follow aliases.
func Walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		Walk(child, visit)
	}
}
