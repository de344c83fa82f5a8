package billfile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"autopilot/domain/billing/bills"
)

// field is what a column means. No field is a user's name, so that column is never read.
type field int

const (
	dateField field = iota
	monthField
	providerField
	productField
	itemField
	unitField
	quantityField
	priceField
	grossField
	billedField
	ownerField
	repositoryField
	workflowField
	objectField
	fieldCount
)

// layout is one kind of file.
type layout struct {
	// headings are the names that each field's column has had. Messages use the first.
	headings [fieldCount][]string
	// A file must have every required field, and a date or a month.
	required []field
	// line reports false for a row that does not count.
	line func(*cellReader) (bills.Line, bool)
}

var layouts = []*layout{&githubLayout, &legacyGitHubLayout, &modalLayout, &totalsLayout}

// row is the cells that a layout reads. Its fields are exported for the backlog's encoder.
type row struct {
	Number int
	Cells  [fieldCount]string
	// SaysTotal is true if a cell, in any column, is a word such as "Total".
	SaysTotal bool
}

// columns says where a file has each field of its layout.
type columns struct {
	layout    *layout
	positions map[field]int
}

// matchColumns returns the zero value if the names are those of no layout.
func matchColumns(names []string) (columns, error) {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = headingKey(name)
	}

	for _, l := range layouts {
		positions, repeated := l.locate(keys)
		lacks := func(f field) bool {
			_, found := positions[f]
			return !found
		}
		if slices.ContainsFunc(l.required, lacks) || lacks(dateField) && lacks(monthField) {
			continue
		}
		if repeated != "" {
			return columns{}, fmt.Errorf("has two columns for %s; delete one", repeated)
		}
		return columns{layout: l, positions: positions}, nil
	}
	return columns{}, nil
}

func (l *layout) locate(keys []string) (positions map[field]int, repeated string) {
	positions = map[field]int{}
	for f := range fieldCount {
		for _, heading := range l.headings[f] {
			key := headingKey(heading)
			position := slices.Index(keys, key)
			if position < 0 {
				continue
			}
			positions[f] = position
			if slices.Contains(keys[position+1:], key) {
				repeated = heading
			}
			break
		}
	}
	return positions, repeated
}

// headingKey makes "Interval Start" and "interval_start" the same.
func headingKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

func (c columns) pick(number int, record []string) *row {
	picked := &row{Number: number, SaysTotal: c.layout == &totalsLayout && slices.ContainsFunc(record, isTotalLabel)}
	for f, position := range c.positions {
		picked.Cells[f] = strings.TrimSpace(record[position])
	}
	return picked
}
