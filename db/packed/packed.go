// Package packed stores sums by key in one blob, for data that would be too slow to write and read as a row for each key.
//
// A blob is a list of entries in the order of their keys. Each has the length of the prefix that it shares with the key before
// it, the length and the bytes of the rest, and its sums. Numbers are varints. The format is stored, so it must not change.
package packed

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
)

// ErrDamaged means that a blob is not one that this package wrote.
var ErrDamaged = errors.New("packed sums are damaged")

// Bytes lets a reader take a string, of which it can hand out parts without copying them.
type Bytes interface{ string | []byte }

// Sums are the figures of one key. They may be negative, to take back those of another blob.
type Sums [4]int64

// Add returns the sum.
func (s Sums) Add(other Sums) Sums {
	return Sums{s[0] + other[0], s[1] + other[1], s[2] + other[2], s[3] + other[3]}
}

// Pack returns the blob of some entries. It leaves out those whose sums are all zero.
func Pack(entries map[string]Sums) []byte {
	var w writer
	var key []byte
	for _, text := range slices.Sorted(maps.Keys(entries)) {
		key = append(key[:0], text...)
		w.add(key, entries[text])
	}
	return w.blob
}

// Merge adds up blobs.
func Merge(blobs ...[]byte) ([]byte, error) {
	size := 0
	for _, blob := range blobs {
		size += len(blob)
	}
	w := writer{blob: make([]byte, 0, size)}
	entries := NewMergeReader(blobs)
	for entries.Next() {
		w.add(entries.Key, entries.Sums)
	}
	return w.blob, entries.Err()
}

type writer struct {
	blob []byte
	last []byte
}

func (w *writer) add(key []byte, sums Sums) {
	if sums == (Sums{}) {
		return
	}
	shared := 0
	for shared < min(len(key), len(w.last)) && key[shared] == w.last[shared] {
		shared++
	}
	w.last = append(w.last[:shared], key[shared:]...)

	w.blob = binary.AppendVarint(w.blob, int64(shared))
	w.blob = AppendText(w.blob, key[shared:])
	for _, sum := range sums {
		w.blob = binary.AppendVarint(w.blob, sum)
	}
}
