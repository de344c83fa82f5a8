package packed

import "encoding/binary"

// AppendText appends a length and that many bytes.
func AppendText[T ~string | ~[]byte](to []byte, text T) []byte {
	return append(binary.AppendVarint(to, int64(len(text))), text...)
}

// Fields reads what binary.AppendVarint and AppendText wrote. After an error it returns zeros, so one check at the end is enough.
type Fields[T ~string | ~[]byte] struct {
	Rest    T
	damaged bool
}

// Int reads a varint. It is binary.Varint for strings too, which lets Text share their memory.
func (f *Fields[T]) Int() int64 {
	var zigzag uint64
	for i := 0; i < len(f.Rest) && i < binary.MaxVarintLen64; i++ {
		b := f.Rest[i]
		zigzag |= uint64(b&0x7f) << (7 * i)
		if b < 0x80 {
			f.Rest = f.Rest[i+1:]
			return int64(zigzag>>1) ^ -int64(zigzag&1)
		}
	}
	f.fail()
	return 0
}

// Text reads a length and that many bytes, without copying them.
func (f *Fields[T]) Text() (text T) {
	length := f.Int()
	if length < 0 || length > int64(len(f.Rest)) {
		f.fail()
		return text
	}
	text, f.Rest = f.Rest[:length], f.Rest[length:]
	return text
}

// Err returns ErrDamaged if a field could not be read.
func (f *Fields[T]) Err() error {
	if f.damaged {
		return ErrDamaged
	}
	return nil
}

func (f *Fields[T]) fail() {
	f.Rest, f.damaged = f.Rest[:0], true
}
