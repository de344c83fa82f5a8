package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/cmd/autopilot/app/apptest"
	"autopilot/domain/account"
)

const sandboxesAPI = "/api/v1/tenant/sandboxes"

// sandboxTeam is an organization's owner, on a server whose clock stands at noon on 20 November 2026.
type sandboxTeam struct {
	*apptest.Client
	server *apptest.Server
	t      *testing.T
}

func newSandboxTeam(t *testing.T) sandboxTeam {
	server := apptest.New(t)
	server.SetNow(time.Date(2026, time.November, 20, 12, 0, 0, 0, time.UTC))
	return sandboxTeam{server.SignedIn(account.Owner), server, t}
}

// ran reports an md sandbox that started at a time in November, such as "20T09:00".
func (m sandboxTeam) ran(provider, started string, run time.Duration) {
	at, err := time.Parse("2006-01-02T15:04", "2026-11-"+started)
	require.NoError(m.t, err)
	m.Post(sandboxesAPI+"/events", fmt.Sprintf(`{"events":[
		{"type":"started","provider":%[1]q,"sandbox_id":%[2]q,"at":%[3]q,"size_class":"md"},
		{"type":"stopped","provider":%[1]q,"sandbox_id":%[2]q,"at":%[4]q}]}`,
		provider, started, at.Format(time.RFC3339), at.Add(run).Format(time.RFC3339))).Data()
}

func (m sandboxTeam) page(path string) *goquery.Document {
	return m.Get(path).Page(http.StatusOK)
}

// shown is an element's text, spaced as a browser would.
func shown(part *goquery.Selection) string {
	return strings.Join(strings.Fields(part.Text()), " ")
}

func TestTilesCompareWithTheSameStretchOfThePreviousPeriod(t *testing.T) {
	m := newSandboxTeam(t)
	for _, started := range []string{"19T09:00", "19T10:00", "19T15:00", "20T09:00", "20T10:00", "20T11:00"} {
		m.ran("daytona", started, 30*time.Minute)
	}
	m.ran("modal", "19T08:00", time.Hour)
	page := m.page("/autopilot/sandboxes?range=today&provider=daytona")
	require.Contains(t, shown(page.Find("#tile-sandboxes")), "3 ↑ 50%")
	require.Contains(t, shown(page.Find("#tile-estimated-cost")), "$0.2484 ↑ 50%")
}

func TestPagesAndTheirExportsFollowTheOrganizationsZone(t *testing.T) {
	m := newSandboxTeam(t)
	m.Post("/settings/organization", url.Values{"name": {apptest.Org}, "time_zone": {"Asia/Tokyo"}})
	m.ran("daytona", "19T14:59", time.Minute) // ends at midnight in Tokyo
	m.ran("daytona", "19T15:00", time.Hour)

	page := m.page("/autopilot/sandboxes/history?range=today")
	require.Contains(t, page.Text(), "Times are in Asia/Tokyo")
	require.Equal(t, 1, page.Find("tbody tr").Length())
	require.Contains(t, page.Find("tbody").Text(), "Nov 20, 2026, 00:00")
	exported := m.Get(page.Find("a[download]").AttrOr("href", "")).Body
	require.Contains(t, exported, "19T15:00")
	require.NotContains(t, exported, "19T14:59")
	require.Equal(t, "2026-11-20T00:00:00+09:00", m.Get(sandboxesAPI + "/autopilot/report?from=2026-11-20").Data()["from"])
}

func TestMeasurementsStandBesideTheBenchmarkAndOnlyAdminsSeeRejections(t *testing.T) {
	m := newSandboxTeam(t)
	m.WithoutRequestValidation().Post(sandboxesAPI+"/events", `{"events":[
		{"type":"started","provider":"e2b","sandbox_id":"a","at":"2026-11-20T11:30:00.25Z","create_requested_at":"2026-11-20T11:30:00Z"},
		{"type":"failed","provider":"e2b","at":"2026-11-20T11:31:00Z","failure_class":"quota"},
		{"type":"failed","provider":"e2b","at":"2026-11-20T09:00:00Z"},
		{"type":"stopped","provider":"e2b","sandbox_id":"undated"}]}`).Data()

	page := m.page("/autopilot/sandboxes/providers")
	row := page.Find(`section[aria-label="Start times and failures"] tbody`).Text()
	for _, figure := range []string{"250 ms", "822 ms", "50%", "100%", "1 over quota", "1 other"} {
		require.Contains(t, row, figure)
	}
	require.Contains(t, m.page("/autopilot/sandboxes/settings").Text(), "undated")
	require.NotContains(t, m.server.SignedIn(account.Member).Get("/autopilot/sandboxes/settings").Body, "undated")
}
