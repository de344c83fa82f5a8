package billfile

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var byteOrderMark = []byte("\ufeff")

// decode returns a file's text as UTF-8, with no byte order marks.
func decode(file io.Reader) io.Reader {
	return transform.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), markRemover{})
}

// markRemover drops the marks that are left inside a file when exports are joined, or a title is put above one.
// Unlike runes.Remove, it leaves invalid UTF-8 as it is, to be refused.
type markRemover struct {
	transform.NopResetter
}

func (markRemover) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
		switch {
		case bytes.HasPrefix(rest, byteOrderMark):
			read += len(byteOrderMark)
			continue
		case !atEOF && bytes.HasPrefix(byteOrderMark, rest):
			return written, read, transform.ErrShortSrc
		}

		if next := bytes.IndexByte(rest[1:], byteOrderMark[0]); next >= 0 {
			rest = rest[:1+next]
		}
		n := copy(dst[written:], rest)
		written += n
		read += n
		if n < len(rest) {
			return written, read, transform.ErrShortDst
		}
	}
	return written, read, nil
}
