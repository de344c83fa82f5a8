package packed

import "encoding/binary"

// AppendText appends a length and that many bytes.
func AppendText[T Bytes](to []byte, text T) []byte {
	return append(binary.AppendVarint(to, int64(len(text))), text...)
}

// varint is binary.Varint from a position, for strings too, and small enough to be inlined. It returns the position after the
// number, which is past the end if the number is cut off.
func varint[T Bytes](data T, at int) (value int64, next int) {
	var zigzag uint64
	for shift := 0; at < len(data); shift += 7 {
		b := data[at]
		at++
		zigzag |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return int64(zigzag>>1) ^ -int64(zigzag&1), at
		}
	}
	return 0, at + 1
}

// Fields reads what binary.AppendVarint and AppendText wrote. After an error it returns zeros, so one check at the end is enough.
type Fields[T Bytes] struct {
	Rest T
	Err  error
}

// Int reads a varint.
func (f *Fields[T]) Int() int64 {
	value, next := varint(f.Rest, 0)
	f.take(int64(next))
	return value
}

// Text reads a length and that many bytes, without copying them.
func (f *Fields[T]) Text() T {
	return f.take(f.Int())
}

func (f *Fields[T]) take(length int64) (text T) {
	if length < 0 || length > int64(len(f.Rest)) {
		f.Rest, f.Err = f.Rest[:0], ErrDamaged
		return f.Rest
	}
	text, f.Rest = f.Rest[:length], f.Rest[length:]
	return text
}
