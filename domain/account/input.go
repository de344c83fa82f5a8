package account

import (
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"autopilot/domain"
)

// MinPasswordLength is in characters.
const MinPasswordLength = 8

const (
	maxPasswordBytes = 1024
	maxEmailBytes    = 254
	maxNameLength    = 100
)

func parseEmail(text string, problems *domain.FieldErrors) string {
	email := domain.Normalize(text)
	address, err := mail.ParseAddress(email)
	switch {
	case err != nil || address.Address != email || len(email) > maxEmailBytes:
		problems.Add("email", "must be an email address, such as you@example.com")
	case strings.ContainsFunc(email, isInvisible):
		problems.Add("email", "has an invisible character in it; type it instead of pasting it")
	}
	return email
}

func parseName(field, text string, problems *domain.FieldErrors) string {
	name := cleanName(text)
	isVisible := func(r rune) bool { return !isInvisible(r) && !unicode.IsMark(r) }
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(name, unicode.IsControl):
		problems.Add(field, "must have only printable characters")
	case !strings.ContainsFunc(name, isVisible):
		problems.Add(field, "must have at least one visible character")
	case utf8.RuneCountInString(name) > maxNameLength:
		problems.Add(field, "must be at most %d characters", maxNameLength)
	}
	return name
}

// cleanName drops the extra spaces and the invisible characters that come with pasted text, which would make two names
// look the same. It keeps the joiners that some scripts and emoji need.
func cleanName(text string) string {
	text = strings.Map(func(r rune) rune {
		if strings.ContainsRune("\u00ad\u200b\u2060\ufeff", r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
	return strings.Join(strings.Fields(text), " ")
}

func isInvisible(r rune) bool {
	const blankBraille = '\u2800'
	return r == blankBraille ||
		unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func parseRole(text string, problems *domain.FieldErrors) Role {
	role := Role(domain.Normalize(text))
	if !slices.Contains(Roles, role) {
		problems.Add("role", "must be owner, admin or member")
	}
	return role
}

func parseScopes(names []string, problems *domain.FieldErrors) []Scope {
	var scopes []Scope
	for _, name := range names {
		scope := Scope(domain.Normalize(name))
		switch {
		case slices.Contains(Scopes, scope):
			scopes = append(scopes, scope)
		case scope != "":
			problems.Add("scopes", "%q is not one of %v", name, Scopes)
			return nil
		}
	}
	if len(scopes) == 0 {
		problems.Add("scopes", "choose at least one")
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

var dayCount = regexp.MustCompile(`^(\d{1,5}) *(d|days?)$`)

// parseExpiry returns when a key stops working, or the zero time for never. A date is its last day, in the zone of now.
func parseExpiry(text string, now time.Time, problems *domain.FieldErrors) time.Time {
	normal := domain.Normalize(text)
	if normal == "" || normal == "never" {
		return time.Time{}
	}

	expiry, isDate, err := domain.ParseTimeIn(text, now.Location())
	if match := dayCount.FindStringSubmatch(normal); match != nil {
		days, _ := strconv.Atoi(match[1]) // It has five digits at most.
		expiry, err = now.AddDate(0, 0, days), nil
	} else if isDate {
		expiry = domain.DayOffset(expiry, 1)
	}
	switch {
	case err != nil:
		problems.Add("expires", "must be a last day such as %s, or a number of days such as 90d", now.AddDate(1, 0, 0).Format(time.DateOnly))
	case !expiry.After(now):
		problems.Add("expires", "must be in the future")
	}
	return expiry.Truncate(time.Second)
}

func checkPassword(password string, problems *domain.FieldErrors) {
	switch {
	case utf8.RuneCountInString(password) < MinPasswordLength:
		problems.Add("password", "must be at least %d characters", MinPasswordLength)
	case len(password) > maxPasswordBytes:
		problems.Add("password", "must be at most %d bytes", maxPasswordBytes)
	}
}
