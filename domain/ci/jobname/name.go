// Package jobname works out which key of a workflow file a job's display name belongs to.
//
// GitHub reports only the display name, which is the job's name: or else its key. A matrix adds its values, as in
// "test (22, linux)". A reusable workflow joins the caller and the callee, as in "backend / test". Anything over 100
// characters is cut, and ends in "...".
package jobname

import (
	"slices"
	"strings"
	"unicode"

	"autopilot/domain"
)

const (
	separator = " / "
	ellipsis  = "..."
	// cutLength is the length at which GitHub cuts a name. A name has at least as many bytes as characters.
	cutLength = 100
)

// Name is a display name, with one segment for each level of reusable workflow.
type Name struct {
	segments []segment
}

type segment struct {
	full string
	bare string // without a matrix suffix
}

// Parse reads a display name. Case and runs of spaces do not matter.
func Parse(display string) Name {
	text := Normalize(display)
	mayBeCut := len(display) >= cutLength

	var name Name
	for more := true; more; {
		var s segment
		s, text, more = cutSegment(text, mayBeCut)
		name.segments = append(name.segments, s)
	}
	return name
}

// cutSegment returns the first segment of text. A separator inside parentheses is part of a matrix value.
func cutSegment(text string, mayBeCut bool) (s segment, rest string, more bool) {
	depth := 0
	suffixAt := 0
	s.full = text
	for i := range len(text) {
		wasCut := mayBeCut && strings.HasSuffix(text[:i], ellipsis)
		if (depth == 0 || wasCut) && strings.HasPrefix(text[i:], separator) {
			s.full = text[:i]
			rest = text[i+len(separator):]
			more = true
			break
		}
		switch text[i] {
		case '(':
			if depth == 0 && i > 0 && text[i-1] == ' ' {
				suffixAt = i - 1
			}
			depth++
		case ')':
			depth = max(depth-1, 0)
		}
	}

	s.bare = s.full
	if suffixAt > 0 && (depth > 0 || strings.HasSuffix(s.full, ")")) {
		s.bare = s.full[:suffixAt]
	}
	return s, rest, more
}

// Group returns the name without its matrix suffixes, which the legs of a matrix have in common.
func (n Name) Group() string {
	return joinBare(n.segments)
}

// Caller returns the callers of a job in a reusable workflow, or "" for any other job.
func (n Name) Caller() string {
	return joinFull(n.segments[:len(n.segments)-1])
}

// CalledBy reports whether the job is in the reusable workflow that caller runs, or in one that is nested in it.
func (n Name) CalledBy(caller string) bool {
	return caller != "" && strings.HasPrefix(joinFull(n.segments), caller+separator)
}

// EndsIn reports whether the job itself, and not one of its callers, is named after key.
func (n Name) EndsIn(key string) bool {
	letters := squash(key)
	return letters != "" && letters == squash(n.segments[len(n.segments)-1].bare)
}

// form is one way of reading a name: some adjacent segments, with or without their matrix suffixes.
type form struct {
	text     string
	from, to int
}

// forms returns every form of the name. Of two for the same segments, the one with fewer suffixes comes first.
func (n Name) forms() (forms []form) {
	for from := range n.segments {
		for to := from + 1; to <= len(n.segments); to++ {
			span := n.segments[from:to]
			last := span[len(span)-1]
			bare := joinBare(span)
			lastFull := strings.TrimSuffix(bare, last.bare) + last.full

			for _, text := range slices.Compact([]string{bare, lastFull, joinFull(span)}) {
				forms = append(forms, form{text: text, from: from, to: to})
			}
		}
	}
	return forms
}

// groupWith is Group with text in place of a form's segments.
func (n Name) groupWith(f form, text string) string {
	parts := domain.Map(n.segments[:f.from], func(s segment) string { return s.bare })
	parts = append(parts, text)
	for _, s := range n.segments[f.to:] {
		parts = append(parts, s.bare)
	}
	return strings.Join(parts, separator)
}

func joinBare(segments []segment) string {
	return strings.Join(domain.Map(segments, func(s segment) string { return s.bare }), separator)
}

func joinFull(segments []segment) string {
	return strings.Join(domain.Map(segments, func(s segment) string { return s.full }), separator)
}

// Normalize returns a name in lower case, with single spaces.
func Normalize(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(text)), " ")
}

// squash keeps only the letters and digits of a name, in lower case.
func squash(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
