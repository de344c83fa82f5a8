package domain

import "strings"

// MatchWildcard reports whether text fits a pattern in which * stands for any run of characters.
// Unlike in path.Match, that includes slashes, and no other character is special.
func MatchWildcard(pattern, text string) bool {
	literal, pattern, hasWildcard := strings.Cut(pattern, "*")
	if !hasWildcard {
		return literal == text
	}

	text, found := strings.CutPrefix(text, literal)
	for found {
		literal, pattern, hasWildcard = strings.Cut(pattern, "*")
		if !hasWildcard {
			return strings.HasSuffix(text, literal)
		}
		_, text, found = strings.Cut(text, literal)
	}
	return false
}
