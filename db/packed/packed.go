// Package packed stores sums by key in one blob, for data that would be too slow to write and read as a row for each key.
//
// A blob is a list of entries in the order of their keys. Each has the length of the prefix that it shares with the key before
// it, the length and the bytes of the rest, and its sums. Numbers are varints. The format is stored, so it must not change.
package packed

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
)

// ErrDamaged means that a blob is not one that this package wrote.
var ErrDamaged = errors.New("packed sums are damaged")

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

// Merge adds up blobs. It is quickest with the largest first.
func Merge(blobs ...[]byte) (merged []byte, err error) {
	for _, blob := range slices.Backward(blobs) {
		if len(merged) == 0 {
			merged = blob
		} else if merged, err = mergeTwo(blob, merged); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func mergeTwo(first, second []byte) ([]byte, error) {
	w := writer{blob: make([]byte, 0, len(first)+len(second))}
	a, b := NewReader(first), NewReader(second)
	for hasA, hasB := a.Next(), b.Next(); hasA || hasB; {
		order := bytes.Compare(a.Key, b.Key)
		switch {
		case !hasB || hasA && order < 0:
			w.add(a.Key, a.Sums)
			hasA = a.Next()
		case !hasA || order > 0:
			w.add(b.Key, b.Sums)
			hasB = b.Next()
		default:
			w.add(a.Key, a.Sums.Add(b.Sums))
			hasA, hasB = a.Next(), b.Next()
		}
	}
	return w.blob, errors.Join(a.Err(), b.Err())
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

// Reader goes through a blob's entries in order.
type Reader struct {
	// Key is overwritten by the next call of Next.
	Key []byte
	// Shared is how many bytes at the start of Key are those of the key before it.
	Shared int
	Sums   Sums

	rest []byte
	err  error
}

// NewReader returns a Reader that stands before the first entry.
func NewReader(blob []byte) *Reader {
	return &Reader{rest: blob}
}

// Next moves to the next entry. It returns false after the last, or if the blob is damaged.
func (r *Reader) Next() bool {
	if len(r.rest) == 0 {
		return false
	}
	shared, at := varint(r.rest, 0)
	length, at := varint(r.rest, at)
	if shared < 0 || shared > int64(len(r.Key)) || length < 0 || length > int64(len(r.rest)-at) {
		return r.fail()
	}
	r.Shared = int(shared)
	r.Key = append(r.Key[:shared], r.rest[at:at+int(length)]...)
	at += int(length)

	for i := range r.Sums {
		r.Sums[i], at = varint(r.rest, at)
	}
	if at > len(r.rest) {
		return r.fail()
	}
	r.rest = r.rest[at:]
	return true
}

func (r *Reader) fail() bool {
	r.rest, r.err = nil, ErrDamaged
	return false
}

// Err returns ErrDamaged if Next stopped before the end.
func (r *Reader) Err() error {
	return r.err
}
