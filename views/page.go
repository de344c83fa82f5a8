// Package views draws the frame around every page. Its subpackages hold the components and the pages.
package views

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"autopilot/domain/account"
)

// Page is a title and a body.
type Page struct {
	Title string
	Body  templ.Component
}

// Frame is what surrounds a signed-in page.
type Frame struct {
	Session account.Session
	Path    string
	Flash   string // confirms what was just done
	Sample  bool
}

type section struct {
	label      string
	path       string
	icon       string // an SVG path
	adminsOnly bool
}

var menu = []struct {
	heading  string
	sections []section
}{
	{heading: "AutoPilot", sections: []section{
		{label: "Overview", path: "/autopilot/overview", icon: "M2 2v12h12M5 11V8M8.5 11V4M12 11V6.5"},
		{label: "Sandboxes", path: "/autopilot/sandboxes", icon: "M8 1.8l5.5 3v6.4l-5.5 3-5.5-3V4.8zM2.5 4.8L8 8l5.5-3.2M8 8v6.2"},
		{label: "CI", path: "/autopilot/ci", icon: "M2 2.5h4.5V7H2zM9.5 9H14v4.5H9.5zM4.2 7v2.5a1.8 1.8 0 0 0 1.8 1.8h3.5"},
		{label: "Budgets", path: "/autopilot/budgets", icon: "M3.4 13a6.2 6.2 0 1 1 9.2 0M8 9l2.6-3"},
		{label: "Billing", path: "/autopilot/billing", icon: "M3.5 2h9v12l-2.2-1.3L8 14l-2.3-1.3L3.5 14zM6 5.5h4M6 8.5h4"},
		{label: "Alerts", path: "/autopilot/alerts", icon: "M2.5 11.5h11L12 9.5v-3a4 4 0 0 0-8 0v3zM6.5 14h3"},
	}},
	{heading: "Settings", sections: []section{
		{label: "API keys", path: "/settings/keys", icon: "M8 10.5a3 3 0 1 1-6 0 3 3 0 0 1 6 0zM7.2 8.3L13 2.5M11 4.5l2 2"},
		{label: "Members", path: "/settings/members", icon: "M8.5 5a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM1.5 13.5a4.5 4 0 0 1 9 0M11 2.7a2.5 2.5 0 0 1 0 4.6M12.5 10.2a4 4 0 0 1 2 3.3"},
		{label: "Organization", path: "/settings/organization", icon: "M3.5 14V2h9v12M2 14h12M6 5h1M9 5h1M6 8h1M9 8h1M8 14v-3"},
		{label: "Prices", path: "/settings/prices", icon: "M2 2h5.5L14 8.5 8.5 14 2 7.5zM5 5h.1"},
		{label: "Audit log", path: "/settings/audit", icon: "M2.2 8a5.8 5.8 0 1 0 1.7-4.1L2.2 5.6M2.2 2.6v3h3M8 5v3.2l2 1.3", adminsOnly: true},
		{label: "Account", path: "/settings/account", icon: "M10.7 5a2.7 2.7 0 1 1-5.4 0 2.7 2.7 0 0 1 5.4 0zM3 14a5 4 0 0 1 10 0"},
	}},
}

// open returns the sections that the person may open.
func (f Frame) open(sections []section) []section {
	return slices.DeleteFunc(slices.Clone(sections), func(s section) bool { return s.adminsOnly && !f.Session.Caller.IsAdmin() })
}

// SectionOf returns the path of the menu's entry that a page is under, or "". Anyone can open that page in any of their organizations.
func SectionOf(path string) string {
	for _, group := range menu {
		for _, s := range group.sections {
			if strings.HasPrefix(path, s.path) && !s.adminsOnly {
				return s.path
			}
		}
	}
	return ""
}

func (f Frame) isIn(s section) bool {
	return strings.HasPrefix(f.Path, s.path)
}
