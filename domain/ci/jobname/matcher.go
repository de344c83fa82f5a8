package jobname

import (
	"regexp"
	"slices"
	"strings"

	"autopilot/domain"
)

var expression = regexp.MustCompile(`\$\{\{.*?\}\}`)

// Key is a job's key in its workflow file.
type Key struct {
	Name string
	// DisplayName is what the workflow says that the job is shown as, if it says. An expression or a * matches anything.
	DisplayName string
}

// Assignments is the key that an admin has given to each job, by its normalized display name or its Group.
// An empty key is a job that is not routed.
type Assignments map[string]string

// Match is the keys that name a job.
type Match struct {
	Keys []int // indexes into the Matcher's keys, in order; more than one if the name is ambiguous
	// NotRouted marks a job that an admin has said belongs to no key.
	NotRouted bool
	// Group is the job's row in a report. A key can show that a suffix is part of the name, or which part is an expression.
	Group string
}

// Matcher finds the keys that name a job. For most names the time that takes does not depend on the number of keys.
type Matcher struct {
	keys        []entry
	assignments Assignments
	byText      map[string][]int // the keys that have a literal display name
	byLetters   map[string][]int // the keys that have none
	wildcards   []int
}

type entry struct {
	name    string
	pattern string
}

// NewMatcher returns a Matcher for the keys of one workflow.
func NewMatcher(keys []Key, assignments Assignments) *Matcher {
	m := &Matcher{assignments: assignments, byText: map[string][]int{}, byLetters: map[string][]int{}}
	for i, key := range keys {
		e := entry{name: Normalize(key.Name), pattern: Normalize(expression.ReplaceAllString(key.DisplayName, "*"))}
		switch {
		case strings.Trim(e.pattern, "* ") == "":
			// A pattern that matches everything would claim the jobs of other keys, and those that are not routed.
			e.pattern = ""
			letters := squash(key.Name)
			m.byLetters[letters] = append(m.byLetters[letters], i)
		case strings.Contains(e.pattern, "*"):
			m.wildcards = append(m.wildcards, i)
		default:
			m.byText[e.pattern] = append(m.byText[e.pattern], i)
		}
		m.keys = append(m.keys, e)
	}
	delete(m.byLetters, "")
	return m
}

// Match returns the keys that name a job. It tries the kinds of evidence from the strongest to the weakest, and stops at the
// first that names any key.
func (m *Matcher) Match(display string) Match {
	name := Parse(display)
	whole := form{text: joinFull(name.segments), to: len(name.segments)}
	for _, text := range []string{whole.text, name.Group()} {
		if key, assigned := m.assignments[text]; assigned {
			match := Match{Keys: m.named(key), NotRouted: key == "", Group: name.Group()}
			if match.NotRouted || len(match.Keys) > 0 {
				return match
			}
		}
	}

	forms := name.forms()
	var uncalled []form
	if len(name.segments) == 1 {
		uncalled = forms
	}

	for _, evidence := range []struct {
		forms []form
		find  func(text string) []int
	}{
		{forms: []form{whole}, find: m.spelledAs},
		{forms: forms, find: func(text string) []int { return m.byText[text] }},
		{forms: uncalled, find: m.namedLike},
		{forms: forms, find: m.fittingWildcards},
		{forms: forms, find: m.namedLike},
		{forms: forms, find: func(text string) []int { return m.startingWith(text, display) }},
	} {
		if match := m.collect(name, evidence.forms, evidence.find); len(match.Keys) > 0 {
			return match
		}
	}
	return Match{Group: name.Group()}
}

func (m *Matcher) collect(name Name, forms []form, find func(text string) []int) (match Match) {
	var first form
	for _, f := range forms {
		if len(match.Keys) == 0 {
			first = f
		}
		match.Keys = append(match.Keys, find(f.text)...)
	}
	slices.Sort(match.Keys)
	match.Keys = slices.Compact(match.Keys)

	switch {
	case len(match.Keys) != 1:
		match.Group = name.Group()
	case !strings.Contains(m.keys[match.Keys[0]].pattern, "*"):
		match.Group = name.groupWith(first, first.text)
	case first.to-first.from == 1:
		// The wildcard stands for a matrix's values, so only the key is common to the legs.
		match.Group = name.groupWith(first, m.keys[match.Keys[0]].name)
	default:
		match.Group = name.Group()
	}
	return match
}

func (m *Matcher) named(key string) (found []int) {
	for i, e := range m.keys {
		if key != "" && e.name == Normalize(key) {
			found = append(found, i)
		}
	}
	return found
}

// spelledAs returns the keys that are text, or that are shown as text.
func (m *Matcher) spelledAs(text string) []int {
	return slices.Concat(m.byText[text], m.keysEqualTo(text))
}

func (m *Matcher) keysEqualTo(text string) []int {
	return slices.DeleteFunc(slices.Clone(m.byLetters[squash(text)]), func(i int) bool { return m.keys[i].name != text })
}

// namedLike returns the keys that are text apart from punctuation, which matters only if it tells two of them apart.
func (m *Matcher) namedLike(text string) []int {
	if exact := m.keysEqualTo(text); len(exact) > 0 {
		return exact
	}
	return m.byLetters[squash(text)]
}

func (m *Matcher) fittingWildcards(text string) []int {
	return slices.DeleteFunc(slices.Clone(m.wildcards), func(i int) bool { return !domain.MatchWildcard(m.keys[i].pattern, text) })
}

// startingWith returns the keys that could have been cut to text.
func (m *Matcher) startingWith(text, display string) (found []int) {
	start, isCut := strings.CutSuffix(text, ellipsis)
	letters := squash(start)
	if !isCut || len(display) < cutLength || letters == "" {
		return nil
	}

	for i, e := range m.keys {
		literal, _, hasWildcard := strings.Cut(e.pattern, "*")
		switch {
		case e.pattern == "" && strings.HasPrefix(squash(e.name), letters),
			strings.HasPrefix(literal, start),
			hasWildcard && literal != "" && strings.HasPrefix(start, literal):
			found = append(found, i)
		}
	}
	return found
}
