package convert

import (
	"cmp"
	"slices"
	"strings"

	"autopilot/domain"
	"autopilot/domain/ci/jobname"
)

// maxNameBytes is the longest name that the server takes.
const maxNameBytes = 1024

// displayName returns what GitHub shows a job as, with * for what varies, or "" if that is its key.
func (j *job) displayName() string {
	return singleSpaced(withWildcards(j.text("name")))
}

// nameParts returns the display name of one leg, as fixed text and values in turn.
func (j *job) nameParts(l leg) []string {
	name := cmp.Or(j.text("name"), j.key)
	if strings.Contains(name, openExpression) {
		return l.parts(name)
	}

	var parts []string
	separator := name + " ("
	for _, key := range l.shown {
		for _, value := range scalarsIn(l.values[key]) {
			parts = append(parts, separator, withWildcards(value))
			separator = ", "
		}
	}
	return append(parts, ")")
}

// commonName returns a pattern that fits the display names of some legs, which share a label. If it shows the label, it fixes no
// other value, so that it still fits after a version in the matrix has changed.
func (j *job) commonName(legs []leg, label string) string {
	common := j.nameParts(legs[0])
	for _, l := range legs[1:] {
		parts := j.nameParts(l)
		if len(parts) != len(common) {
			return singleSpaced(common[0] + anything + label + anything + ")")
		}
		for i := range parts {
			if parts[i] != common[i] {
				common[i] = anything
			}
		}
	}

	if slices.Contains(common, label) {
		for i := 1; i < len(common); i += 2 {
			if common[i] != label {
				common[i] = anything
			}
		}
	}
	return singleSpaced(strings.Join(common, ""))
}

// withoutMisleadingNames drops the name of each key that fits another key's jobs too, or a job that is not routed. The server
// then tells the jobs apart by where they ran, which is better than crediting a saving to the wrong one.
func withoutMisleadingNames(keys []routedKey, unrouted []*job) []routedKey {
	matcher := jobname.NewMatcher(domain.Map(keys, func(k routedKey) jobname.Key { return k.Key }), nil)
	misleading := map[int]bool{}
	check := func(shownAs string, owner int) {
		for _, i := range matcher.Match(shownAs).Keys {
			misleading[i] = misleading[i] || i != owner
		}
	}
	for owner, key := range keys {
		for _, shownAs := range key.shownAs {
			check(shownAs, owner)
		}
	}
	for _, j := range unrouted {
		check(cmp.Or(j.displayName(), j.key), -1)
	}

	keys = slices.Clone(keys)
	for i, key := range keys {
		if misleading[i] || key.DisplayName == key.Name || strings.Trim(key.DisplayName, "* ") == "" || len(key.DisplayName) > maxNameBytes {
			keys[i].DisplayName = ""
		}
	}
	return keys
}

func singleSpaced(text string) string {
	return strings.Join(strings.Fields(text), " ")
}
