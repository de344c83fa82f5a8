package web_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const ciAPI = "/api/v1/tenant/ci/autopilot"

func attributes(elements *goquery.Selection, name string) []string {
	return elements.Map(func(_ int, element *goquery.Selection) string { return element.AttrOr(name, "") })
}

func TestLabelsAreFoundInAListHoweverItIsWritten(t *testing.T) {
	m := newSandboxTeam(t)
	plain := []string{"depot-ubuntu-24.04", "depot-ubuntu-22.04"}
	for typed, labels := range map[string][]string{
		"depot-ubuntu-24.04,depot-ubuntu-22.04":              plain,
		"\ufeffdepot-ubuntu-24.04;\u00a0depot-ubuntu-22.04":  plain,
		`["depot-ubuntu-24.04","depot-ubuntu-22.04"]`:        plain,
		"- depot-ubuntu-24.04\r\n- 'depot-ubuntu-22.04'\r\n": plain,
		"depot-ubuntu-24.04,dagger=0.18,ubicloud":            {"depot-ubuntu-24.04,dagger=0.18", "ubicloud"},
	} {
		require.Equal(t, http.StatusSeeOther,
			m.Post("/autopilot/ci/runners/typed", url.Values{"labels": {typed}, "choice": {"block"}}).Status, typed)
		blocked := attributes(m.page("/autopilot/ci/runners?state=blocked").Find("input[name=labels]"), "value")
		assert.ElementsMatch(t, labels, blocked, typed)
		m.Post("/autopilot/ci/runners", url.Values{"labels": blocked, "choice": {"inherit"}})
	}
}

func TestAnUnreadableNumberHidesNoOtherBadField(t *testing.T) {
	m := newSandboxTeam(t)
	limits := url.Values{"provider": {"depot"}, "max_concurrent": {"ten"}, "max_per_hour": {"-1"}, "daily_spend_cap": {"5"}}
	page := m.Post("/autopilot/ci/providers", limits).Page(http.StatusUnprocessableEntity)
	require.Equal(t, []string{"max_concurrent", "max_per_hour"}, attributes(page.Find(`[aria-invalid="true"]`), "name"))

	runner := url.Values{"label": {"pool"}, "usd_per_minute": {"0,002"}, "os": {"linux"}, "arch": {"x64"}, "vcpus": {"4"}}
	page = m.Post("/autopilot/ci/runners/own", runner).Page(http.StatusUnprocessableEntity)
	require.Equal(t, []string{"usd_per_minute", "provider"}, attributes(page.Find(`[aria-invalid="true"]`), "name"))
	require.NotContains(t, page.Text(), "is needed", "the price was given, if badly")
}

func TestAPauseThatHasPassedIsNotCalledOverridden(t *testing.T) {
	m := newSandboxTeam(t)
	m.Put(ciAPI+"/settings", `{"paused_until":"2999-01-01"}`).Data()
	m.Put(ciAPI+"/settings", `{"repository":"acme/api","paused_until":"2026-11-20T13:00:00Z"}`).Data()
	m.server.SetNow(time.Date(2026, time.November, 20, 14, 0, 0, 0, time.UTC))
	row := m.page("/autopilot/ci/settings?repository=acme/api").Find("#setting-paused_until").Text()
	require.Contains(t, row, "from the organization")
	require.NotContains(t, row, "Overridden")
}
