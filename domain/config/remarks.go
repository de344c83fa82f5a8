package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autopilot/domain"
)

const maxRemarksShown = 50

// Remark is a mistake in a file, or a note about it. Line is zero if it is about the whole file.
type Remark struct {
	Line    int
	Message string
}

func (r Remark) String() string {
	if r.Line == 0 {
		return r.Message
	}
	return fmt.Sprintf("line %d: %s", r.Line, r.Message)
}

// Remarks collects them. The zero value is ready.
type Remarks []Remark

// Add records a remark about a line.
func (r *Remarks) Add(line int, format string, args ...any) {
	*r = append(*r, Remark{Line: line, Message: fmt.Sprintf(format, args...)})
}

// Texts returns the first of the remarks, in the order of the file, and then how many more there are.
func (r Remarks) Texts() []string {
	sorted := slices.SortedStableFunc(slices.Values(r), func(a, b Remark) int { return cmp.Compare(a.Line, b.Line) })
	sorted = slices.Compact(sorted) // an anchor's lines are read once for each use

	texts := domain.Map(sorted[:min(len(sorted), maxRemarksShown)], Remark.String)
	if more := len(sorted) - len(texts); more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return texts
}

// Err returns a CodeInvalid error with one mistake on each line of its message, or nil if there is none.
func (r Remarks) Err() error {
	if len(r) == 0 {
		return nil
	}
	return &domain.Error{Code: domain.CodeInvalid, Message: strings.Join(r.Texts(), "\n")}
}
