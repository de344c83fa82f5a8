package billfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"autopilot/domain"
)

var (
	delimiters = []rune{',', ';', '\t', '|'}

	errUnknownColumns = domain.Errorf(domain.CodeInvalid, "No row has the columns of a bill. Send GitHub's usage report, "+
		"Modal's billing report, or a CSV file with the columns provider, date (or month) and amount_usd.")
	errWorkbook = domain.Errorf(domain.CodeInvalid, "This is a workbook or an archive. Save the bill as CSV, and send that.")
	errQuotes   = errors.New("has a quote that is out of place or never closed; the file may be cut off")
)

// header is the row that names a file's columns.
type header struct {
	columns
	names     []string
	delimiter rune
	// number is its row's, and end is the offset of the next row.
	number, end int
}

// findHeader passes over any title, and tries each delimiter on each line.
func findHeader(head []byte) (header, error) {
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return header{}, errWorkbook
	}
	var h header
	for line := range bytes.Lines(head) {
		h.number++
		h.end += len(line)
		for _, h.delimiter = range delimiters {
			if !bytes.ContainsRune(line, h.delimiter) {
				continue
			}
			names, err := newCSVReader(bytes.NewReader(line), h.delimiter).Read()
			if err != nil {
				continue
			}
			h.names = names
			if h.columns, err = matchColumns(names); err != nil {
				return header{}, rowError(h.number, err)
			}
			if h.layout != nil {
				return h, nil
			}
		}
	}
	return header{}, errUnknownColumns
}

func newCSVReader(text io.Reader, delimiter rune) *csv.Reader {
	records := csv.NewReader(text)
	records.Comma = delimiter
	records.FieldsPerRecord = -1
	records.TrimLeadingSpace = delimiter != '\t' // it would swallow empty cells
	records.ReuseRecord = true
	return records
}

func (r *reader) readCSV(text *bufio.Reader, head []byte) error {
	if !bytes.ContainsRune(head, '\n') {
		// Excel's "CSV (Macintosh)" ends its lines with a carriage return alone.
		head = bytes.Map(returnToNewline, head)
		text = bufio.NewReader(transform.NewReader(text, runes.Map(returnToNewline)))
	}
	h, err := findHeader(head)
	if err != nil {
		return err
	}
	if _, err := text.Discard(h.end); err != nil {
		return err
	}
	r.layout = h.layout
	r.notation.prefersPoint = h.delimiter == ','

	cut := &cutGuard{text: text}
	records := newCSVReader(cut, h.delimiter)
	number := h.number
	for {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			if cut.isCut() {
				return rowError(number, errCutAmount)
			}
			return nil
		}
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return rowError(h.number+malformed.StartLine, errQuotes)
		}
		if err != nil {
			return rowError(number+1, err)
		}

		line, _ := records.FieldPos(0)
		number = h.number + line
		// Files that were joined end to end repeat their header.
		if !slices.ContainsFunc(record, isFilled) || slices.Equal(record, h.names) {
			r.input.sinceRow = 0
			continue
		}
		if err := h.checkWidth(record); err != nil {
			return rowError(number, err)
		}
		picked := h.pick(number, record)
		if err := r.accept(picked); err != nil {
			return err
		}
		if h.positions[billedField] == len(record)-1 {
			cut.note(picked.Cells[billedField])
		}
	}
}

// checkWidth refuses a row whose cells may have slipped into the wrong columns. Only columns with no name may be left out.
func (h header) checkWidth(record []string) error {
	switch width := len(h.names); {
	case len(record) < width && slices.ContainsFunc(h.names[len(record):], isFilled):
		return fmt.Errorf("has only %d of the header's %d cells; the file may be cut off, or the row may be a note or a total to delete", len(record), width)
	case len(record) > width && slices.ContainsFunc(record[width:], isFilled):
		return fmt.Errorf("has %d cells where the header has %d; put quotes around a value that has %q in it", len(record), width, h.delimiter)
	default:
		return nil
	}
}

func returnToNewline(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

func isFilled(cell string) bool {
	return strings.TrimSpace(cell) != ""
}
