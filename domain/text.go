package domain

import (
	"strings"
	"unicode/utf8"
)

// Fold gives the one spelling of a name from a fixed set, in which case and surrounding spaces mean nothing.
func Fold(name string) string {
	return strings.ToLower(strings.TrimSpace(name))
}

// Storable reports whether every supported database can hold s as text.
func Storable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}

// Clip makes s storable and cuts it, between characters, to at most maxBytes.
func Clip(s string, maxBytes int) string {
	s = strings.ReplaceAll(s, "\x00", "")
	return strings.ToValidUTF8(s[:min(len(s), maxBytes)], "")
}
