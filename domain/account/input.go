package account

import (
	"net/mail"
	"slices"
	"strings"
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
	if err != nil || address.Address != email || len(email) > maxEmailBytes {
		problems.Add("email", "must be an email address, such as you@example.com")
	}
	return email
}

func parseName(field, text string, problems *domain.FieldErrors) string {
	name := strings.Join(strings.Fields(text), " ")
	printable := utf8.ValidString(name) && !strings.ContainsFunc(name, unicode.IsControl)
	if name == "" || utf8.RuneCountInString(name) > maxNameLength || !printable {
		problems.Add(field, "must be 1 to %d printable characters", maxNameLength)
	}
	return name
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

func checkPassword(password string, problems *domain.FieldErrors) {
	switch {
	case utf8.RuneCountInString(password) < MinPasswordLength:
		problems.Add("password", "must be at least %d characters", MinPasswordLength)
	case len(password) > maxPasswordBytes:
		problems.Add("password", "must be at most %d bytes", maxPasswordBytes)
	}
}
