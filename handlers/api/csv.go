package api

import (
	"encoding/csv"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/labstack/echo/v4"

	"autopilot/domain"
)

// stallTimeout is how long a download may make no progress. It replaces the server's limit on a whole answer.
const stallTimeout = time.Minute

// maxNamePartBytes keeps a file's name within the 255 bytes that file systems allow.
const maxNamePartBytes = 70

// csvName returns a file name such as "sandboxes_customer-acme_2026-11-01_to_2026-11-30.csv". The parts of the subject may be
// users' text, so only their letters and digits are kept.
func csvName(period domain.Period, subject ...string) string {
	var parts []string
	for _, text := range subject {
		words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) })
		if len(words) > 0 {
			parts = append(parts, domain.Truncate(strings.Join(words, "-"), maxNamePartBytes))
		}
	}
	lastDay := period.To.Add(-time.Nanosecond)
	return strings.Join(append(parts, period.From.Format(time.DateOnly), "to", lastDay.Format(time.DateOnly)), "_") + ".csv"
}

// csvResponse streams CSV. It sends nothing until its first row, so that an earlier failure can still be sent as an error response.
type csvResponse struct {
	c      echo.Context
	name   string
	header []string
	csv    *csv.Writer
}

func (s *csvResponse) row(cells ...string) error {
	if err := s.begin(); err != nil {
		return err
	}
	return s.csv.Write(cells)
}

// flush sends what is written so far, which is at least the header.
func (s *csvResponse) flush() error {
	if err := s.begin(); err != nil {
		return err
	}
	s.csv.Flush()
	return s.csv.Error()
}

// spool sends the rows that fill writes, through a temporary file, so that a slow download never keeps fill waiting.
func (s *csvResponse) spool(fill func(*csv.Writer) error) error {
	file, err := os.CreateTemp("", "autopilot-export-*.csv")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()

	rows := csv.NewWriter(file)
	if err := fill(rows); err != nil {
		return err
	}
	rows.Flush()
	if err := rows.Error(); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := s.flush(); err != nil {
		return err
	}
	_, err = io.Copy(s, file)
	return err
}

func (s *csvResponse) begin() error {
	if s.csv != nil {
		return nil
	}
	header := s.c.Response().Header()
	header.Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	header.Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": s.name}))
	s.csv = csv.NewWriter(s)
	// Without a byte order mark Excel misreads every letter outside ASCII.
	if _, err := io.WriteString(s, "\uFEFF"); err != nil {
		return err
	}
	return s.csv.Write(s.header)
}

func (s *csvResponse) Write(data []byte) (int, error) {
	response := s.c.Response()
	// An error means that the connection has no deadline to extend.
	_ = http.NewResponseController(response).SetWriteDeadline(time.Now().Add(stallTimeout))
	return response.Write(data)
}

// textCell keeps users' text from being read as a formula.
func textCell(text string) string {
	if strings.IndexAny(strings.TrimLeftFunc(text, unicode.IsSpace), "=+-@＝＋－＠") == 0 || strings.IndexAny(text, "\t\r\n") == 0 {
		return "'" + text
	}
	return text
}

// optionalCell leaves the cell of a nil value empty.
func optionalCell[T any](value *T, format func(T) string) string {
	if value == nil {
		return ""
	}
	return format(*value)
}
