package harness

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

// AddUserTo adds a user to an organization, creating either if it is new.
func (i *Installation) AddUserTo(org, email string, role account.Role) {
	i.t.Helper()
	_, err := i.Try(apptest.Password+"\n", "user", "add", "--email", email, "--org", org, "--role", string(role))
	require.NoError(i.t, err)
}

// SwitchTo chooses another organization in the switcher.
func (tab *Tab) SwitchTo(org string) {
	tab.t.Helper()
	switcher := tab.Page.Locator("#organization")
	tab.Must(switcher.Locator("summary").Click())
	tab.ClickIn(switcher, org)
	tab.IsIn(org)
}

// IsIn waits until the header names org as the page's organization.
func (tab *Tab) IsIn(org string) {
	tab.t.Helper()
	require.NoError(tab.t, expect.Locator(tab.Page.Locator("[data-organization]")).ToHaveText(org))
}

const findCutOff = `(selector) => [...document.querySelectorAll(selector)]
	.filter((e) => e.clientWidth > 1 && e.scrollWidth > e.clientWidth + 1)
	.map((e) => e.outerHTML.slice(0, 200))`

// ShowsWhole checks, at each width, that no element that selector matches hides or scrolls part of its content.
func (tab *Tab) ShowsWhole(selector string) {
	tab.t.Helper()
	for _, viewport := range viewports {
		require.NoError(tab.t, tab.Page.SetViewportSize(viewport.width, 860))
		cutOff, err := tab.Page.Evaluate(findCutOff, selector)
		require.NoError(tab.t, err)
		assert.Empty(tab.t, cutOff, viewport.name)
	}
}
