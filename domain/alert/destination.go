package alert

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"autopilot/domain"
)

const (
	maxDestinations = 20
	maxNameBytes    = 100
	maxURLBytes     = 2000
	secretBytes     = 32
)

// Kind is the format that a destination takes. The values are part of the JSON API.
type Kind string

// The kinds of destination.
const (
	Slack   Kind = "slack"
	Webhook Kind = "webhook"
)

// Summary is what an admin may see of a destination.
type Summary struct {
	ID    string
	Name  string
	Kind  Kind
	Host  string
	Types []Type // none means all
}

// Destination is where alerts are sent. Its URL and Secret are both credentials, and only a Sender gets them.
type Destination struct {
	ID     string
	Name   string
	Kind   Kind
	Types  []Type
	URL    string
	Secret string // a webhook's
	// Origin is the address of this server from which it was saved.
	Origin string
	// PausedUntil is when it may next be sent to.
	PausedUntil time.Time
}

func (d Destination) summary() Summary {
	summary := Summary{ID: d.ID, Name: d.Name, Kind: d.Kind, Types: d.Types}
	if parsed, err := url.Parse(d.URL); err == nil {
		summary.Host = parsed.Host
	}
	return summary
}

func (d Destination) wants(t Type) bool {
	return len(d.Types) == 0 || slices.Contains(d.Types, t)
}

// gap is the least time between two messages.
func (d Destination) gap() time.Duration {
	if d.Kind == Slack {
		return time.Second
	}
	return 0
}

// DestinationInput is a destination as typed.
type DestinationInput struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// URL may be empty for a destination that exists, which then keeps its own.
	URL           string   `json:"url"`
	Types         []string `json:"types"`
	ReplaceSecret bool     `json:"replace_secret"`
}

// apply returns old as the input changes it. old is zero for a new destination.
func (in DestinationInput) apply(old Destination) (Destination, error) {
	var problems domain.FieldErrors
	d := old
	d.ID = cmp.Or(old.ID, rand.Text())
	d.Name = strings.TrimSpace(in.Name)
	if !domain.IsName(d.Name, maxNameBytes) {
		problems.Add("name", "must be one line of 1 to %d bytes", maxNameBytes)
	}
	d.Kind = domain.ParseEnum("kind", in.Kind, []Kind{Slack, Webhook}, &problems)
	d.URL = cmp.Or(strings.TrimSpace(in.URL), old.URL)
	checkURL(d.URL, &problems)
	d.Types = parseTypes(in.Types, &problems)

	switch {
	case d.Kind == Slack && in.ReplaceSecret:
		problems.Add("replace_secret", "is only for a webhook, since a Slack destination has no secret")
	case d.Kind == Slack:
		d.Secret = ""
	case d.Secret == "" || in.ReplaceSecret:
		d.Secret = newSecret()
	}
	return d, problems.Err()
}

// checkURL never quotes the URL. Where its host leads is checked when connecting, since that can change.
func checkURL(address string, problems *domain.FieldErrors) {
	parsed, err := url.Parse(address)
	switch {
	case address == "":
		problems.Add("url", "is needed")
	case len(address) > maxURLBytes:
		problems.Add("url", "must be at most %d bytes", maxURLBytes)
	case strings.ContainsFunc(address, unicode.IsSpace):
		problems.Add("url", "must have no space or line break in it")
	case err != nil, !domain.IsValidText(address), parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "":
		problems.Add("url", "must be a whole address that starts with https:// or http://")
	case parsed.Port() != "":
		if port, err := strconv.ParseUint(parsed.Port(), 10, 16); err != nil || port == 0 {
			problems.Add("url", "must have a port from 1 to 65535, or none")
		}
	}
}

// parseTypes returns each type once, in the order of Types.
func parseTypes(names []string, problems *domain.FieldErrors) []Type {
	var chosen []Type
	for _, name := range names {
		t := domain.ParseEnum("types", name, Types, problems)
		if t == "" {
			return nil
		}
		chosen = append(chosen, t)
	}
	return slices.DeleteFunc(slices.Clone(Types), func(t Type) bool { return !slices.Contains(chosen, t) })
}

func newSecret() string {
	key := make([]byte, secretBytes)
	_, _ = rand.Read(key) // It never fails.
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}
