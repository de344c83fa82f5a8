package github

import (
	"crypto/rand"
	"encoding/json"
	"net/url"
	"strings"

	"autopilot/domain/ci/connection"
)

// An App's name is unique on all of GitHub and has at most 34 characters, so it gets a random end and only some of the owner's name.
const (
	nameOwnerLength  = 19
	nameRandomLength = 4
)

// WebURL returns the origin of the pages of the GitHub that has an API, or "" for an address that cannot be read.
func WebURL(apiURL string) string {
	api, err := url.Parse(apiURL)
	if err != nil || api.Host == "" {
		return ""
	}
	host := strings.ToLower(api.Host)
	// Enterprise Server has its API under a path. The others have it on a host of its own.
	if strings.Trim(api.Path, "/") == "" {
		host = strings.TrimPrefix(host, "api.")
	}
	return api.Scheme + "://" + host
}

// AppURLs are the addresses on this server that an App is given.
type AppURLs struct {
	Home      string
	Webhook   string
	Created   string // where the browser returns once the App exists
	Installed string // and once it is installed, or its repositories are changed
}

type manifest struct {
	Name          string            `json:"name"`
	Description   string            `json:"description"`
	URL           string            `json:"url"`
	Public        bool              `json:"public"`
	RedirectURL   string            `json:"redirect_url"`
	SetupURL      string            `json:"setup_url"`
	SetupOnUpdate bool              `json:"setup_on_update"`
	Hook          *manifestHook     `json:"hook_attributes,omitempty"`
	Events        []string          `json:"default_events,omitempty"`
	Permissions   map[string]string `json:"default_permissions"`
}

type manifestHook struct {
	URL    string `json:"url"`
	Active bool   `json:"active"`
}

// ManifestForm returns the address on GitHub that a browser must post to in order to create an App, and the form's manifest field.
func ManifestForm(apiURL string, plan connection.AppPlan, urls AppURLs) (action, field string) {
	action = WebURL(apiURL)
	if plan.Owner != "" {
		action += "/organizations/" + url.PathEscape(plan.Owner)
	}
	action += "/settings/apps/new?" + url.Values{"state": {plan.State}}.Encode()

	m := manifest{
		Name:          appName(plan.Owner),
		Description:   "Tells your own AutoPilot server what GitHub Actions jobs cost.",
		URL:           urls.Home,
		RedirectURL:   urls.Created,
		SetupURL:      urls.Installed,
		SetupOnUpdate: true,
		Permissions:   appPermissions(plan),
	}
	if plan.Webhook {
		m.Hook = &manifestHook{URL: urls.Webhook, Active: true}
		m.Events = []string{eventJob, eventRun}
	}
	text, _ := json.Marshal(m) // text and booleans cannot fail
	return action, string(text)
}

func appName(owner string) string {
	owner = owner[:min(len(owner), nameOwnerLength)]
	return strings.Join(strings.Fields("AutoPilot "+owner+" "+rand.Text()[:nameRandomLength]), " ")
}

func appPermissions(plan connection.AppPlan) map[string]string {
	permissions := map[string]string{"metadata": "read", "actions": "read", "contents": "read"}
	if plan.Owner != "" {
		permissions["organization_administration"] = "read" // for the sizes of larger runners
	}
	if plan.Access == connection.WriteAccess {
		for _, name := range []string{"actions", "contents", "pull_requests", "workflows"} {
			permissions[name] = "write"
		}
	}
	return permissions
}
