// Package billfile reads providers' bills, as they are exported or as a spreadsheet saves them again.
//
// A source (csv.go or json.go) turns the file into rows, and the layout that its columns match turns each row into a line.
// How the file writes dates and numbers is learned from the values that can be read only one way. A row that depends on
// what is not yet known waits in a backlog until the end.
package billfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	"autopilot/domain"
	"autopilot/domain/billing/bills"
)

const (
	// MaxBytes is the size of the largest bill.
	MaxBytes = 256 << 20
	// headBytes is how far into a file its header may be.
	headBytes = 64 << 10
	// maxRowBytes keeps a quote that is never closed from drawing the whole file into memory.
	maxRowBytes = 1 << 20
)

// ErrTooLarge refuses a bill of over MaxBytes.
var ErrTooLarge = domain.Errorf(domain.CodeTooLarge, "The bill is over the limit of %d MiB. Export fewer days at a time.", MaxBytes>>20)

var (
	errRowTooLong = errors.New("is over 1 MiB long; look for a quote that is never closed")
	errStopped    = errors.New("the caller wants no more lines")

	jsonStart = regexp.MustCompile(`^\s*\[\s*([{\]]|$)`)
)

// Read streams a bill's lines, in no particular order. An error is the last thing that it yields, and voids the lines before it.
func Read(file io.Reader) iter.Seq2[bills.Line, error] {
	return func(yield func(bills.Line, error) bool) {
		in := &input{file: file}
		r := &reader{input: in, yield: yield}
		err := r.read()
		if errors.Is(err, errStopped) {
			return
		}
		if in.err != nil {
			err = in.err // a dropped connection would otherwise be reported as a fault in the file
		}
		if err != nil {
			yield(bills.Line{}, err)
		}
	}
}

type reader struct {
	input    *input
	yield    func(bills.Line, error) bool
	layout   *layout
	notation notation
	backlog  backlog
	totals   totalsGuard
}

func (r *reader) read() error {
	text := bufio.NewReaderSize(decode(r.input), headBytes)
	head, _ := text.Peek(headBytes) // A shorter file is no error, and input keeps any other.
	source := r.readCSV
	if jsonStart.Match(head) {
		source = r.readJSON
	}
	if err := source(text, head); err != nil {
		return err
	}

	r.notation.isFinal = true
	return r.backlog.replay(r.accept)
}

func (r *reader) accept(row *row) error {
	r.input.sinceRow = 0
	cells := cellReader{row: row, layout: r.layout, notation: &r.notation}
	line, counts := r.layout.line(&cells)
	switch {
	case cells.err != nil:
		return rowError(row.Number, cells.err)
	case !counts:
		return nil
	case cells.undecided != nil && r.notation.isFinal:
		return rowError(row.Number, cells.undecided)
	case cells.undecided != nil:
		return r.backlog.add(row, cells.undecided)
	}

	if err := r.totals.check(row, line); err != nil {
		return err
	}
	if !r.yield(line, nil) {
		return errStopped
	}
	return nil
}

func rowError(number int, cause error) error {
	return domain.Errorf(domain.CodeInvalid, "Row %d: %v. Nothing was imported.", number, cause)
}

func quoted(text string) string {
	return fmt.Sprintf("%q", domain.Truncate(text, 64))
}

// input enforces the limits on size, and remembers why a file could not be read to its end.
type input struct {
	file           io.Reader
	read, sinceRow int
	err            error
}

func (in *input) Read(buffer []byte) (int, error) {
	if in.err != nil {
		return 0, in.err
	}
	if in.sinceRow > maxRowBytes {
		return 0, errRowTooLong
	}

	n, err := in.file.Read(buffer)
	in.read += n
	in.sinceRow += n
	if in.read > MaxBytes {
		err = ErrTooLarge
	}
	if err != nil && !errors.Is(err, io.EOF) {
		in.err = err
	}
	return n, err
}
