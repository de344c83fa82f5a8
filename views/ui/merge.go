package ui

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"autopilot/domain"
)

const (
	// TokenField holds a value that is new each time a form is shown, by which a second click is told from a second form.
	TokenField = "_token"
	// shownPrefix starts the name of a hidden field that holds what a control showed when the page was made.
	shownPrefix = "_shown."
)

// ErrStale refuses a button whose page shows something that has changed since.
var ErrStale = domain.Errorf(domain.CodeConflict,
	"Someone changed this after you opened the page, so nothing was done. Reload the page to see it as it is now.")

// EditForm returns a form over stored values, given their names and values in pairs. Its handler must call Merge.
func EditForm(pairs ...string) Form {
	return NewForm(pairs...).AsSaved()
}

// AsSaved marks the form's present values as the stored ones. Whatever is set afterwards counts as typed.
func (f Form) AsSaved() Form {
	f.saved = url.Values{}
	maps.Copy(f.saved, f.Values)
	return f
}

// Merge makes a posted form change only what the person changed. current is the form as it would be shown now.
//
// A field that they left alone, or that their form did not have, takes its current value. A field that they changed keeps
// what they typed, and is a problem if someone else has changed it to something else. Sending the form again then saves it.
func (f *Form) Merge(current Form) {
	posted := f.Values
	f.saved = current.AsSaved().saved
	// A request that no page of ours made says nothing of what was shown, and replaces every field.
	if !posted.Has(TokenField) {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(current.Values)), posted.Has) {
			f.Values = current.Values
			f.Problems.Add("", "the request had none of this form's fields, so nothing was changed")
		}
		return
	}

	f.Values = maps.Clone(posted)
	for name, value := range current.Values {
		if !posted.Has(name) && !posted.Has(shownPrefix+name) {
			f.Values[name] = value
		}
	}

	for _, field := range slices.Sorted(maps.Keys(posted)) {
		name, isShown := strings.CutPrefix(field, shownPrefix)
		if !isShown {
			continue
		}
		shown := posted[field]
		now := current.Values[name]
		switch {
		case wasTyped(posted, name, shown):
			f.Values[name] = now
		case !sameValues(now, shown) && !wasTyped(posted, name, now):
			f.conflicts = append(f.conflicts, name)
			f.Problems.Add(name, "was changed by someone else after you opened this page; save again to replace their value with yours")
		}
	}
}

// IsStale reports whether a value that a button's page showed, and put in the form with Shown, is no longer the current one.
func (f Form) IsStale(name, current string) bool {
	shown, found := f.Values[shownPrefix+name]
	return found && !sameValues(shown, []string{current})
}

// RequireUnchanged is IsStale for a form that is shown again with what was typed. It adds a problem that names what has changed.
func (f *Form) RequireUnchanged(name, current, what string) {
	if f.IsStale(name, current) {
		f.Problems.Add("", "someone changed %s after you opened the page, so nothing was done. It is shown as it is now", what)
	}
}

// wasTyped reports whether a field was posted with a value. A browser posts nothing for a switch that is off.
func wasTyped(posted url.Values, name string, value []string) bool {
	return sameValues(posted[name], value) || !posted.Has(name) && slices.Equal(value, []string{"false"})
}

// sameValues ignores what a browser may change by itself: order, line ends and surrounding space.
func sameValues(a, b []string) bool {
	canonical := func(values []string) []string {
		trimmed := domain.Map(values, func(value string) string { return strings.TrimSpace(strings.ReplaceAll(value, "\r\n", "\n")) })
		slices.Sort(trimmed)
		return slices.DeleteFunc(trimmed, func(value string) bool { return value == "" })
	}
	return slices.Equal(canonical(a), canonical(b))
}
