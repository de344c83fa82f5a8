package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

func TestAnOlderCIPageUndoesNothingThatAnotherAdminDid(t *testing.T) {
	t.Parallel()
	server, older, _ := openCI(t, "/settings")
	other := server.Open().SignIn(server.AddUser(account.Admin), apptest.Password)

	other.Go("/autopilot/ci/settings")
	other.Click("1 day")
	other.Select("Enabled", "Off")
	other.Click("Save")
	older.Select("Policy", "Cheapest")
	older.Click("Save")
	older.SeesIn(inEffect(older, "policy"), "Cheapest")
	older.SeesIn(inEffect(older, "enabled"), "Off")
	older.Sees("Routing is paused for the organization")

	other.Select("Policy", "Fastest")
	other.Click("Save")
	other.Sees("Theirs is Cheapest")
	other.Holds("Policy", "fastest")
	other.Audit("ci-settings-conflict")

	older.Click("Providers")
	other.Click("Providers")
	for _, name := range []string{"Depot", "Ubicloud"} {
		card := other.Card(name)
		expand(other, card, "Limits and access")
		other.Must(card.GetByLabel("Daily cap, in dollars").Fill("5"))
		other.Must(card.GetByLabel("Allow secrets").Uncheck())
		other.ClickIn(card, "Save limits")
		older.ClickIn(older.Card(name), "Connect")
		older.SeesIn(older.Card(name), "Connected", "No secrets", "of $5.00")
	}
}

func TestAButtonBesideAnEditNeitherSavesNorLosesIt(t *testing.T) {
	t.Parallel()
	_, tab, api := openCI(t, "/settings?repository=acme/api")
	tab.Select("Policy", "Cheapest")
	tab.Click("Save")

	tab.Fill("Maximum vCPUs", "12")
	tab.Check("Linux")
	tab.Fill("Label it uses today", "ubuntu-latest")
	for _, button := range []string{"Inherit Policy", "1 hour", "Resume now", "Try it"} {
		tab.Click(button)
		tab.Holds("Maximum vCPUs", "12")
		own := api.Get(ciPath + "/autopilot/settings?repository=acme/api").Data()["own"]
		require.Subset(t, own, map[string]any{"policy": nil, "max_cores": nil, "allowed_os": nil}, button)
	}

	tab.Click("Save")
	tab.SeesIn(inEffect(tab, "max_cores"), "12")
	tab.SeesIn(inEffect(tab, "allowed_os"), "Linux")
	tab.SeesIn(inEffect(tab, "policy"), "Balanced", "by default")
}
