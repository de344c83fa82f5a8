package domain

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Normalize lowercases and trims a name, for names in which case and surrounding spaces do not matter.
func Normalize(name string) string {
	return strings.ToLower(strings.TrimSpace(name))
}

// IsValidText reports whether s is UTF-8 with no NUL, which every supported database can store.
func IsValidText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}

// Truncate drops NULs and invalid UTF-8 from s, and cuts it, between characters, to at most maxBytes.
func Truncate(s string, maxBytes int) string {
	s = strings.ReplaceAll(s, "\x00", "")
	return strings.ToValidUTF8(s[:min(len(s), maxBytes)], "")
}

// ParseEnum returns the option that text names. If there is none, it adds a problem with field.
func ParseEnum[T ~string](field, text string, options []T, problems *FieldErrors) T {
	choice := T(Normalize(text))
	if slices.Contains(options, choice) {
		return choice
	}
	if choice == "" {
		problems.Add(field, "is needed: one of %s", Join(options))
	} else {
		problems.Add(field, "%q is not one of %s", Truncate(text, 64), Join(options))
	}
	return ""
}

// Join lists names, with commas.
func Join[T ~string](names []T) string {
	var list strings.Builder
	for i, name := range names {
		if i > 0 {
			list.WriteString(", ")
		}
		list.WriteString(string(name))
	}
	return list.String()
}

// SplitList reads names that are separated by commas or white space.
func SplitList(text string) []string {
	return strings.Fields(strings.ReplaceAll(text, ",", " "))
}

// IsName reports whether text, of at most maxBytes, can name something in a table or a log.
func IsName(text string, maxBytes int) bool {
	return text != "" && len(text) <= maxBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
