package web_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/require"

	"autopilot/domain/account"
	"autopilot/domain/ci/citest"
	"autopilot/handlers/github"
)

var ciViews = []string{"", "/opportunities", "/jobs", "/history", "/runners", "/providers", "/settings", "/setup"}

func textsOf(elements *goquery.Selection) []string {
	return elements.Map(func(_ int, element *goquery.Selection) string { return shown(element) })
}

func TestTheOrganizationHasDefaultsAndNothingToInherit(t *testing.T) {
	m := newCITeam(t)
	m.Put(ciAPI+"/settings", `{"policy":"cheapest","allowed_os":["linux"]}`).Data()

	for _, view := range []string{"/settings", "/runners"} {
		require.NotRegexp(t, `(?i)inherit`, shown(m.page(ciOverview+view).Find("main")), view)
	}
	page := m.page(ciSettings)
	require.Equal(t, "Default (Balanced)", page.Find("#policy option").First().Text())
	require.Equal(t, "Default (No limit)", page.Find("#max_cores").AttrOr("placeholder", ""))
	require.Contains(t, shown(page.Find("#setting-allowed_arch")), "With none checked, all are allowed.")

	page = m.page(ciSettings + "?repository=acme/api")
	require.Equal(t, "Inherit (Cheapest)", page.Find("#policy option").First().Text())
	require.Contains(t, shown(page.Find("#setting-allowed_os")), "With none checked, the organization's list holds: Linux.")
}

func TestAClosedProviderIsOfferedOnlyWhereItIsChosen(t *testing.T) {
	m := newCITeam(t)
	for _, view := range []string{"/settings", "/runners?show=all", "/providers"} {
		require.NotRegexp(t, `(?i)buildjet`, shown(m.page(ciOverview+view).Find("main")), view)
	}

	m.Put(ciAPI+"/settings", `{"allowed_providers":["buildjet"]}`).Data()
	require.Equal(t, []string{"buildjet"}, attributes(m.page(ciSettings).Find("[name=allowed_providers][checked]"), "value"))
}

func TestNoPageAsksForAWebhookThatHasPinged(t *testing.T) {
	m := newCITeam(t)
	m.Post("/api/v1/tenant/ci/route", `{"repository":"acme/api","default":"ubuntu-24.04"}`).Data()
	for _, view := range []string{"", "/providers", "/setup"} {
		require.Contains(t, shown(m.page(ciOverview+view).Selection), "Connect GitHub", view)
	}

	m.deliver(citest.Delivery{Event: "ping", Body: []byte("{}")})
	for _, view := range ciViews {
		require.NotRegexp(t, `(?i)add (the|a) webhook`, shown(m.page(ciOverview+view).Selection), view)
	}
}

func TestARefusedDeliveryIsShownWithItsFixUntilOneIsAccepted(t *testing.T) {
	m := newCITeam(t)
	m.finish(m.startRun("acme/api", ciWorkflow), "test", "ubuntu-24.04", time.Minute, "success")
	unsigned := m.server.Anonymous().With("X-GitHub-Event", "ping")
	status := func() string { return shown(m.page(ciOverview + "/setup").Find("#delivery")) }

	m.advanceClock(time.Minute)
	unsigned.With("X-Hub-Signature-256", github.Sign("an old secret", []byte("{}"))).Post(m.webhookPath, "{}").Refused(http.StatusUnauthorized)
	require.Contains(t, status(), "refused at Nov 20, 2026, 12:02: its signature was wrong")
	require.Contains(t, status(), "Paste the secret")
	require.Equal(t, 1, m.page(ciOverview).Find("#rejection").Length())

	m.advanceClock(30 * time.Second)
	unsigned.Post(m.webhookPath, "{}").Refused(http.StatusUnauthorized)
	require.Contains(t, status(), "its signature was wrong", "only a minute's first is written")
	m.advanceClock(30 * time.Second)
	unsigned.Post(m.webhookPath, "{}").Refused(http.StatusUnauthorized)
	require.Contains(t, status(), "12:03: it had no signature")

	m.advanceClock(time.Second)
	m.deliver(citest.Delivery{Event: "ping", Body: []byte("{}")})
	require.Contains(t, status(), "Delivering")
	require.Contains(t, status(), "An earlier delivery was refused")
	require.Zero(t, m.page(ciOverview).Find("#rejection").Length())

	m.Put(ciAPI+"/github", `{"secret":"a new one"}`).Data()
	require.NotContains(t, status(), "refused")
}

