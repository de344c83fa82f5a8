package connection

import (
	"regexp"
	"strings"

	"autopilot/domain"
)

const (
	maxTokenBytes = 4096
	// pasteMarks are what comes along with text that is copied from a shell, a document or a chat.
	pasteMarks = " \t\r\n\u00a0\u200b\ufeff\"'`“”‘’<>"
)

var (
	loginPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)
	// hostPrefix matches an address up to the account's name. A name has no dot, which tells it from a host.
	hostPrefix   = regexp.MustCompile(`^(?:[a-z]+://[^/]+/|[^/]+\.[^/:]+(?::\d+/|[:/]))(?:(?:orgs|organizations|users)/)?`)
	tokenPattern = regexp.MustCompile(`^[!-~]+$`)
	tokenPrefix  = regexp.MustCompile(`(?i)\b(?:gh[pousr]|github_pat)_`)
	schemePrefix = regexp.MustCompile(`(?i)^(?:bearer|token)\s+`)
)

// TokenInput is a request to connect by token, as it was typed.
type TokenInput struct {
	Owner string `json:"owner"`
	Token string `json:"token"`
}

// ParseOwner reads an account's name, in lower case, from that name, a mention, or the address of one of its pages.
func ParseOwner(text string, problems *domain.FieldErrors) string {
	owner := hostPrefix.ReplaceAllString(strings.ToLower(strings.Trim(text, pasteMarks)), "")
	owner = strings.TrimLeft(owner, "@/")
	if end := strings.IndexAny(owner, "/?#"); end >= 0 {
		owner = owner[:end]
	}

	// The text is not repeated, since it may be a token in the wrong field.
	switch {
	case strings.TrimSpace(text) == "":
		problems.Add("owner", "is needed: the name of an organization or a personal account on GitHub, such as acme")
	case !loginPattern.MatchString(owner) || HoldsToken(owner):
		problems.Add("owner", "must be the name of an organization or a personal account on GitHub, as in github.com/acme")
	}
	return owner
}

// HoldsToken reports whether text that was typed for something else has a GitHub token in it, and so must not be shown again.
func HoldsToken(text string) bool {
	return tokenPrefix.MatchString(text)
}

func parseToken(text string, problems *domain.FieldErrors) Secret {
	token := strings.Trim(schemePrefix.ReplaceAllString(strings.Trim(text, pasteMarks), ""), pasteMarks)
	switch {
	case token == "":
		problems.Add("token", "is needed: a GitHub token that can read Actions in the owner's repositories")
	case len(token) > maxTokenBytes || !tokenPattern.MatchString(token):
		problems.Add("token", "is not a GitHub token; copy it again, with nothing before or after it")
	}
	return Secret(token)
}
