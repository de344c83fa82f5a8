package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/db"
	"autopilot/db/dbtest"
	"autopilot/domain/account"
)

const poolWithNoImage = `{"label":"pool","provider":"rack","os":"linux","arch":"x64","vcpus":4,"memory_gib":16,"usd_per_minute":0.0015}`

// submittedValues returns what a browser would send for a form that nobody has changed.
func submittedValues(form *goquery.Selection) url.Values {
	values := url.Values{}
	for _, input := range form.Find("input:not([type=checkbox]), input[checked]").EachIter() {
		values.Add(input.AttrOr("name", ""), input.AttrOr("value", ""))
	}
	for _, list := range form.Find("select").EachIter() {
		values.Add(list.AttrOr("name", ""), list.Find("option[selected]").AttrOr("value", ""))
	}
	return values
}

func TestARunnerThatGetsNoJobsIsFlaggedAndCanBeEdited(t *testing.T) {
	m := newSandboxTeam(t)
	m.Put(ciAPI+"/own-runners", poolWithNoImage).Data()
	m.Put(ciAPI+"/labels", `{"labels":[{"label":"pool","enabled":true}]}`).Data()

	page := m.page("/autopilot/ci/runners?provider=rack")
	require.NotContains(t, page.Find("tbody").Text(), "Allowed")
	require.Contains(t, page.Find("#own-runners tbody").Text(), "until it has an image")

	form := m.page(page.Find(`a[aria-label="Edit pool"]`).AttrOr("href", "")).Find("#own-runners details[open] form")
	require.Contains(t, attributes(form.Find("select[name=image] option"), "value"), "ubuntu-24.04")
	values := submittedValues(form)
	values.Set("image", "ubuntu-24.04")
	require.Equal(t, http.StatusSeeOther, m.Post(form.AttrOr("action", ""), values).Status)

	page = m.page("/autopilot/ci/runners?provider=rack")
	require.Contains(t, page.Find("tbody").Text(), "Allowed")
	require.Contains(t, m.Get(ciAPI+"/own-runners").Body, `"memory_gib":16,"usd_per_minute":0.0015`)
}

func TestALevelThatAllowedOnlyARemovedProviderAllowsNone(t *testing.T) {
	m := newSandboxTeam(t)
	m.Put(ciAPI+"/own-runners", poolWithNoImage).Data()
	m.Put(ciAPI+"/settings", `{"allowed_providers":["rack"]}`).Data()
	m.Delete(ciAPI + "/own-runners?label=pool").Data()

	m.saveSettingsUnchanged()
	require.Contains(t, m.Get(ciAPI+"/settings").Body, `"allowed_providers":[]`)
}

func TestWhatAnOlderRemovalLeftBehindDoesNoHarm(t *testing.T) {
	database := dbtest.SQLite(t)
	server := apptest.On(t, database)
	m := sandboxTeam{Client: server.SignedIn(account.Owner), server: server, t: t}
	m.Put(ciAPI+"/own-runners", poolWithNoImage).Data()
	m.Put(ciAPI+"/settings", `{"allowed_providers":["rack"]}`).Data()
	m.Put(ciAPI+"/labels", `{"labels":[{"label":"pool","enabled":true}]}`).Data()
	m.Put(ciAPI+"/providers", `{"provider":"rack","connected":true}`).Data()
	require.NoError(t, database.Write(t.Context(), func(tx db.Tx) error {
		return db.Exec(t.Context(), tx, "remove a runner as release 0.1 did", `DELETE FROM ci_own_runners`)
	}))

	m.saveSettingsUnchanged()
	require.Contains(t, m.Get(ciAPI+"/settings").Body, `"allowed_providers":[]`)
	m.Put(ciAPI+"/settings", `{"allowed_providers":["rack"]}`).Refused(http.StatusBadRequest)

	m.Put(ciAPI+"/own-runners", poolWithNoImage).Data()
	require.NotContains(t, m.Get(ciAPI+"/labels").Body, "pool")
}

func (m sandboxTeam) saveSettingsUnchanged() {
	m.t.Helper()
	form := m.page("/autopilot/ci/settings").Find("form:has([name=allowed_providers])")
	require.Equal(m.t, http.StatusSeeOther, m.Post(form.AttrOr("action", ""), submittedValues(form)).Status)
}

func TestUbicloudAsksAboutPremiumMachinesUntilAnswered(t *testing.T) {
	const providers = "/autopilot/ci/providers"
	m := newSandboxTeam(t)
	card := func() *goquery.Selection { return m.page(providers).Find(`section[aria-label="Ubicloud"]`) }

	connect := card().Find("form[hx-confirm]")
	require.Contains(t, connect.Text(), "Are premium machines on?")
	m.Post(providers, submittedValues(connect))
	require.Contains(t, card().Text(), "standard prices are assumed")
	require.Contains(t, m.page("/autopilot/ci/runners").Text(), "assume that premium machines are off")

	answer := submittedValues(card().Find(".banner form"))
	answer.Set("premium", "true")
	m.Post(providers, answer)
	require.NotContains(t, card().Text(), "standard prices are assumed")
	require.Subset(t, card().Find(".badge").Map(func(_ int, badge *goquery.Selection) string { return badge.Text() }),
		[]string{"Connected", "Premium prices"})
	require.NotContains(t, m.page("/autopilot/ci/runners").Text(), "assume that premium machines are off")
}