func TestMoneyHasOnePrecisionInEachColumnOfCI(t *testing.T) {
	m := newCITeam(t)
	run := m.startRun("acme/api", ciWorkflow)
	decision, runners := m.route(run, map[string]any{"lint": "", "test": "", "soak": ""})
	for job, minutes := range map[string]time.Duration{"lint": 1, "test": 8, "soak": 1000} {
		m.finish(run, job, runners[job], minutes*time.Minute, "success")
	}

	for _, path := range []string{ciOverview, decision, ciOverview + "/runners"} {
		columns := 0
		for _, table := range m.page(path).Find("main table.data").EachIter() {
			decimals := map[int]int{}
			for _, cell := range table.Find("td.num").EachIter() {
				if _, fraction, _ := strings.Cut(shown(cell), "."); strings.Contains(shown(cell), "$") {
					if _, seen := decimals[cell.Index()]; !seen {
						decimals[cell.Index()] = len(fraction)
					}
					require.Len(t, fraction, decimals[cell.Index()], path)
				}
			}
			columns += len(decimals)
		}
		require.Positive(t, columns, path)
	}
	require.Subset(t, textsOf(m.page(ciOverview+"/runners").Find("td.num")), []string{"$0.00125", "$0.00600"}, "a price is never rounded")
}

func TestTheDecisionOfAReRunSaysWhichAttemptEachJobIsFrom(t *testing.T) {
	m := newCITeam(t)
	run := m.startRun("acme/api", ciWorkflow)
	first, runners := m.route(run, map[string]any{"test": ""})
	m.finish(run, "test", runners["test"], 8*time.Minute, "timed_out")
	require.Zero(t, m.page(first).Find("[data-attempt]").Length())

	run.Attempt = 2
	second, runners := m.route(run, map[string]any{"test": ""})
	m.finish(run, "test", runners["test"], time.Minute, "success")

	cost := m.page(second).Find(`section[aria-label="What the run cost"]`)
	require.Contains(t, shown(cost.Find("summary")), "All attempts: 2 jobs reported")
	rows := textsOf(cost.Find("tbody tr:not(.narrow)"))
	require.Len(t, rows, 4)
	for i, pattern := range []string{"^Attempt 2 This decision.*1 job reported", "success", "^Attempt 1 1 job reported", "timed out"} {
		require.Regexp(t, pattern, rows[i])
	}
	require.Regexp(t, "^Attempt 1 This decision", shown(m.page(first).Find("[data-attempt]").First()))
}

func TestAMemberIsOfferedOnlyTheFormThatSuggestsAProvider(t *testing.T) {
	m := newCITeam(t)
	m.finish(m.startRun("acme/api", ciWorkflow), "train", "gpu-pool", time.Minute, "success")
	m.Put(ciAPI+"/settings", `{"policy":"cheapest","paused_until":"2026-11-21"}`).Data()
	m.Put(ciAPI+"/own-runners", poolWithNoImage).Data()

	member := m.server.SignedIn(account.Member)
	for _, view := range ciViews {
		offers := member.Get(ciOverview + view).Page(http.StatusOK).
			Find(`main form[method=post]:not([action*="/suggestions?"]), main a[href*="add_label"], main a[href*="scopes="]`)
		require.Empty(t, textsOf(offers), view)
	}
}

func TestTheHeaderOfCISaysHowRoutingStandsAtTheLevel(t *testing.T) {
	m := newCITeam(t)
	m.Put(ciAPI+"/settings", `{"repository":"acme/off","enabled":false}`).Data()
	m.Put(ciAPI+"/settings", `{"repository":"acme/paused","paused_until":"2026-11-21"}`).Data()

	for repository, status := range map[string]string{"": "Routing: balanced", "acme/off": "Routing is off", "acme/paused": "Routing is paused"} {
		require.Equal(t, status, shown(m.page(ciSettings+"?repository="+repository).Find("#routing-status")))
	}
	require.Equal(t, []string{"Overview", "Opportunities", "Jobs", "History", "Runners", "Providers", "Settings", "Setup"}, textsOf(m.page(ciSettings).Find("nav.tabs a")))
}
