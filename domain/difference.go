package domain

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// Difference is one key's values in two maps. Before or After is nil where the map lacks the key.
type Difference[K, V any] struct {
	Key           K
	Before, After *V
}

// Differences returns the keys at which two maps are not deeply equal, in order.
func Differences[K cmp.Ordered, V any](before, after map[K]V) []Difference[K, V] {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)

	var differences []Difference[K, V]
	for _, key := range slices.Compact(keys) {
		d := Difference[K, V]{Key: key, Before: Lookup(before, key), After: Lookup(after, key)}
		if !reflect.DeepEqual(d.Before, d.After) {
			differences = append(differences, d)
		}
	}
	return differences
}

// Lookup returns a copy of a key's value, or nil if the map lacks the key.
func Lookup[K comparable, V any](m map[K]V, key K) *V {
	if value, found := m[key]; found {
		return &value
	}
	return nil
}

// IndexBy returns a map of items by their key.
func IndexBy[K comparable, V any](items []V, key func(V) K) map[K]V {
	index := make(map[K]V, len(items))
	for _, item := range items {
		index[key(item)] = item
	}
	return index
}
