package notify

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"autopilot/domain/alert"
)

type slackMessage struct {
	Text        string `json:"text"`
	UnfurlLinks bool   `json:"unfurl_links"`
}

func slackBody(content alert.Content) ([]byte, error) {
	lines := []string{"*" + slackText(content.Title) + "*", slackText(content.Text)}
	for _, listed := range content.Alerts {
		lines = append(lines, "• "+slackText(listed.Title+". "+firstSentence(listed.Text)))
	}
	if rest := content.Count - len(content.Alerts); rest > 0 {
		lines = append(lines, fmt.Sprintf("…and %d more", rest))
	}
	lines = append(lines, "<"+slackEscaper.Replace(content.URL)+"|Open in AutoPilot>")
	return json.Marshal(slackMessage{Text: strings.Join(lines, "\n")})
}

// firstSentence is the part of an alert's text that says what it costs.
func firstSentence(text string) string {
	if first, _, found := strings.Cut(text, ". "); found {
		return first + "."
	}
	return text
}

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackText makes text stay text. Escaping stops Slack's own markup. Slack and the chats that take its format also make
// mentions and links of bare words, and a zero-width space in each stops that.
func slackText(text string) string {
	var out strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsControl(r) {
			r = ' '
		}
		if couldLink(previous, r) {
			out.WriteRune('\u200b')
		}
		out.WriteRune(r)
		previous = r
	}
	return slackEscaper.Replace(out.String())
}

// couldLink reports whether two characters in a row could be part of a mention, a channel, a URL, a host or a Markdown link.
func couldLink(first, second rune) bool {
	switch first {
	case '@', '#':
		return second != ' '
	case ':':
		return second == '/' || unicode.IsLetter(second)
	case '.':
		return unicode.IsLetter(second)
	case ']':
		return second == '('
	default:
		return false
	}
}

func isPermanentForSlack(status int) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusGone}, status)
}

// slackReasons are the only words of a response that are passed on, since any others might repeat the URL.
var slackReasons = []string{
	"invalid_payload", "invalid_token", "action_prohibited", "no_service", "no_team", "channel_not_found", "channel_is_archived",
}

func slackReason(body []byte) string {
	if reason := strings.TrimSpace(string(body)); slices.Contains(slackReasons, reason) {
		return " (" + reason + ")"
	}
	return ""
}
