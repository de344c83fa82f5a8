package billfile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"autopilot/domain"
	"autopilot/domain/pricing"
)

const maxTextBytes = 1024

// notation is what a file has so far shown of how it writes values.
type notation struct {
	decimalMark byte // 0 while unknown
	// prefersPoint is true where the format itself suggests that 1.234 has decimals, unless another number says otherwise.
	prefersPoint bool
	order        dateOrder
	shortYears   shortYears
	// isFinal is true once every row has been seen.
	isFinal bool

	// Neighboring rows mostly share their date, which is slow to parse.
	lastDate string
	lastDay  time.Time
}

// cellReader reads one row's values. It keeps the first error, so that a layout can read them all without a check after each.
type cellReader struct {
	row      *row
	layout   *layout
	notation *notation

	err error
	// undecided is the error of a value that a later row may yet make clear.
	undecided error
}

func (c *cellReader) raw(f field) string {
	return c.row.Cells[f]
}

func (c *cellReader) fail(f field, cause error) {
	if cause == nil {
		return
	}
	subject := c.layout.headings[f][0]
	if c.raw(f) != "" {
		subject += " " + quoted(c.raw(f))
	}
	err := fmt.Errorf("%s %w", subject, cause)
	if errors.Is(cause, errAmbiguousDate) || errors.Is(cause, errAmbiguousNumber) {
		c.undecided = cmp.Or(c.undecided, err)
	} else {
		c.err = cmp.Or(c.err, err)
	}
}

// text returns a copy, since a cell would keep its whole row in memory.
func (c *cellReader) text(f field) string {
	text := c.raw(f)
	if len(text) > maxTextBytes || !domain.IsValidText(text) {
		c.fail(f, errors.New("is too long or is not UTF-8 text; save the file as CSV UTF-8"))
	}
	return strings.Clone(text)
}

// label is text for a cell that every charge has, and that a row of totals lacks.
func (c *cellReader) label(f field) string {
	if text := c.raw(f); text == "" || isTotalLabel(text) {
		c.fail(f, errTotalsRow(text))
	}
	return c.text(f)
}

func (c *cellReader) money(f field) pricing.Money {
	amount, err := c.notation.parseNumber(c.raw(f))
	c.fail(f, err)
	return amount
}

func (c *cellReader) day(f field) time.Time {
	text := c.label(f)
	if text == c.notation.lastDate {
		return c.notation.lastDay
	}
	day, err := c.notation.parseDay(text)
	if err == nil {
		c.notation.lastDate, c.notation.lastDay = text, day
	}
	c.fail(f, err)
	return day
}
