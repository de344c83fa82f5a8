package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
)

const ciSettingsPage = "/autopilot/ci/settings"

func TestTheRolloutIsTakenAsPeopleTypeIt(t *testing.T) {
	m := newSandboxTeam(t)
	inEffect := func() string { return shown(m.page(ciSettingsPage).Find("#setting-rollout_percent [data-effective]")) }
	for typed, want := range map[string]string{"25%": "25%", " 30 ": "30%", "5 %": "5%", "0": "0%, observe only", "": "100%"} {
		require.Equal(t, http.StatusSeeOther, m.Post(ciSettingsPage, url.Values{"rollout_percent": {typed}}).Status, typed)
		require.Contains(t, inEffect(), "In effect: "+want, typed)
	}

	m.Post(ciSettingsPage, url.Values{"rollout_percent": {"10"}})
	for _, typed := range []string{"101", "-1", "0.5", "half", "$5", "1,5"} {
		page := m.Post(ciSettingsPage, url.Values{"rollout_percent": {typed}}).Page(http.StatusUnprocessableEntity)
		require.Equal(t, []string{typed}, attributes(page.Find(`[aria-invalid="true"]`), "value"))
	}
	m.Post(ciSettingsPage, url.Values{"policy": {"cheapest"}})
	require.Contains(t, inEffect(), "10%", "a post that lacks the field keeps it")
	require.Regexp(t, `Rollout.{0,30}10%`, shown(m.page(ciSettingsPage).Find(`[aria-label="Recent changes"]`)))
}

func TestAnObservedWorkflowIsToldToRaiseItsRolloutAndNotThatRoutingFails(t *testing.T) {
	m := newSandboxTeam(t)
	m.Put(ciAPI+"/providers", `{"provider":"ubicloud","connected":true}`).Data()
	m.Put(ciAPI+"/settings", `{"repository":"acme/api","rollout_percent":0}`).Data()
	const request = `{"repository":"acme/api","workflow_path":"ci.yml","run_id":%d,"default":"ubuntu-24.04",%s}`
	for id := range int64(3) {
		m.Post("/api/v1/tenant/ci/route", fmt.Sprintf(request, id+1, `"jobs":{"test":""}`)).Data()
		m.ranCIJob(id+1, "ci.yml", "ubuntu-24.04")
	}
	// This run's job is its routing job, which makes a loss of $1.80.
	m.Post("/api/v1/tenant/ci/route", fmt.Sprintf(request, 4, `"runner_name":"runner"`)).Data()
	m.ranCIJob(4, "ci.yml", "ubuntu-24.04")

	overview := m.page(wholeOverview)
	require.Regexp(t, `Raise the rollout of acme/api › ci.yml.*only observed.*\$4.28`, shown(overview.Find(`[data-action="raise_rollout"]`)))
	require.NotContains(t, actionsOn(overview), "review_workflow")
	m.requireLinksWork(overview)
	require.Contains(t, shown(m.page("/autopilot/ci").Find("#losses")), "It is only being observed")

	const observed = "Would have moved to ubicloud-standard-2-ubuntu-2404 and saved an estimated $0.02"
	require.Contains(t, shown(m.page("/autopilot/ci/history?range=30d").Find("[data-observed]")), observed)
	require.Contains(t, shown(m.page(ciSettingsPage+"?repository=acme/api&default=ubuntu-24.04").Find("#trial-answer")), observed)

	m.Put(ciAPI+"/settings", `{"repository":"acme/api","rollout_percent":null}`).Data()
	require.NotContains(t, actionsOn(m.page(wholeOverview)), "raise_rollout")
}

func TestSettingsWarnWhereRescueIsOnAndCannotAct(t *testing.T) {
	m := newSandboxTeam(t)
	require.Empty(t, shown(m.page(ciSettingsPage).Find("#rescue-access")))

	m.Post(ciSettingsPage+"?repository=acme/api", url.Values{"rescue": {"true"}})
	require.Contains(t, shown(m.page(ciSettingsPage+"?repository=acme/api").Find("#rescue-access")), "Connect GitHub")
	require.Empty(t, shown(m.page(ciSettingsPage).Find("#rescue-access")))
}
