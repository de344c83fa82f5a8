package packed

import (
	"bytes"
	"cmp"
	"slices"
)

// Reader goes through a blob's entries in order.
type Reader[T Bytes] struct {
	// Key is overwritten by the next call of Next.
	Key []byte
	// Shared is how many bytes at the start of Key are those of the key before it.
	Shared int
	Sums   Sums

	unshared T
	rest     T
	err      error
}

// NewReader returns a Reader that stands before the first entry.
func NewReader[T Bytes](blob T) *Reader[T] {
	return &Reader[T]{rest: blob}
}

// Next moves to the next entry. It returns false after the last, or if the blob is damaged.
func (r *Reader[T]) Next() bool {
	if len(r.rest) == 0 {
		return false
	}
	shared, at := varint(r.rest, 0)
	length, at := varint(r.rest, at)
	if shared < 0 || shared > int64(len(r.Key)) || length < 0 || length > int64(len(r.rest)-at) {
		return r.fail()
	}
	r.Shared = int(shared)
	r.unshared = r.rest[at : at+int(length)]
	r.Key = append(r.Key[:shared], r.unshared...)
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

// KeySuffix returns the last n bytes of Key, which outlast the next call of Next. If it can, it takes them from the blob.
func (r *Reader[T]) KeySuffix(n int) string {
	if n <= len(r.unshared) {
		return string(r.unshared[len(r.unshared)-n:])
	}
	return string(r.Key[len(r.Key)-n:])
}

func (r *Reader[T]) fail() bool {
	r.rest, r.err = r.rest[:0], ErrDamaged
	return false
}

// Err returns ErrDamaged if Next stopped before the end.
func (r *Reader[T]) Err() error {
	return r.err
}

// MergeReader goes through the sum of a few blobs in order. It passes over a key whose sums add up to zero.
type MergeReader[T Bytes] struct {
	*Reader[T]              // the one that stands at the current entry, whose Shared is of its own blob alone
	waiting    []*Reader[T] // the others, with the lowest key last
	err        error
}

// NewMergeReader returns a MergeReader that stands before the first entry.
func NewMergeReader[T Bytes](blobs []T) *MergeReader[T] {
	m := &MergeReader[T]{Reader: &Reader[T]{}}
	for _, blob := range blobs {
		m.advance(NewReader(blob))
	}
	return m
}

// Next moves to the next entry. It returns false after the last, or if a blob is damaged.
func (m *MergeReader[T]) Next() bool {
	for m.advance(m.Reader); len(m.waiting) > 0 && m.err == nil; m.advance(m.Reader) {
		last := len(m.waiting) - 1
		m.Reader, m.waiting = m.waiting[last], m.waiting[:last]
		if last > 0 && bytes.Equal(m.waiting[last-1].Key, m.Key) {
			m.waiting[last-1].Sums = m.waiting[last-1].Sums.Add(m.Sums)
		} else if m.Sums != (Sums{}) {
			return true
		}
	}
	return false
}

func (m *MergeReader[T]) advance(r *Reader[T]) {
	if !r.Next() {
		m.err = cmp.Or(m.err, r.err)
		return
	}
	at := len(m.waiting)
	for at > 0 && bytes.Compare(m.waiting[at-1].Key, r.Key) < 0 {
		at--
	}
	m.waiting = slices.Insert(m.waiting, at, r)
}

// Err returns ErrDamaged if Next stopped before the end.
func (m *MergeReader[T]) Err() error {
	return m.err
}
